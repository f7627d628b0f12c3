package patch

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/vfs/internal/lines"
)

const contextLines = 3

func (w *writer) hunks(a, b []string) {
	for rest := lines.Diff(a, b); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start-rest[n-1].End <= 2*contextLines {
			n++
		}
		first, last := rest[0], rest[n-1]
		before, after := min(contextLines, first.Start), min(contextLines, len(a)-last.End)
		w.printf("@@ -%s +%s @@\n", span(first.Start-before, last.End+after), span(first.ReplStart-before, last.ReplEnd+after))
		at := first.Start - before
		for _, h := range rest[:n] {
			w.lines(' ', a[at:h.Start])
			w.lines('-', a[h.Start:h.End])
			w.lines('+', b[h.ReplStart:h.ReplEnd])
			at = h.End
		}
		w.lines(' ', a[at:at+after])
		rest = rest[n:]
	}
}

func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprint(start, ",0")
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprint(start+1, ",", end-start)
}

func (w *writer) lines(sign byte, lines []string) {
	for _, line := range lines {
		_ = w.WriteByte(sign)
		if _, _ = w.WriteString(line); !strings.HasSuffix(line, "\n") {
			w.printf("\n\\ No newline at end of file\n")
		}
	}
}
