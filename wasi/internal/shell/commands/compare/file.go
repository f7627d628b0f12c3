package compare

import (
	"bytes"
	"slices"
)

const (
	// maxText is the size of the largest file whose lines are compared. They are held in memory.
	maxText = 1 << 30
	// sniffed is how far into a file a NUL makes it binary.
	sniffed = 4096
)

// files compares the contents of two.
func (d *differ) files(pair [2]*entry) {
	if pair[0].name == pair[1].name && d.style != sideBySide {
		d.verdict(pair, true, "")
		return
	}
	ok := true
	for i, e := range pair {
		s := &d.streams[i]
		if *s = (stream{buf: s.buf}); !e.absent {
			file, err := d.p.Open(e.name)
			if ok = d.ok(e, err) && ok; err == nil {
				defer file.Close()
				s.file = file
			}
		}
	}
	if !ok {
		return
	}
	a, b := &d.streams[0], &d.streams[1]
	switch exact := d.equivalence == (equivalence{}) && !d.ignoreBlank && d.ignored == nil; {
	case d.brief && exact:
		d.bytes(pair, "Files")
	case d.asText || !a.isBinary() && !b.isBinary():
		d.texts(pair)
	case d.brief:
		d.bytes(pair, "Files")
	default:
		d.bytes(pair, "Binary files")
	}
}

func (s *stream) isBinary() bool {
	return s.fill() && bytes.IndexByte(s.data[:min(len(s.data), sniffed)], 0) >= 0
}

func (d *differ) readWell(pair [2]*entry) bool {
	return d.ok(pair[0], d.streams[0].err) && d.ok(pair[1], d.streams[1].err)
}

// bytes reads only as far as the first difference.
func (d *differ) bytes(pair [2]*entry, what string) {
	a, b := &d.streams[0], &d.streams[1]
	for {
		a.fill()
		b.fill()
		n := common(a.data, b.data)
		if n == 0 {
			break
		}
		a.data, b.data = a.data[n:], b.data[n:]
	}
	if d.readWell(pair) {
		d.verdict(pair, len(a.data)+len(b.data) == 0, what)
	}
}

// isTooLarge reports the error, if it is.
func (d *differ) isTooLarge(e *entry, size int64) bool {
	if size > maxText {
		d.p.Errorf("%s: too large to compare by lines (the limit is %d GiB); try -q or cmp", e.name, maxText>>30)
	}
	return size > maxText
}

func (d *differ) texts(pair [2]*entry) {
	if d.isTooLarge(pair[0], pair[0].info.Size) || d.isTooLarge(pair[1], pair[1].info.Size) {
		return
	}
	var texts [2][]byte
	for i, e := range pair {
		texts[i] = make([]byte, 0, min(e.info.Size, maxText/16))
		for s := &d.streams[i]; s.fill(); s.data = nil {
			if d.isTooLarge(e, int64(len(texts[i])+len(s.data))) { // a pipe has no size
				return
			}
			texts[i] = append(texts[i], s.data...)
		}
		if d.stripCR {
			texts[i] = bytes.ReplaceAll(texts[i], []byte("\r\n"), []byte("\n"))
		}
	}
	if !d.readWell(pair) {
		return
	}
	r := &report{differ: d, pair: pair}
	listsAll := d.style == sideBySide && !d.suppressCommon && !d.brief
	if listsAll || !bytes.Equal(texts[0], texts[1]) {
		r.lines = [2]lines{split(texts[0]), split(texts[1])}
		r.changes = d.changes(r.lines)
	}
	same := !slices.ContainsFunc(r.changes, change.matters)
	if !d.brief && (!same || listsAll) {
		r.print()
	}
	if same || d.brief {
		d.verdict(pair, same, "Files")
	} else {
		d.differs()
	}
}
