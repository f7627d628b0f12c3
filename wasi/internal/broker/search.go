package broker

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/text/transform"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
	"github.com/cairn/cairn/wasi/internal/wire"
)

const (
	maxFinding = 512 << 10 // the worker reads a file whose lines come to more
	eventSize  = 64 << 10  // findings are sent on when they come to this
)

func (b *Broker) search(m *wire.Message) error {
	q, ok := wire.QueryOf(m)
	if !ok || b.files == nil {
		return syscall.EINVAL
	}
	return b.start(func(t *task) (int, error) {
		s := &shortlist{FS: b.guard, files: b.files, query: q, marks: make([]atomic.Uint32, len(q.Files))}
		defer s.leave()
		return 0, s.search(t)
	})
}

// A shortlist shows a query's files as one directory, named by their places in it. So the worker alone decides what
// is searched and in what order. It also notes the files that package search would not take byte for byte.
type shortlist struct {
	vfs.FS
	files *vfs.Files
	query wire.Query
	marks []atomic.Uint32

	opening sync.Mutex
	dir     *vfs.File // of the file that was last opened
	dirPath string
}

// Marks.
const (
	hasNUL = 1 << iota
	unsure
)

const firstName = 10 * wire.MaxQueryFiles // so that all are of one length, and sort as numbers

func placeOf(name string) int {
	n, _ := strconv.Atoi(name) // the name "" comes before them all
	return max(n-firstName, -1)
}

func (s *shortlist) search(t *task) error {
	quoted := make([]string, len(s.query.Texts))
	for i, text := range s.query.Texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	q := search.GrepQuery{Pattern: strings.Join(quoted, "|"), IgnoreCase: s.query.IgnoreCase}
	q.Decoder = func([]byte) transform.Transformer { return nil } // so that a file which needs a mark is read through its handle
	if s.query.FirstLine {
		q.MaxCount = 1
	}
	var event, lines []byte
	at := 0
	// Lines come in order, so every file before the next line's has been read, and its marks are final.
	reach := func(next int) error {
		for ; at < next; at, lines = at+1, lines[:0] {
			switch marks := s.marks[at].Load(); {
			case marks&unsure != 0 || marks != 0 && len(lines) > 0:
				event = wire.AppendFinding(event, wire.Finding{File: at, Kind: wire.FoundUnsure})
			case marks != 0:
				event = wire.AppendFinding(event, wire.Finding{File: at, Kind: wire.FoundBinary})
			case len(lines) > 0:
				event = wire.AppendFinding(event, wire.Finding{File: at, Lines: lines})
			}
		}
		if len(event) < eventSize && next < len(s.marks) {
			return nil
		}
		data := bytes.Clone(event)
		event = event[:0]
		return t.send(wire.Message{Other: wire.Printed, Data: data})
	}
	last := ""
	for line, err := range search.Grep(t.ctx, vfs.NewFiles(s), q) {
		if err == nil && line.Path != last {
			last, err = line.Path, reach(placeOf(line.Path[1:]))
		}
		if err != nil {
			return err
		}
		if line.Cut || len(lines)+len(line.Text) > maxFinding {
			s.marks[at].Or(unsure)
		} else {
			lines = wire.AppendLine(lines, line.Number, line.Text)
		}
	}
	return reach(len(s.marks))
}

func (s *shortlist) Root() vfs.Handle { return shortlistDir{s.FS.Root(), s} }

// Open leaves any error for the worker to meet, when it reads the file itself.
func (s *shortlist) Open(_ vfs.Handle, name string, _ int, _ fs.FileMode) (vfs.Handle, error) {
	if name == "." {
		return s.Root(), nil
	}
	i := placeOf(name)
	if i < 0 || i >= len(s.marks) {
		return nil, syscall.ENOENT
	}
	if f, err := s.open(s.query.Files[i].Path); err == nil {
		if info, err := f.Stat(); err == nil && info.Mode.IsRegular() {
			return &markedFile{f.Handle(), &s.marks[i], s.query.SkipBinary}, nil
		}
		f.Close()
	}
	s.marks[i].Or(unsure)
	return nil, syscall.ENOENT
}

func (s *shortlist) open(at string) (_ *vfs.File, err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	dir, name := path.Split(at)
	if s.dir == nil || dir != s.dirPath {
		s.leave()
		if s.dir, err = s.files.OpenFile(dir, vfs.OpenDirectory, 0); err != nil {
			return nil, err
		}
		s.dirPath = dir
	}
	return s.files.In(s.dir).OpenFile(name, os.O_RDONLY, 0)
}

func (s *shortlist) leave() {
	if s.dir != nil {
		s.dir.Close()
		s.dir = nil
	}
}

type shortlistDir struct {
	vfs.Handle
	*shortlist
}

func (shortlistDir) Close() error { return nil }

func (d shortlistDir) ReadDir(after string, n int) (infos []vfs.Info, _ error) {
	for i := placeOf(after) + 1; i < len(d.marks) && len(infos) < n; i++ {
		infos = append(infos, vfs.Info{Name: strconv.Itoa(firstName + i), Size: min(max(d.query.Files[i].Size, 1), vfs.MaxFileSize)})
	}
	return infos, nil
}

// A markedFile ends as soon as the rest of it cannot change its finding.
type markedFile struct {
	vfs.Handle
	marks      *atomic.Uint32
	skipBinary bool
}

func (f *markedFile) Contents(entries []vfs.Info) []vfs.Content {
	return vfs.Contents(f.Handle, entries)
}

func (f *markedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.Handle.ReadAt(p, offset)
	if err != nil && err != io.EOF || offset == 0 && hasByteOrderMark(p[:n]) { //nolint:errorlint // as package io has it
		f.marks.Or(unsure)
	}
	if f.marks.Load()&unsure != 0 {
		return 0, io.EOF
	}
	if nul := bytes.IndexByte(p[:n], 0); nul >= 0 {
		if f.marks.Or(hasNUL); f.skipBinary && offset+int64(nul) < wire.BinaryStart {
			return 0, io.EOF
		}
		hideNULs(p[nul:n])
	}
	return n, err
}

func hasByteOrderMark(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\ufeff")) || bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

// hideNULs makes each a 1, since package search stops at one. At worst that finds a line too many.
func hideNULs(p []byte) {
	const low, high = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	for ; len(p) >= 8; p = p[8:] {
		word := binary.LittleEndian.Uint64(p)
		binary.LittleEndian.PutUint64(p, word|(^(word&low+low|word)&high)>>7)
	}
	for i := range p {
		p[i] = max(p[i], 1)
	}
}
