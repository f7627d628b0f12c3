package policy

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/host/internal/textfile"
	"github.com/cairn/cairn/vfs"
)

// FuzzPolicy parses a policy, and tries its rules on a path and its patterns on a file.
func FuzzPolicy(f *testing.F) {
	const rules = "rules:\n  - allow: read\n    paths: /.env.example\n  - deny: [read]\n    paths: &p ['.env*', '*.{pem,k[e]y}', /a/**/b/]\n  - {deny: write, paths: *p}\n"
	f.Add(rules, "a/x/b/c", []byte(nil), "", "")
	f.Add(rules+"redact:\n  common: false\n  patterns:\n    - {regexp: TOP SECRET, refuse: true}\n", "d/x.key", []byte("is TOP SECRET"), "is", "was")
	f.Add(rules+"\t- x: [", "", []byte(nil), "", "")
	for _, sample := range samples[:28] {
		plain, _ := unmark(sample)
		f.Add(ownPatterns, "", []byte("a\n"+plain+"\nz"), "\nz", "z")
	}
	f.Add("redact: true", "", must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte("x://a:hunter2@b"))), "x", "y")
	f.Fuzz(func(t *testing.T, text, path string, file []byte, from, to string) {
		if len(text) > MaxSize {
			return
		}
		p, err := Parse(text)
		if err != nil {
			var line int
			if _, bad := fmt.Sscanf(err.Error(), "line %d:", &line); bad != nil || line < 1 || line > len(text)+1 {
				t.Fatalf("%v has no line", err)
			}
			return
		}
		names := slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
		if len(names) > 0 && len(names) < 20 && names[0] != vfs.ScratchDir[1:] {
			reads, writes := plainlyAllows(p, read, names), plainlyAllows(p, write, names)
			if p.Hides(path) == reads || (p.MayChange(path) == nil) != (reads && writes) {
				t.Fatalf("%q: read %v and write %v, but %v and %v", path, reads, writes, !p.Hides(path), p.MayChange(path))
			}
		}
		checkMask(t, p, file)
		if edited, _, err := p.Edit(file, from, to, true, 1<<20); err == nil && p.KeepsSecrets(file, edited) != nil {
			t.Fatalf("an edit to %q lost a secret", edited)
		}
	})
}

// plainlyAllows tries each rule alone, on each directory that leads to a path.
func plainlyAllows(p *Policy, op int, names []string) bool {
	for _, r := range p.rules {
		matched := make([]bool, len(names)+1) // whether the segments so far match that many names
		matched[0] = true
		for _, segment := range r.segments {
			next := make([]bool, len(matched))
			for n := range next {
				if segment == anyDepth {
					next[n] = slices.Contains(matched[:n+1], true)
				} else {
					next[n] = n > 0 && matched[n-1] && doublestar.MatchUnvalidated(segment, norm.NFC.String(names[n-1]))
				}
			}
			matched = next
		}
		if r.covers[op] && slices.Contains(matched, true) {
			return r.allow
		}
	}
	return true
}

func checkMask(t *testing.T, p *Policy, file []byte) {
	given := bytes.Clone(file)
	s := p.Mask(file)
	if !bytes.Equal(file, given) || len(s.Masked) != len(file) {
		t.Fatalf("%q became %q, and is masked as %q", given, file, s.Masked)
	}
	wide, done := textfile.Detect(file).Wide, 0
	for _, span := range append(s.Spans, Span{len(file), len(file)}) {
		if span.Start < done || !bytes.Equal(s.Masked[done:span.Start], file[done:span.Start]) {
			t.Fatalf("%q differs outside %v", s.Masked, s.Spans)
		}
		for i := span.Start; i < span.End; i++ {
			if !bytes.ContainsAny(s.Masked[i:i+1], "*\r\n\x00") || !wide && (file[i] == '\n') != (s.Masked[i] == '\n') {
				t.Fatalf("%q is no mask at %v", s.Masked, span)
			}
		}
		done = span.End
	}
}
