package textfile

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"unicode/utf8"
)

const maxMatches = 1 << 20

// A Splice puts Text in place of a file's bytes from Start to End.
type Splice struct {
	Start, End int
	Text       string
}

// An Edit is the least change to a file's bytes that makes a replacement.
type Edit struct {
	Splices  []Splice // one for each match, in order
	Line     int      // of the first match, from 1
	Encoding Encoding
}

// Replace finds how to put to in place of from, which must be there exactly once, or with all set, at least once.
// Both are UTF-8. Any line end matches any other, and new ones are like those of the line that they go in.
func Replace(file []byte, from, to string, all bool) (edit Edit, err error) {
	if from == "" {
		return edit, errors.New("old_string is empty")
	}
	e := Detect(file)
	body := file[e.BOM:]
	text := e.Decode(body)
	if e.BOM > 0 {
		from, to = strings.TrimPrefix(from, "\ufeff"), strings.TrimPrefix(to, "\ufeff")
	}
	v := newView(text)
	// Those that differ only in their line ends, or end in half of one, mean them exactly.
	if plainFrom, plainTo := v.plain(from), v.plain(to); plainFrom == plainTo && from != to || v.end != "\r" && strings.HasSuffix(from, "\r") {
		v = view{raw: text, seen: text}
	} else {
		from, to = plainFrom, plainTo
	}
	first, count, err := v.find(from, all)
	if err != nil {
		return edit, err
	}
	edit = Edit{Line: 1 + strings.Count(v.seen[:first], "\n"), Encoding: e}
	head, tail := commonEnds(from, to)
	fresh := to[head : len(to)-tail]
	encoded := map[string]string{}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		if encoded[end], err = e.encode(strings.ReplaceAll(fresh, "\n", end)); err != nil {
			return edit, err
		}
	}
	inBody := e.Offsets(body)
	for at := first; len(edit.Splices) < count; at += len(from) {
		at += strings.Index(v.seen[at:], from)
		start := v.inRaw(at + head)
		s := Splice{Start: e.BOM + inBody(start), Text: encoded[v.endAt(start)]}
		s.End = e.BOM + inBody(v.inRaw(at+len(from)-tail))
		edit.Splices = append(edit.Splices, s)
	}
	return edit, nil
}

// Apply returns the edited file, or EFBIG if that would be over a size.
func (e *Edit) Apply(file []byte, maxSize int) ([]byte, error) {
	size := int64(len(file))
	for _, s := range e.Splices {
		size += int64(len(s.Text) - (s.End - s.Start))
	}
	if size > int64(maxSize) {
		return nil, fmt.Errorf("%w: it would be over %d MiB", syscall.EFBIG, maxSize>>20)
	}
	out, done := make([]byte, 0, size), 0
	for _, s := range e.Splices {
		out, done = append(append(out, file[done:s.Start]...), s.Text...), s.End
	}
	return append(out, file[done:]...), nil
}

// commonEnds returns how many bytes of whole characters a and b share at the start, and then at the end.
func commonEnds(a, b string) (head, tail int) {
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head > 0 && head < len(a) && !utf8.RuneStart(a[head]) {
		head--
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	return head, tail
}

func (v *view) find(s string, all bool) (first, count int, err error) {
	first, count = strings.Index(v.seen, s), strings.Count(v.seen, s)
	switch {
	case s == "":
		err = errors.New("old_string is empty")
	case count == 0:
		err = errors.New("old_string is not in it" + nearest(v.seen, s))
	case count > maxMatches:
		err = fmt.Errorf("old_string is in it %d times, and the limit is %d", count, maxMatches)
	case all:
	case count > 1:
		err = fmt.Errorf("old_string is in it %d times, at lines %s; give more of the text around one, or replace_all", count, linesOf(v.seen, s))
	case strings.Contains(v.seen[first+1:], s):
		err = errors.New("old_string is in it more than once, overlapping; give more of the text around one")
	}
	return first, count, err
}
