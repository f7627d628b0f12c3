package sorter

import (
	"bytes"
	"hash/maphash"
	"math"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const modifiers = "bdfghiMnRrV"

// order is what the options ask for. It does not change once it is made.
type order struct {
	keys       []key
	delim      byte
	separator  int  // of fields, or -1 for blanks
	stable     bool // lines whose keys are equal stay in order, rather than being compared whole
	unique     bool
	descending bool // entries go from high to low
	seed       maphash.Seed
}

type key struct {
	start, end   position
	kind         byte // one of "ghMnV", or 0
	ignore       byte // 'd', 'i' or 0
	fold, random bool
	invert       bool
}

// position counts from 0. At a key's end, char is how many of the field's to take, and 0 is all.
type position struct {
	field, char int
	skipBlanks  bool
}

const endOfLine = math.MaxInt32

// rank returns what an entry is ordered by.
func (o *order) rank(e *entry) []byte {
	if o.stable {
		return e.text[:e.keySize]
	}
	return e.text
}

func (o *order) compare(a, b []byte) int {
	if o.descending {
		a, b = b, a
	}
	return bytes.Compare(a, b)
}

func parseOrder(p *proc.Proc, opts proc.Options) *order {
	o := &order{delim: meta.LineEnd(opts), separator: parseSeparator(p, opts), unique: opts.Has("u"), seed: maphash.MakeSeed()}
	global := globalModifiers(p, opts)
	specs := opts.Values("k")
	if len(specs) == 0 && strings.Trim(global, "r") != "" {
		specs = []string{"1"}
	}
	o.stable = len(specs) > 0 && opts.Has("s", "u")
	o.descending = !o.stable && opts.Has("r")
	for _, spec := range specs {
		k := parseKey(p, spec, global)
		k.invert = k.invert != o.descending
		o.keys = append(o.keys, k)
	}
	return o
}

func globalModifiers(p *proc.Proc, opts proc.Options) (letters string) {
	for _, opt := range opts {
		if opt.Name == "sort" {
			opt.Name = map[string]string{
				"general-numeric": "g", "human-numeric": "h", "month": "M", "numeric": "n", "random": "R", "version": "V",
			}[opt.Value]
			if opt.Name == "" {
				p.Fatalf("invalid argument ‘%s’ for ‘--sort’", opt.Value)
			}
		}
		if len(opt.Name) == 1 && strings.Contains(modifiers, opt.Name) {
			letters += opt.Name
		}
	}
	return letters
}

func parseSeparator(p *proc.Proc, opts proc.Options) int {
	separator := -1
	for _, arg := range opts.Values("t") {
		switch {
		case arg == `\0`:
			arg = "\x00"
		case arg == "":
			p.Fatalf("empty tab")
		case len(arg) > 1:
			p.Fatalf("multi-character tab ‘%s’", strings.ReplaceAll(arg, `\`, `\\`))
		}
		if separator >= 0 && separator != int(arg[0]) {
			p.Fatalf("incompatible tabs")
		}
		separator = int(arg[0])
	}
	return separator
}

// parseKey reads FIELD[.CHAR][MODIFIERS][,FIELD[.CHAR][MODIFIERS]]. A key without modifiers takes the global ones.
func parseKey(p *proc.Proc, spec, global string) key {
	rest, letters := spec, ""
	refuseIf := func(bad bool, why string) {
		if bad {
			p.Fatalf("%s: invalid field specification ‘%s’", why, spec)
		}
	}
	count := func(where string) int {
		after := strings.TrimLeft(rest, "0123456789")
		if after == rest {
			p.Fatalf("invalid number %s: invalid count at start of ‘%s’", where, rest)
		}
		n, _ := strconv.ParseInt(rest[:len(rest)-len(after)], 10, 32) // saturates
		rest = after
		return int(n)
	}
	cut := func(prefix string) (found bool) {
		rest, found = strings.CutPrefix(rest, prefix)
		return found
	}
	place := func(where string, char int) position {
		field := count(where)
		if refuseIf(field == 0, "field number is zero"); cut(".") {
			char = count("after '.'")
		}
		own := rest[:len(rest)-len(strings.TrimLeft(rest, modifiers))]
		rest, letters = rest[len(own):], letters+own
		return position{field - 1, char, strings.Contains(own, "b")}
	}
	k := key{start: place("at field start", 1), end: position{field: endOfLine}}
	refuseIf(k.start.char == 0, "character offset is zero")
	if k.start.char--; cut(",") {
		k.end = place("after ','", 0)
	}
	if refuseIf(rest != "", "stray character in field spec"); letters == "" {
		letters = global
		k.start.skipBlanks, k.end.skipBlanks = strings.Contains(global, "b"), strings.Contains(global, "b")
	}
	k.modify(p, letters)
	return k
}

func (k *key) modify(p *proc.Proc, letters string) {
	var given []byte
	kinds := 0
	for _, c := range []byte("dfghiMnRV") {
		if strings.IndexByte(letters, c) < 0 || c == 'i' && k.ignore != 0 {
			continue
		}
		switch given = append(given, c); c {
		case 'd', 'i':
			k.ignore = c
		case 'f':
			k.fold = true
		case 'R':
			k.random = true
		case 'V':
			k.kind = c
		default:
			k.kind = c
			kinds++
		}
	}
	if kinds > 1 || kinds == 1 && strings.ContainsAny(letters, "diRV") {
		p.Fatalf("options '-%s' are incompatible", given)
	}
	k.invert = strings.Contains(letters, "r")
}
