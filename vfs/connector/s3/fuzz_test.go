package s3

import (
	"io/fs"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/vfs/connector/internal/names"
)

// FuzzNames takes the text for a name that an agent gives, and then for a part of a key.
func FuzzNames(f *testing.F) {
	for _, text := range []string{"a b.txt", "", "%%..", "%%a%file", "%%tab%09%25", "%%a%2Fb%0A", strings.Repeat("é\n", 90) + ".txt", nameOf(strings.Repeat("x", 300), true)} {
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, shadowed bool) {
		if segment, whole, shadowed, err := parseName(text); err == nil && (strings.Contains(segment, "/") || whole && nameOf(segment, shadowed) != text) {
			t.Errorf("it is taken for %q", segment)
		}
		if !utf8.ValidString(text) || strings.Contains(text, "/") {
			return
		}
		name := nameOf(text, shadowed)
		if !fs.ValidPath(name) || name == "." || len(name) > names.Max || strings.ContainsFunc(name, names.Control) {
			t.Errorf("its name is %q", name)
		}
		got, whole, gotShadowed, err := parseName(name)
		if err != nil || gotShadowed != shadowed || !strings.HasPrefix(text, got) || whole && got != text {
			t.Errorf("%q gives %q, %v, %v, %v", name, got, whole, gotShadowed, err)
		}
	})
}
