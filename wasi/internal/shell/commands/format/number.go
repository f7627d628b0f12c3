package format

import (
	"math"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"
)

const blanks = " \t\n\v\f\r"

// numeral is a number in print. Its zeros are counted, since a script can ask for any number of them.
type numeral struct {
	prefix, head string
	zeros        int
	tail         string
}

func (p *printer) numeral(f field, n numeral, padWithZeros bool) {
	pad := f.width - len(n.prefix) - len(n.head) - n.zeros - len(n.tail)
	if !f.left && !padWithZeros {
		p.Stdout.Repeat(' ', pad)
	}
	if p.Stdout.Print(n.prefix); !f.left && padWithZeros {
		p.Stdout.Repeat('0', pad)
	}
	p.Stdout.Print(n.head)
	p.Stdout.Repeat('0', n.zeros)
	if p.Stdout.Print(n.tail); f.left {
		p.Stdout.Repeat(' ', pad)
	}
}

func (f field) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case f.has('+'):
		return "+"
	case f.has(' '):
		return " "
	}
	return ""
}

func (p *printer) integer(f field, verb byte) {
	var n numeral
	var value uint64
	if verb == 'd' || verb == 'i' {
		signed := p.signed()
		n.prefix, value = f.sign(signed < 0), uint64(signed)
		if signed < 0 {
			value = -value
		}
	} else {
		value = p.whole(false)
	}
	switch {
	case value == 0 && f.precision == 0:
	case verb == 'o':
		n.tail = strconv.FormatUint(value, 8)
	case verb == 'x':
		n.tail = strconv.FormatUint(value, 16)
	case verb == 'X':
		n.tail = strings.ToUpper(strconv.FormatUint(value, 16))
	default:
		n.tail = strconv.FormatUint(value, 10)
	}
	n.zeros = max(f.precision-len(n.tail), 0)
	if f.has('#') && verb == 'o' && n.tail != "0" {
		n.zeros = max(n.zeros, 1)
	} else if f.has('#') && verb|0x20 == 'x' && value != 0 {
		n.prefix = "0" + string(verb)
	}
	p.numeral(f, n, f.has('0') && f.precision < 0)
}

// character returns the value of an argument such as 'c.
func character(arg string) (code rune, ok bool) {
	if arg == "" || arg[0] != '\'' && arg[0] != '"' {
		return 0, false
	}
	if code, size := utf8.DecodeRuneInString(arg[1:]); size > 1 {
		return code, true
	}
	return rune((arg + "\x00")[1]), true
}

func cutSign(arg string) (rest string, negative bool) {
	if rest = strings.TrimLeft(arg, blanks); rest != "" && (rest[0] == '-' || rest[0] == '+') {
		return rest[1:], rest[0] == '-'
	}
	return rest, false
}

func (p *printer) signed() int64 { return int64(p.whole(true)) }

// whole takes an argument as C's strtol or strtoul would, and reports what is wrong with it.
func (p *printer) whole(signed bool) uint64 {
	arg := p.next()
	if code, ok := character(arg); ok || arg == "" {
		return uint64(code)
	}
	text, negative := cutSign(arg)
	base, end := uint32(10), 0
	if len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' && digit(text[2]) < 16 {
		base, text = 16, text[2:]
	} else if strings.HasPrefix(text, "0") {
		base = 8
	}
	for end < len(text) && digit(text[end]) < base {
		end++
	}
	value, err := strconv.ParseUint(text[:end], int(base), 64)
	limit := uint64(math.MaxInt64)
	if negative {
		limit++
	}
	if p.judge(arg, end > 0 && end == len(text), err == nil && (!signed || value <= limit)); signed {
		value = min(value, limit)
	}
	if negative && (signed || err == nil) {
		return -value
	}
	return value
}

func (p *printer) judge(arg string, valid, inRange bool) {
	switch {
	case valid && inRange:
	case valid:
		p.Warnf("warning: %s: %v", arg, syscall.ERANGE)
	case strings.HasPrefix(arg, "0x"):
		p.Errorf("%s: invalid hex number", arg)
	case len(arg) > 1 && arg[0] == '0' && digit(arg[1]) < 10:
		p.Errorf("%s: invalid octal number", arg)
	default:
		p.Errorf("%s: invalid number", arg)
	}
}
