package system

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/commands/regex"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const maxExprDepth = 1000

// evaluator works out an expression as it reads it. Every value is text, which may be read as a number.
type evaluator struct {
	p         *proc.Proc
	words     []string
	at, depth int
	skipping  bool // the value will not be used, so only the syntax matters
}

// operators are from the loosest to the tightest.
var operators = [][]string{{"|"}, {"&"}, {"<", "<=", "=", "==", "!=", ">=", ">"}, {"+", "-"}, {"*", "/", "%"}, {":"}}

func expr(p *proc.Proc) {
	p.Trouble = 2
	e := evaluator{p: p, words: p.Args}
	if len(e.words) == 1 && (e.words[0] == "--help" || e.words[0] == "--version") {
		p.Parse("")
	}
	if len(e.words) > 0 && e.words[0] == "--" {
		e.words = e.words[1:]
	}
	meta.NeedOperands(p, e.words)
	value := e.binary(0)
	if e.at < len(e.words) {
		p.Fatalf("syntax error: unexpected argument %s", meta.Curly(e.words[e.at]))
	}
	if p.Stdout.Print(value, "\n"); isNull(value) {
		p.Status = 1
	}
}

func isNull(value string) bool {
	return value != "-" && strings.Trim(strings.TrimPrefix(value, "-"), "0") == ""
}

func integer(value string) (*big.Int, bool) {
	if strings.HasPrefix(value, "+") {
		return nil, false
	}
	return new(big.Int).SetString(value, 10)
}

func (e *evaluator) take() string {
	if e.at == len(e.words) {
		e.p.Fatalf("syntax error: missing argument after %s", meta.Curly(e.words[e.at-1]))
	}
	e.at++
	return e.words[e.at-1]
}

func (e *evaluator) binary(level int) string {
	if level == len(operators) {
		return e.primary()
	}
	left := e.binary(level + 1)
	for e.at < len(e.words) && slices.Contains(operators[level], e.words[e.at]) {
		e.p.Check()
		op, skipping := e.take(), e.skipping
		e.skipping = skipping || op == "|" && !isNull(left) || op == "&" && isNull(left)
		right := e.binary(level + 1)
		if e.skipping = skipping; !skipping {
			left = e.apply(op, left, right)
		}
	}
	return left
}

func (e *evaluator) primary() string {
	if e.depth++; e.depth > maxExprDepth {
		e.p.Fatalf("expression is nested more than %d deep", maxExprDepth)
	}
	defer func() { e.depth-- }()
	switch word := e.take(); word {
	case "+":
		return e.take()
	case ")":
		e.p.Fatalf("syntax error: unexpected ')'")
		return ""
	case "(":
		value := e.binary(0)
		if e.at == len(e.words) {
			e.p.Fatalf("syntax error: expecting ')' after %s", meta.Curly(e.words[e.at-1]))
		} else if next := e.take(); next != ")" {
			e.p.Fatalf("syntax error: expecting ')' instead of %s", meta.Curly(next))
		}
		return value
	case "length":
		return strconv.Itoa(utf8.RuneCountInString(e.primary()))
	case "match":
		return e.match(e.primary(), e.primary())
	case "index":
		text := e.primary()
		if i := strings.IndexAny(text, e.primary()); i >= 0 {
			return strconv.Itoa(utf8.RuneCountInString(text[:i]) + 1)
		}
		return "0"
	case "substr":
		chars := strings.Split(e.primary(), "")
		from, _ := strconv.Atoi(e.primary()) // 0 if it is no number, and the nearest if it is too large
		count, _ := strconv.Atoi(e.primary())
		if from < 1 || from > len(chars) || count < 1 {
			return ""
		}
		return strings.Join(chars[from-1:][:min(count, len(chars)-from+1)], "")
	default:
		return word
	}
}

func (e *evaluator) apply(op, left, right string) string {
	switch {
	case op == ":":
		return e.match(left, right)
	case op == "|" && !isNull(left), op == "&" && !isNull(left) && !isNull(right):
		return left
	case op == "|" && !isNull(right):
		return right
	case op == "|", op == "&":
		return "0"
	}
	a, aIsNumber := integer(left)
	b, bIsNumber := integer(right)
	if strings.ContainsAny(op, "<=>") {
		order := strings.Compare(left, right)
		if aIsNumber && bIsNumber {
			order = a.Cmp(b)
		}
		if op == "!=" {
			op = "<>"
		}
		return strconv.Itoa(min(1, strings.Count(op, "<=>"[order+1:order+2])))
	}
	switch {
	case !aIsNumber || !bIsNumber:
		e.p.Fatalf("non-integer argument")
	case op == "+":
		a.Add(a, b)
	case op == "-":
		a.Sub(a, b)
	case op == "*":
		a.Mul(a, b)
	case b.Sign() == 0:
		e.p.Fatalf("division by zero")
	case op == "/":
		a.Quo(a, b)
	default:
		a.Rem(a, b)
	}
	return a.String()
}

// match returns what the first group matches at the start of text or, without a group, how many characters match.
func (e *evaluator) match(text, pattern string) string {
	if e.skipping {
		return ""
	}
	re, err := regex.Compile(pattern, regex.Options{Owner: e.p})
	if err != nil {
		e.p.Fatalf("%v", err)
	}
	found := re.Find([]byte(text), 0)
	if found == nil || found[0] > 0 {
		found = make([]int, 4)
	}
	if re.Groups() == 0 {
		return strconv.Itoa(utf8.RuneCountInString(text[:found[1]]))
	}
	return text[max(0, found[2]):max(0, found[3])]
}
