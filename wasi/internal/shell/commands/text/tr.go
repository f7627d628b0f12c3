package text

import (
	"slices"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// tr works on bytes, as GNU's does.
func tr(p *proc.Proc) {
	opts, args := p.Parse("+c,C,complement d,delete s,squeeze-repeats t,truncate-set1")
	deletes, squeezes := opts.Has("d"), opts.Has("s")
	checkTrOperands(p, args, deletes, squeezes)
	from := parseSet(p, args[0])
	if from.fillAt >= 0 {
		p.Fatalf("the [c*] repeat construct may not appear in string1")
	}
	if opts.Has("c") {
		from = byteSet{bytes: bytesWhere(func(c byte) bool { return !slices.Contains(from.bytes, c) })}
	}
	var to [256]byte
	var dropped, squeezed [256]bool
	for c := range to {
		to[c] = byte(c)
	}
	last := from
	if len(args) == 2 {
		last = parseSet(p, args[1])
	}
	if deletes {
		for _, c := range from.bytes {
			dropped[c] = true
		}
	} else if len(args) == 2 {
		last.pairWith(p, from, opts.Has("t"), opts.Has("c"))
		for i, c := range from.bytes[:min(len(from.bytes), len(last.bytes))] {
			to[c] = last.bytes[i]
		}
	}
	for _, c := range last.bytes {
		squeezed[c] = squeezes
	}
	previous := -1
	err := chunks(p.Stdin, func(chunk []byte) bool {
		if !deletes && !squeezes {
			for i, c := range chunk {
				chunk[i] = to[c]
			}
		} else {
			kept, before := chunk[:0], previous
			for _, c := range chunk {
				if t := to[c]; !dropped[c] && (!squeezed[t] || int(t) != before) {
					kept, before = append(kept, t), int(t)
				}
			}
			chunk, previous = kept, before
		}
		p.Stdout.Bytes(chunk)
		return true
	})
	if err != nil {
		p.Fatalf("read error: %v", err)
	}
}

func checkTrOperands(p *proc.Proc, args []string, deletes, squeezes bool) {
	switch n := len(args); {
	case n == 1 && deletes && squeezes:
		meta.Usagef(p, "missing operand after %s\nTwo strings must be given when both deleting and squeezing repeats.", meta.Curly(args[0]))
	case n == 1 && !deletes && !squeezes:
		meta.Usagef(p, "missing operand after %s\nTwo strings must be given when translating.", meta.Curly(args[0]))
	case n == 2 && deletes && !squeezes:
		meta.Usagef(p, "extra operand %s\nOnly one string may be given when deleting without squeezing repeats.", meta.Curly(args[1]))
	case deletes && !squeezes:
		meta.WantOperands(p, args, 1, 1)
	}
	meta.WantOperands(p, args, 1, 2)
}
