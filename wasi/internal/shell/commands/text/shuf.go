package text

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func shuf(p *proc.Proc) {
	opts, args := p.Parse("e,echo i,input-range= n,head-count= o,output= r,repeat z,zero-terminated")
	end, most, repeats := meta.LineEnd(opts), number(p, opts, "n", "line count", 0, math.MaxInt), opts.Has("r")
	var lines lineList
	var low, count int
	switch {
	case opts.Has("e") && opts.Has("i"):
		meta.Usagef(p, "cannot combine -e and -i options")
	case opts.Has("i"):
		meta.WantOperands(p, args, 0, 0)
		low, count = parseRange(p, opts.Value("i", ""))
	case opts.Has("e"):
		for _, arg := range args {
			lines.add([]byte(arg))
		}
	default:
		meta.WantOperands(p, args, 0, 1)
		next := lineReader(p, meta.OrStdin(args)[0], end)
		for line, ok := next(); ok; line, ok = next() {
			lines.add(line)
		}
	}
	if count += lines.len(); !repeats {
		most = min(most, count)
	} else if count == 0 && most > 0 {
		p.Fatalf("no lines to repeat")
	}
	draw := shuffler(count)
	if repeats {
		draw = func() int { return rand.N(count) }
	}
	write := func(out *proc.Writer) {
		for range most {
			if lines.len() > 0 {
				out.Bytes(lines.at(draw()))
			} else {
				writeNumber(out, int64(low+draw()), 0, ' ')
			}
			out.Byte(end)
		}
	}
	if name := opts.Value("o", ""); opts.Has("o") {
		mustUse(p, name, p.WriteOutput(name, meta.OrStdin(args), write))
	} else {
		write(p.Stdout)
	}
}

func parseRange(p *proc.Proc, arg string) (low, count int) {
	from, to, _ := strings.Cut(arg, "-")
	first, err1 := strconv.ParseUint(from, 10, 62)
	last, err2 := strconv.ParseUint(to, 10, 62)
	if err1 != nil || err2 != nil || last+1 < first {
		p.Fatalf("invalid input range: %s", meta.Curly(arg))
	}
	return int(first), int(last + 1 - first)
}

// shuffler returns what draws each number below n once. It remembers only the places that it has changed, so a few of
// a huge range cost little.
func shuffler(n int) func() int {
	moved := map[int]int{}
	at := func(i int) int {
		if value, ok := moved[i]; ok {
			return value
		}
		return i
	}
	return func() int {
		i := rand.N(n)
		drawn := at(i)
		n--
		moved[i] = at(n)
		delete(moved, n)
		return drawn
	}
}
