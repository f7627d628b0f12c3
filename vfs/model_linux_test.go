package vfs_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

// model does each operation in a workspace and in a real directory.
type model struct {
	store     *store.Store
	all       *vfs.Workspaces
	w         *vfs.Workspace
	dir       string
	open      []pair
	snapshots []string
	forks     int
	known     []string // paths that exist
}

type pair struct {
	ours   *vfs.File
	theirs *os.File
}

var (
	names   = rapid.SampledFrom([]string{"a", "b", "c", "a.b"})
	payload = slices.Concat(noise(150_000), make([]byte, 100_000))
	sizes   = rapid.OneOf(rapid.IntRange(0, 20), rapid.IntRange(0, 1000), rapid.IntRange(0, len(payload)))
	setTime = time.Unix(1e9, 0) // times before this were set on purpose
)

// path draws mostly what exists, or a name in it. A ".." follows a name, and no symlink's target has
// one, so nothing leaves the real directory.
func (m *model) path(t *rapid.T) string {
	p := names.Draw(t, "name")
	if kind := rapid.IntRange(0, 4).Draw(t, "kind"); len(m.known) > 0 && kind < 4 {
		known := rapid.SampledFrom(m.known).Draw(t, "known")
		p = [...]string{known, known, known + "/" + p, known + "/../" + p}[kind]
	}
	if rapid.IntRange(0, 15).Draw(t, "slash") == 9 {
		p += "/"
	}
	return p
}

func (m *model) real(path string) string { return m.dir + "/now/" + path }

func errnoOf(err error) any {
	if e, ok := errors.AsType[syscall.Errno](err); ok {
		return e
	}
	return err
}

func agree(t *rapid.T, ours, theirs error) {
	t.Helper()
	if errnoOf(ours) != errnoOf(theirs) {
		t.Fatalf("the workspace says %v, the system %v", ours, theirs)
	}
}

func (m *model) file(t *rapid.T) pair {
	if len(m.open) == 0 {
		t.Skip()
	}
	return m.open[rapid.IntRange(0, len(m.open)-1).Draw(t, "file")]
}

func (m *model) closeAll() {
	for _, f := range m.open {
		check(errors.Join(f.ours.Close(), f.theirs.Close()))
	}
	m.open = nil
}

func cp(from, to string) { must(exec.Command("cp", "-a", "-T", from, to).CombinedOutput()) }

func (m *model) onPath(ours func(*vfs.Workspace, string) error, theirs func(string) error) func(*rapid.T) {
	return func(t *rapid.T) {
		p := m.path(t)
		agree(t, ours(m.w, p), theirs(m.real(p)))
	}
}

func (m *model) fileActions() map[string]func(*rapid.T) {
	mkdir := m.onPath(func(w *vfs.Workspace, p string) error { return w.Mkdir(p, 0o755) }, func(p string) error { return os.Mkdir(p, 0o755) })
	rename := func(t *rapid.T) {
		from, to := m.path(t), m.path(t)
		ours, theirs := m.w.Rename(from, to), syscall.Rename(m.real(from), m.real(to))
		if errors.Is(ours, syscall.ENOTDIR) && errors.Is(theirs, syscall.ENOTEMPTY) && strings.Contains(from+" "+to+" ", "/ ") {
			return // both are true, and kernels differ on which to report
		}
		agree(t, ours, theirs)
	}
	link := func(t *rapid.T) {
		from, to := m.path(t), m.path(t)
		agree(t, m.w.Link(from, to), os.Link(m.real(from), m.real(to)))
	}
	writeFile := func(t *rapid.T) {
		p, data := m.path(t), payload[:sizes.Draw(t, "size")]
		agree(t, m.w.WriteFile(p, data, 0o644), os.WriteFile(m.real(p), data, 0o644))
	}
	return map[string]func(*rapid.T){
		"": m.compare, "mkdir": mkdir, "mkdir2": mkdir, "rename": rename, "rename2": rename,
		"link": link, "link2": link, "writeFile": writeFile, "writeFile2": writeFile,
		"unlink": m.onPath(func(w *vfs.Workspace, p string) error { return w.Unlink(p) }, syscall.Unlink),
		"rmdir":  m.onPath(func(w *vfs.Workspace, p string) error { return w.Rmdir(p) }, syscall.Rmdir),
		"stat":   m.onPath(func(w *vfs.Workspace, p string) error { return second(w.Stat(p)) }, func(p string) error { return second(os.Stat(p)) }),
		"removeAll": func(t *rapid.T) {
			p := rapid.SampledFrom(append(m.known, "a")).Draw(t, "path")
			agree(t, m.w.RemoveAll(p), os.RemoveAll(m.real(p)))
		},
		"copy": func(t *rapid.T) {
			from, to := rapid.SampledFrom(append(m.known, "a")).Draw(t, "from"), names.Draw(t, "to")
			if second(m.w.Lstat(from)) != nil || second(m.w.Lstat(to)) == nil {
				t.Skip()
			}
			files := m.w.Files
			if rapid.Bool().Draw(t, "slow") {
				files = vfs.NewFiles(struct{ vfs.FS }{m.w.Unwrap()})
			}
			check(files.Copy(from, to))
			cp(m.real(from), m.real(to))
		},
		"symlink": func(t *rapid.T) {
			target, p := strings.Join(rapid.SliceOfN(names, 1, 2).Draw(t, "target"), "/"), m.path(t)
			agree(t, m.w.Symlink(target, p), os.Symlink(target, m.real(p)))
		},
		"chmod": func(t *rapid.T) {
			p, perm := m.path(t), 0o700|fs.FileMode(rapid.IntRange(0, 0o77).Draw(t, "perm"))
			agree(t, m.w.Chmod(p, perm), os.Chmod(m.real(p), perm))
		},
		"chtimes": func(t *rapid.T) {
			p, when := m.path(t), time.Unix(0, rapid.Int64Range(0, setTime.UnixNano()-1).Draw(t, "time"))
			agree(t, m.w.Chtimes(p, when, when), os.Chtimes(m.real(p), when, when))
		},
		"open": func(t *rapid.T) {
			p, flag := m.path(t), rapid.SampledFrom([]int{
				os.O_RDWR | os.O_CREATE, os.O_RDWR, os.O_RDONLY, os.O_WRONLY | os.O_APPEND, os.O_RDWR | os.O_CREATE | os.O_EXCL, os.O_RDWR | os.O_TRUNC,
			}).Draw(t, "flag")
			ours, err := m.w.OpenFile(p, flag, 0o644)
			theirs, realErr := os.OpenFile(m.real(p), flag, 0o644)
			if agree(t, err, realErr); err == nil {
				m.open = append(m.open, pair{ours, theirs})
			}
		},
		"close": func(t *rapid.T) {
			f := m.file(t)
			agree(t, f.ours.Close(), f.theirs.Close())
			m.open = slices.DeleteFunc(m.open, func(other pair) bool { return other == f })
		},
		"write": func(t *rapid.T) {
			f, data := m.file(t), payload[sizes.Draw(t, "from")%len(payload):]
			data = data[:min(len(data), 1+sizes.Draw(t, "size"))]
			agree(t, second(f.ours.Write(data)), second(f.theirs.Write(data)))
		},
		"seek": func(t *rapid.T) {
			f, off, whence := m.file(t), int64(sizes.Draw(t, "offset")-10), rapid.IntRange(0, 2).Draw(t, "whence")
			if must(f.ours.Stat()).IsDir() {
				t.Skip()
			}
			ours, err := f.ours.Seek(off, whence)
			theirs, realErr := f.theirs.Seek(off, whence)
			if agree(t, err, realErr); ours != theirs {
				t.Fatalf("at %d and %d", ours, theirs)
			}
		},
		"read": func(t *rapid.T) {
			f, size := m.file(t), 1+sizes.Draw(t, "size")
			ours, theirs := make([]byte, size), make([]byte, size)
			n, err := f.ours.Read(ours)
			realN, realErr := f.theirs.Read(theirs)
			if agree(t, err, realErr); !bytes.Equal(ours[:n], theirs[:realN]) {
				t.Fatalf("read other bytes: %d and %d", n, realN)
			}
		},
		"truncate": func(t *rapid.T) {
			f, size := m.file(t), int64(sizes.Draw(t, "size"))
			agree(t, f.ours.Truncate(size), f.theirs.Truncate(size))
		},
	}
}

// describe lists all that the two trees must have in common.
func describe(fsys fs.FS, identify func(fs.FileInfo) (inode uint64, links int)) (paths, lines []string) {
	first := map[uint64]string{}
	check(fs.WalkDir(fsys, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		info := must(d.Info())
		inode, links := identify(info)
		if first[inode] == "" {
			first[inode] = path
		}
		line := fmt.Sprint(path, " ", info.Mode(), " is ", first[inode])
		if info.ModTime().Before(setTime) {
			line += fmt.Sprint(" at ", info.ModTime().UnixNano())
		}
		if info.Mode().IsRegular() {
			line += fmt.Sprint(" links ", links, " ", info.Size(), " ", store.Object{Data: must(fs.ReadFile(fsys, path))}.Digest())
		} else if !info.IsDir() {
			line += fmt.Sprint(" links ", links, " to ", must(fs.ReadLink(fsys, path)))
		}
		paths, lines = append(paths, path), append(lines, line)
		return nil
	}))
	return paths, lines
}

func (m *model) compare(t *rapid.T) {
	_, ours := describe(m.w.FS(), func(info fs.FileInfo) (uint64, int) { return info.Sys().(vfs.Info).Inode, info.Sys().(vfs.Info).Links })
	known, theirs := describe(os.DirFS(m.real("")), func(info fs.FileInfo) (uint64, int) {
		return info.Sys().(*syscall.Stat_t).Ino, int(info.Sys().(*syscall.Stat_t).Nlink)
	})
	if m.known = known; !slices.Equal(ours, theirs) {
		t.Fatalf("the workspace has\n%s\nand the system\n%s", strings.Join(ours, "\n"), strings.Join(theirs, "\n"))
	}
	for _, f := range m.open {
		info, realInfo := must(f.ours.Stat()), must(f.theirs.Stat())
		if info.IsDir() {
			continue
		}
		data, _ := io.ReadAll(io.NewSectionReader(f.ours, 0, info.Size))
		realData, _ := io.ReadAll(io.NewSectionReader(f.theirs, 0, info.Size))
		if info.Size != realInfo.Size() || info.Links != int(realInfo.Sys().(*syscall.Stat_t).Nlink) || !bytes.Equal(data, realData) {
			t.Fatalf("an open file is %+v, and should be %+v", info, realInfo)
		}
	}
}

func TestAgreesWithARealDirectory(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		m := &model{store: must(store.OpenMemory(&store.Options{CacheSize: 1})), dir: must(os.MkdirTemp(base, ""))}
		defer m.store.Close()
		defer os.RemoveAll(m.dir)
		defer m.closeAll()
		check(os.Mkdir(m.real(""), 0o755))
		m.all = vfs.NewWorkspaces(m.store, nil)
		m.w = must(m.all.Create("w", vfs.Tree{}, nil))
		for range 4 {
			t.Repeat(m.actions())
		}
		if damage := must(m.all.Check(t.Context(), &vfs.CheckOptions{ReadData: true})); damage != nil {
			t.Fatal(damage)
		}
	})
}
