package tree

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"time"

	"github.com/cairn/cairn/store"
)

// A page holds a sorted run of a directory's entries. Above height 0 each entry stands for a lower
// page: its first name, its digest and its totals.
type page struct {
	height  int
	entries []Entry
}

// An entry's flags say which of its fields are stored.
const (
	hasRef = 1 << iota
	hasInline
	hasAtime
	hasSalt
	hasLink
)

// Modes are stored as POSIX writes them.
const (
	unixType    = 0o170000
	unixDir     = 0o040000
	unixFile    = 0o100000
	unixSymlink = 0o120000
)

var specialBits = [...]struct {
	mode fs.FileMode
	unix uint64
}{{fs.ModeSetuid, 0o4000}, {fs.ModeSetgid, 0o2000}, {fs.ModeSticky, 0o1000}}

// UnixPerm returns a mode's permission bits as chmod writes them.
func UnixPerm(mode fs.FileMode) uint64 {
	u := uint64(mode.Perm())
	for _, bit := range specialBits {
		if mode&bit.mode != 0 {
			u |= bit.unix
		}
	}
	return u
}

func toUnix(mode fs.FileMode) uint64 {
	switch mode.Type() {
	case fs.ModeDir:
		return unixDir | UnixPerm(mode)
	case fs.ModeSymlink:
		return unixSymlink | UnixPerm(mode)
	}
	return unixFile | UnixPerm(mode)
}

func fromUnix(u uint64) (mode fs.FileMode, ok bool) {
	mode = fs.FileMode(u).Perm()
	for _, bit := range specialBits {
		if u&bit.unix != 0 {
			mode |= bit.mode
		}
	}
	switch u & unixType {
	case unixDir:
		return mode | fs.ModeDir, true
	case unixSymlink:
		return mode | fs.ModeSymlink, true
	}
	return mode, u&unixType == unixFile
}

func encodePage(height int, entries []Entry) store.Object {
	o := store.Object{Kind: kindPage, Refs: make([]store.Digest, 0, len(entries))}
	b := appendCounts(make([]byte, 0, 48*len(entries)), int64(height), int64(len(entries)))
	for i := range entries {
		e := &entries[i]
		b = append(appendCounts(b, int64(len(e.Name))), e.Name...)
		b = binary.AppendUvarint(b, toUnix(e.Mode))
		flags := len(b)
		b = appendTime(append(b, 0), e.Mtime)
		if !e.Atime.Equal(e.Mtime) {
			b[flags] |= hasAtime
			b = appendTime(b, e.Atime)
		}
		if e.Link != 0 {
			b[flags] |= hasLink
			b = appendCounts(binary.LittleEndian.AppendUint64(b, e.Link), int64(e.Nlink))
		} else if e.Salt != 0 {
			b[flags] |= hasSalt
			b = binary.LittleEndian.AppendUint64(b, e.Salt)
		}
		if !e.Ref.IsZero() {
			b[flags] |= hasRef
			o.Refs = append(o.Refs, e.Ref)
		}
		switch t := e.Totals; {
		case e.Mode.IsDir():
			b = appendCounts(b, t.Files, t.Dirs, t.Bytes, t.Linked, t.Depth)
		case e.Inline != "":
			b[flags] |= hasInline
			b = append(appendCounts(b, e.Size), e.Inline...)
		default:
			b = appendCounts(b, e.Size, e.Newlines, int64(e.Height))
		}
	}
	o.Data = b
	return o
}

func parsePage(o store.Object) (*page, error) {
	if o.Kind != kindPage {
		return nil, errors.New("not a directory page")
	}
	d := decoder{data: string(o.Data), refs: o.Refs}
	p := &page{height: int(d.count(maxHeight))}
	p.entries = make([]Entry, d.count(maxItems))
	for i := range p.entries {
		e := &p.entries[i]
		d.entry(e)
		d.require(CheckName(e.Name) == nil && (i == 0 || p.entries[i-1].Name < e.Name))
		d.require(p.height == 0 || !e.Ref.IsZero())
	}
	d.require(len(p.entries) > 0)
	return p, d.finish()
}

func (d *decoder) entry(e *Entry) {
	e.Name = d.text(d.count(MaxName))
	mode, ok := fromUnix(d.uvarint())
	d.require(ok)
	flags := d.count(127)
	e.Mode, e.Mtime = mode, d.time()
	if e.Atime = e.Mtime; flags&hasAtime != 0 {
		e.Atime = d.time()
	}
	if flags&hasLink != 0 {
		e.Link, e.Nlink = d.uint64(), uint32(d.count(1<<32-1))
		d.require(e.Link != 0)
	} else if flags&hasSalt != 0 {
		e.Salt = d.uint64()
	}
	switch {
	case mode.IsDir():
		e.Totals = Totals{d.count(anyCount), d.count(anyCount), d.count(anyCount), d.count(anyCount), d.count(MaxDepth)}
	case flags&hasInline != 0:
		e.Content = inline(d.text(d.count(MaxTarget)))
	default:
		e.Size, e.Newlines, e.Height = d.count(MaxFileSize), d.count(MaxFileSize), uint8(d.count(maxHeight))
	}
	if flags&hasRef != 0 {
		e.Ref = d.ref()
		d.require(!mode.IsRegular() || e.Height > 0 || e.Size <= maxChunk)
	}
}

func appendTime(b []byte, t time.Time) []byte {
	return binary.AppendUvarint(binary.AppendVarint(b, t.Unix()), uint64(t.Nanosecond()))
}
