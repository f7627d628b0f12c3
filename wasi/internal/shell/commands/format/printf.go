package format

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/cairn/cairn/wasi/internal/shell/commands/dates"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// printer has the arguments that are left.
type printer struct {
	*proc.Proc
	args []string
}

// field is what stands between a percent sign and its conversion.
type field struct {
	flags     string
	left      bool
	width     int
	precision int // negative if there is none
}

func (f field) has(flag byte) bool { return strings.IndexByte(f.flags, flag) >= 0 }

func printf(p *proc.Proc) {
	args := p.Args
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	} else if len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		p.Warnf("%s: invalid option", args[0][:2])
		args = nil
	}
	if len(args) == 0 {
		p.Stderr("printf: usage: printf [-v var] format [arguments]\n")
		p.Exit(2)
	}
	for pr := (printer{p, args[1:]}); ; {
		had := len(pr.args)
		if pr.print(args[0]); len(pr.args) == 0 || len(pr.args) == had {
			return
		}
	}
}

func (p *printer) next() (arg string) {
	if len(p.args) > 0 {
		arg, p.args = p.args[0], p.args[1:]
	}
	return arg
}

// print goes through the format once.
func (p *printer) print(format string) {
	for {
		i := strings.IndexAny(format, `%\`)
		if i < 0 {
			p.Stdout.Print(format)
			return
		}
		p.Stdout.Print(format[:i])
		switch format = format[i:]; {
		case format[0] == '\\':
			var room [8]byte
			var char []byte
			char, format = inFormat.escape(room[:0], format[1:], p.Proc)
			for _, c := range char {
				p.Stdout.Byte(c)
			}
		case strings.HasPrefix(format, "%%"):
			p.Stdout.Byte('%')
			format = format[2:]
		default:
			format = p.convert(format)
		}
	}
}

func (p *printer) field(format string) (f field, rest string) {
	rest = strings.TrimLeft(format, "#'-+ 0")
	f.flags, f.precision = format[:len(format)-len(rest)], -1
	f.width, rest = p.size(rest)
	f.left, f.width = f.has('-') || f.width < 0, max(f.width, -f.width)
	if after, ok := strings.CutPrefix(rest, "."); ok {
		f.precision, rest = p.size(after)
	}
	return f, strings.TrimLeft(rest, "hjlLtz")
}

// size reads a width or a precision.
func (p *printer) size(format string) (size int, rest string) {
	var n int64
	if rest, ok := strings.CutPrefix(format, "*"); ok {
		n, format = p.signed(), rest
	} else {
		for ; format != "" && digit(format[0]) < 10 && n <= math.MaxInt32; format = format[1:] {
			n = 10*n + int64(digit(format[0]))
		}
	}
	if n > math.MaxInt32 || n < -math.MaxInt32 {
		p.Fatalf("width or precision is too large")
	}
	return int(n), format
}

// convert prints the conversion that format starts with, and returns the rest.
func (p *printer) convert(format string) string {
	f, rest := p.field(format[1:])
	if rest == "" {
		p.Fatalf("`%s': missing format character", format)
	}
	switch verb := rest[0]; verb {
	case 's':
		p.text(f, p.next())
	case 'c':
		f.precision = 1
		p.text(f, p.next()+"\x00")
	case 'b':
		text, stop := inArgument.unescape(p.next(), p.Proc)
		if p.text(f, text); stop {
			p.Exit(0)
		}
	case 'q':
		p.text(f, Quote(p.next()))
	case 'Q':
		text := Quote(f.cut(p.next()))
		f.precision = -1
		p.text(f, text)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		p.integer(f, verb)
	case 'a', 'A', 'e', 'E', 'f', 'F', 'g', 'G':
		p.float(f, verb)
	case '(':
		if rest = p.time(f, rest); rest == "" {
			p.Stdout.Byte('%')
			return format[1:]
		}
	case 'n':
		p.Fatalf("%%n is not supported")
	default:
		p.Fatalf("`%s': invalid format character", rest[:1])
	}
	return rest[1:]
}

// time prints the (layout)T that format starts with, and returns format from the T. Without one, it warns and returns "".
func (p *printer) time(f field, format string) string {
	end := 1
	for depth := 1; end < len(format) && depth > 0; end++ {
		depth += strings.Count(format[end:end+1], "(") - strings.Count(format[end:end+1], ")")
	}
	if !strings.HasPrefix(format[end:], "T") {
		p.Warnf("warning: `%.1s': invalid time format specification", format[end:])
		return ""
	}
	t := time.Now()
	if len(p.args) > 0 {
		if seconds := p.signed(); seconds != -1 && seconds != -2 { // the second is when the shell started, which is near enough
			t = time.Unix(seconds, 0)
		}
	}
	p.text(f, dates.Format(cmp.Or(format[1:end-1], "%X"), t.In(p.Location())))
	return format[end:]
}

func (f field) cut(text string) string {
	if 0 <= f.precision && f.precision < len(text) {
		return text[:f.precision]
	}
	return text
}

// text pads by bytes, as bash does.
func (p *printer) text(f field, text string) {
	text = f.cut(text)
	if !f.left {
		p.Stdout.Repeat(' ', f.width-len(text))
	}
	if p.Stdout.Print(text); f.left {
		p.Stdout.Repeat(' ', f.width-len(text))
	}
}
