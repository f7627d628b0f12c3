package private

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/cairn/cairn/vfs/internal/tree"
)

func FuzzMarks(f *testing.F) {
	f.Add("false\x00420\x005\x001000000000\x00/src/a\x00\x00v\x001")
	f.Add("true\x00511\x001\x00-1\x00/src/l\x00a\x00\"etag\"")
	f.Add("false\x00420\x005\x000\x00/src/../a\x00\x00v")
	f.Add("false\x00420\x009223372036854775807\x000\x00/src/a\x00\x00v")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := decode(text)
		if err != nil {
			return
		}
		if again, err := decode(m.Encode()); err != nil || *again != *m {
			t.Fatalf("%+v came back as %+v: %v", m, again, err)
		}
		if !fs.ValidPath(strings.ToValidUTF8(m.Path[1:], "?")) || m.Size < 0 || m.Size > tree.MaxFileSize || len(m.Target) > tree.MaxTarget || m.Mode&Flag != 0 {
			t.Fatalf("no source has %+v", m)
		}
	})
}
