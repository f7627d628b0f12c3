package host_test

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"path"
	"sync"
	"testing/fstest"

	"github.com/cairn/cairn/vfs/connector"
)

// A shelf is the source of the fixture's private route. A file's version is its bytes, since a host directory's
// versions could not be made again.
type shelf struct {
	mu    sync.Mutex
	files fstest.MapFS
}

// newShelf must keep its files as they are, since the fixtures have changes to them.
func newShelf() *shelf {
	s := &shelf{files: fstest.MapFS{"old": {Mode: fs.ModeDir}}}
	for _, name := range []string{"edited", "kept", "moved", "removed", "renamed", "old/f"} {
		s.files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	return s
}

func (s *shelf) Open(context.Context, string, []byte) (connector.Connector, error) { return s, nil }

func (s *shelf) version(path string) string {
	if f := s.files[path]; f != nil {
		return string(f.Data)
	}
	return ""
}

// at calls do if a path has that version.
func (s *shelf) at(path, version string, do func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.version(path) != version {
		return connector.ErrChanged
	}
	do()
	return nil
}

func (s *shelf) List(_ context.Context, dir string) iter.Seq2[connector.Entry, error] {
	return func(yield func(connector.Entry, error) bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		entries, err := s.files.ReadDir(dir)
		if err != nil {
			yield(connector.Entry{}, err)
		}
		for _, e := range entries {
			version := s.version(path.Join(dir, e.Name()))
			if !yield(connector.Entry{Name: e.Name(), Mode: e.Type(), Size: int64(len(version)), Version: version}, nil) {
				return
			}
		}
	}
}

func (s *shelf) Read(_ context.Context, path, version string, p []byte, offset int64) error {
	return s.at(path, version, func() { copy(p, version[offset:]) })
}

func (s *shelf) Write(_ context.Context, path, version string, _ fs.FileMode, r *io.SectionReader) (connector.Entry, error) {
	data := must(io.ReadAll(r))
	return connector.Entry{Size: r.Size(), Version: string(data)}, s.at(path, version, func() { s.files[path] = &fstest.MapFile{Data: data} })
}

func (s *shelf) Move(_ context.Context, from, version, to, _ string) error {
	return s.at(from, version, func() {
		s.files[to] = s.files[from]
		delete(s.files, from)
	})
}

func (s *shelf) Remove(_ context.Context, path, version string) error {
	return s.at(path, version, func() { delete(s.files, path) })
}

func (s *shelf) Mkdir(_ context.Context, path string) error {
	return s.at(path, "", func() { s.files[path] = &fstest.MapFile{Mode: fs.ModeDir} })
}
