package mount

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Whatever a directory is called, its row is read as the kernel wrote it, and is not taken for another.
func FuzzTable(f *testing.F) {
	f.Add("/mnt/a - b", "cairn:task-1", uint32(0), uint32(53), uint8(1))
	f.Add("/a\\040\n36 35 0:1 / /b rw - x y z", "", uint32(259), uint32(1<<19), uint8(0))
	f.Add("/\\\t\xff", "-", uint32(8), uint32(1), uint8(3))
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace
	f.Fuzz(func(t *testing.T, dir, source string, major, minor uint32, tags uint8) {
		parseTable(dir + source) // must not panic
		dir = "/" + dir
		line := fmt.Sprintf("36 35 %d:%d / %s rw,nosuid%s - fuse.cairn %s rw,user_id=0\n",
			major, minor, escape(dir), strings.Repeat(" shared:1", int(tags%4)), escape(source))
		row := tableRow{"36", dir, "fuse.cairn", source, unix.Mkdev(major, minor)}
		if got := parseTable(line + line); !slices.Equal(got, []tableRow{row, row}) {
			t.Errorf("%q: got %+v, want %+v twice", line, got, row)
		}
	})
}
