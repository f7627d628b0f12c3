package mount

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A tableRow is a mount in the system's table.
type tableRow struct {
	id, dir, fsType, source string
	device                  uint64
}

// mountTable lists a mount after any that it covers. It is empty without /proc.
func mountTable() []tableRow {
	text, _ := os.ReadFile("/proc/self/mountinfo")
	return parseTable(string(text))
}

func parseTable(text string) (rows []tableRow) {
	for line := range strings.Lines(text) {
		head, tail, _ := strings.Cut(line, " - ")
		place, kind := strings.Split(head, " "), strings.Split(tail, " ")
		if len(place) < 5 || len(kind) < 2 {
			continue
		}
		var major, minor uint32
		_, _ = fmt.Sscanf(place[2], "%d:%d", &major, &minor)
		rows = append(rows, tableRow{place[0], unescape(place[4]), kind[0], unescape(kind[1]), unix.Mkdev(major, minor)})
	}
	return rows
}

// unescape undoes the table's escapes, each a backslash and three octal digits.
func unescape(field string) string {
	parts := strings.Split(field, `\`)
	for i, part := range parts[1:] {
		if c, err := strconv.ParseUint(part[:min(3, len(part))], 8, 8); err == nil && len(part) >= 3 {
			parts[i+1] = string([]byte{byte(c)}) + part[3:]
		}
	}
	return strings.Join(parts, "")
}

// topMount returns a row of zeros if nothing is mounted at dir.
func topMount(dir string) tableRow {
	for _, row := range slices.Backward(mountTable()) {
		if row.dir == dir {
			return row
		}
	}
	return tableRow{}
}
