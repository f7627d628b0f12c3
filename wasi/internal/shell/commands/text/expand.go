package text

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func expand(p *proc.Proc) {
	opts, names := p.Parse("i,initial t,tabs,#=")
	stops, onlyInitial := parseTabStops(p, strings.Join(opts.Values("t"), ",")), opts.Has("i")
	column, inText := 0, false
	eachFile(p, names, func(f *proc.File) error {
		return chunks(f, func(chunk []byte) bool {
			for _, c := range chunk {
				n := 1
				switch {
				case c == '\n':
					column, inText = 0, false
				case c == '\b':
					column, inText = max(column-1, 0), true
				case c == '\t' && (!onlyInitial || !inText):
					if len(stops) == 1 {
						n = stops[0] - column%stops[0]
					} else if i, _ := slices.BinarySearch(stops, column+1); i < len(stops) {
						n = stops[i] - column
					}
					c, column = ' ', column+n
				default:
					column, inText = column+1, inText || c != ' '
				}
				p.Stdout.Repeat(c, n)
			}
			return true
		})
	})
}

// parseTabStops returns columns, or else the one distance between them.
func parseTabStops(p *proc.Proc, list string) (stops []int) {
	for item := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		n, err := strconv.ParseUint(item, 10, 62)
		switch {
		case err != nil:
			p.Fatalf("tab size contains invalid character(s): %s", meta.Curly(item))
		case n == 0:
			p.Fatalf("tab size cannot be 0")
		case len(stops) > 0 && int(n) <= stops[len(stops)-1]:
			p.Fatalf("tab sizes must be ascending")
		}
		stops = append(stops, int(n))
	}
	if stops == nil {
		return []int{8}
	}
	return stops
}
