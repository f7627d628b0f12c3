package postgres

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/vfs/connector/internal/names"
)

// FuzzRow takes a name and a file as an agent gives them, and then as a key and a value from the server.
func FuzzRow(f *testing.F) {
	f.Add("1.json", uint8(0), []byte(`{"a": [1, {"b": "\"[{"}], "c": null}`))
	f.Add("a%2Cb,%2F.json", uint8(1), []byte("{\n\"a\": 1,}"))
	f.Add(strings.Repeat("é%,", 80), uint8(2), []byte(strings.Repeat("[", 60)+strings.Repeat("]", 60)))
	f.Add("a%~00.json", uint8(0), []byte(`{"other": 1}`))
	f.Fuzz(func(t *testing.T, name string, more uint8, file []byte) {
		width := 1 + int(more%3)
		if key, ok := parseName(name, width); ok && key != nil && (len(key) != width || nameOf(key) != name) {
			t.Errorf("it is taken for %q", key)
		}
		if key := strings.SplitN(name, ",", width); utf8.ValidString(name) && !strings.Contains(name, "\x00") {
			spelt := nameOf(key)
			got, ok := parseName(spelt, len(key))
			if !ok || got != nil && !slices.Equal(got, key) || !fs.ValidPath(spelt) || strings.Contains(spelt, "/") || len(spelt) > names.Max {
				t.Errorf("%q gives %q, %v", spelt, got, ok)
			}
		}

		two := &table{columns: []column{{name: "a", json: `"a"`}, {name: "c", json: `"c"`}}, key: []column{{}}}
		if values, err := two.parse(file); err == nil && (len(values) > 2 || !json.Valid(file)) || err != nil && !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("got %q, %v", values, err)
		}
		if !json.Valid(file) {
			return
		}
		r, err := two.render([][]byte{[]byte("1"), file, nil})
		if err != nil || len(r.data) > 8*len(file)+8192 {
			t.Fatalf("%d bytes become %d, %v", len(file), len(r.data), err)
		}
		if !json.Valid([]byte("[" + string(file) + "]")) {
			return // one more level is too deep for package json
		}
		if values, err := two.parse(r.data); err != nil || !sameJSON(values["a"], file) {
			t.Errorf("the row is %s, %v", r.data, err)
		}
	})
}
