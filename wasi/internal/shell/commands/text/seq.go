package text

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// term is an operand of seq. Arithmetic is exact, so that steps of 0.1 reach the end.
type term struct {
	*big.Rat      // 1 or -1 if it is infinite
	infinite bool // only the last may be
	places   int  // after the point
	width    int  // before it, as written
}

func seq(p *proc.Proc) {
	opts, operands := parseSeqArgs(p)
	meta.WantOperands(p, operands, 1, 3)
	if opts.Has("f") && opts.Has("w") {
		meta.Usagef(p, "format string may not be specified when printing equal width strings")
	}
	for len(operands) < 3 {
		operands = slices.Insert(operands, len(operands)-1, "1")
	}
	first, step, last := parseTerm(p, operands[0], false), parseTerm(p, operands[1], false), parseTerm(p, operands[2], true)
	if step.Sign() == 0 {
		meta.Usagef(p, "invalid Zero increment value: %s", meta.Curly(operands[1]))
	}
	separator, places, width := opts.Value("s", "\n"), max(first.places, step.places), 0
	if opts.Has("w") {
		width = max(first.width, last.width) + places + min(places, 1)
	}
	format := func(n *big.Rat) string {
		text, negative := strings.CutPrefix(n.FloatString(places), "-")
		if negative {
			return "-" + strings.Repeat("0", max(width-len(text)-1, 0)) + text
		}
		return strings.Repeat("0", max(width-len(text), 0)) + text
	}
	if opts.Has("f") {
		format = floatFormat(p, opts.Value("f", ""))
	}
	within := func(n *big.Rat) bool {
		return last.infinite && last.Sign() == step.Sign() || !last.infinite && n.Cmp(last.Rat) != step.Sign()
	}
	if !within(first.Rat) {
		return
	}
	p.Stdout.Print(format(first.Rat))
	if places == 0 && !opts.Has("f") && first.isSmall() && step.isSmall() && last.isSmall() {
		by, end := step.Num().Int64(), last.Num().Int64()
		for n := first.Num().Int64() + by; by > 0 && n <= end || by < 0 && n >= end; n += by {
			p.Stdout.Print(separator)
			writeNumber(p.Stdout, n, width, '0')
		}
	} else {
		for n := first.Rat; within(n.Add(n, step.Rat)); {
			p.Stdout.Print(separator, format(n))
		}
	}
	p.Stdout.Byte('\n')
}

// parseSeqArgs is Parse where a negative number is an operand.
func parseSeqArgs(p *proc.Proc) (proc.Options, []string) {
	for i := 0; i < len(p.Args) && len(p.Args[i]) > 1 && p.Args[i][0] == '-' && p.Args[i] != "--"; i++ {
		if arg := p.Args[i]; strings.ContainsAny(arg[1:2], digits+".") {
			p.Args = slices.Concat(p.Args[:i], []string{"--"}, p.Args[i:])
			break
		} else if slices.Contains([]string{"-s", "-f", "-ws", "--separator", "--format"}, arg) {
			i++
		}
	}
	return p.Parse("+f,format= s,separator= w,equal-width")
}

func (t term) isSmall() bool { return !t.infinite && t.IsInt() && t.Num().BitLen() < 62 }

func parseTerm(p *proc.Proc, arg string, mayBeInfinite bool) term {
	const maxExponent = 4932 // as for a long double
	text := strings.ToLower(strings.TrimPrefix(strings.TrimLeft(arg, " \t\n"), "+"))
	if name, negative := strings.CutPrefix(text, "-"); mayBeInfinite && (name == "inf" || name == "infinity") {
		if negative {
			return term{Rat: big.NewRat(-1, 1), infinite: true}
		}
		return term{Rat: big.NewRat(1, 1), infinite: true}
	}
	mantissa, exponent := text, 0
	if before, after, ok := strings.Cut(text, "e"); ok && !strings.Contains(text, "x") {
		mantissa = before
		exponent, _ = strconv.Atoi(after) // SetString checks it
	}
	var t term
	if -maxExponent <= exponent && exponent <= maxExponent && strings.Trim(text, digits+"+-.xabcdef") == "" && !strings.HasPrefix(text, "0b") {
		t.Rat, _ = new(big.Rat).SetString(text)
	}
	if t.Rat == nil {
		meta.Usagef(p, "invalid floating point argument: %s", meta.Curly(arg))
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if strings.Trim(whole, "-") == "" {
		whole += "0"
	}
	t.places, t.width = max(len(fraction)-exponent, 0), len(whole)+max(exponent, 0)
	return t
}

var floatDirective = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:[^%]|%%)*)(%[-+ #0']*\d{0,5})(\.\d{0,5})?L?([^%])((?s).*)$`)
})

// floatFormat returns what prints a number by a format of printf's that has one directive.
func floatFormat(p *proc.Proc, format string) func(*big.Rat) string {
	m := floatDirective().FindStringSubmatch(format)
	switch {
	case m == nil:
		p.Fatalf("format %s has no %% directive", meta.Curly(format))
	case !strings.ContainsAny(m[4], "eEfFgG"):
		p.Fatalf("format %s has unknown %%%s directive", meta.Curly(format), m[4])
	case strings.Contains(strings.ReplaceAll(m[5], "%%", ""), "%"):
		p.Fatalf("format %s has too many %% directives", meta.Curly(format))
	case m[3] == "":
		m[3] = ".6"
	}
	format = m[1] + strings.ReplaceAll(m[2], "'", "") + m[3] + m[4] + m[5]
	return func(n *big.Rat) string {
		if small, exact := n.Float64(); exact {
			return fmt.Sprintf(format, small)
		}
		return fmt.Sprintf(format, new(big.Float).SetPrec(64).SetRat(n)) // rounds as a long double does
	}
}
