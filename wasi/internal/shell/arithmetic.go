package shell

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An arithmeticError is a panic.
type arithmeticError string

// arithmetic evaluates an expansion, whose failure drops the line.
func (s *shell) arithmetic(expr syntax.ArithmExpr) int64 {
	n, ok := s.tryArithmetic("", expr)
	if !ok {
		panic(aborting{})
	}
	return n
}

// tryArithmetic returns the value of the last of exprs, or reports a failure after label.
func (s *shell) tryArithmetic(label string, exprs ...syntax.ArithmExpr) (n int64, ok bool) {
	defer func() {
		if r := recover(); r != nil {
			problem, isOwn := r.(arithmeticError)
			if !isOwn {
				panic(r)
			}
			s.errorf("%s%s", label, problem)
		}
	}()
	for _, expr := range exprs {
		n = s.evaluate(expr)
	}
	return n, true
}

func (s *shell) evaluate(expr syntax.ArithmExpr) int64 {
	switch expr := expr.(type) {
	case *syntax.Word:
		if r, ok := elementOf(expr); ok {
			return s.valueOf(r)
		}
		return s.evaluateText(s.joined(expr.Parts, inSubscript))
	case *syntax.ParenArithm:
		return s.evaluate(expr.X)
	case *syntax.UnaryArithm:
		return s.unary(expr)
	case *syntax.BinaryArithm:
		return s.binary(expr)
	}
	return 0
}

// elementOf recognises "name[subscript]", without a dollar.
func elementOf(word *syntax.Word) (ref, bool) {
	if param, ok := word.Parts[0].(*syntax.ParamExp); ok && len(word.Parts) == 1 && param.Short && param.Index != nil {
		return ref{param.Param.Value, param.Index}, true
	}
	return ref{}, false
}

func (s *shell) valueOf(r ref) int64 {
	text, ok := s.get(r)
	if !ok && s.has(noUnset) && r.subscript == nil {
		s.fatalf("%s: unbound variable", r.name)
	}
	return s.evaluateText(text)
}

// evaluateText takes what a word or a variable holds. It runs no command in that: it may be anyone's data.
func (s *shell) evaluateText(text string) int64 {
	if text = strings.TrimSpace(text); text == "" {
		return 0
	}
	if n, err := parseInteger(text); err == nil {
		return n
	} else if !errors.Is(err, errNotNumber) {
		panic(arithmeticError(fmt.Sprintf("%s: %v (error token is %q)", text, err, text)))
	}
	s.enter()
	defer s.leave()
	if syntax.ValidName(text) {
		return s.valueOf(ref{name: text})
	}
	if expr := parseArithmetic(text); expr != nil && !hasCommand(text) {
		word, isWord := expr.(*syntax.Word)
		if !isWord {
			return s.evaluate(expr)
		} else if r, ok := elementOf(word); ok {
			return s.valueOf(r)
		}
	}
	if strings.Contains(text, ".") {
		panic(arithmeticError(fmt.Sprintf("%.200s: syntax error: invalid arithmetic operator (only integers are supported)", text)))
	}
	panic(arithmeticError(fmt.Sprintf("%.200s: syntax error in expression", text)))
}

var errNotNumber = errors.New("not a number")

// parseInteger wraps around, as bash does.
func parseInteger(text string) (n int64, err error) {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_"
	if text[0] < '0' || text[0] > '9' || strings.Trim(text, digits+"#") != "" {
		return 0, errNotNumber
	}
	base := 10
	switch prefix, rest, hasBase := strings.Cut(text, "#"); {
	case hasBase:
		if base, err = strconv.Atoi(prefix); err != nil || base < 2 || base > len(digits) {
			return 0, errors.New("invalid arithmetic base")
		}
		text = rest
	case strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X"):
		base, text = 16, text[2:]
	case text[0] == '0':
		base = 8
	}
	if base <= 36 {
		text = strings.ToLower(text)
	}
	for _, c := range []byte(text) {
		digit := strings.IndexByte(digits, c)
		if digit < 0 || digit >= base {
			return 0, errors.New("value too great for base")
		}
		n = n*int64(base) + int64(digit)
	}
	return n, nil
}

// place returns what can be assigned to, with its subscript worked out so that that happens once.
func (s *shell) place(expr syntax.ArithmExpr) ref {
	s.enter()
	defer s.leave()
	word, ok := expr.(*syntax.Word)
	if !ok {
		panic(arithmeticError("attempted assignment to non-variable"))
	}
	r, ok := elementOf(word)
	if !ok {
		if r, ok = parseRef(s.joined(word.Parts, inSubscript)); !ok {
			panic(arithmeticError(show(word) + ": attempted assignment to non-variable"))
		}
	}
	if r = s.resolve(r); r.subscript != nil && s.vars[r.name].is(associative) {
		r.subscript = quotedWord(s.subscriptText(r.subscript))
	} else if r.subscript != nil {
		r.subscript = quotedWord(strconv.FormatInt(s.evaluate(r.subscript), 10))
	}
	return r
}

func (s *shell) setNumber(r ref, n int64) int64 {
	if !s.set(r, strconv.FormatInt(n, 10)) {
		panic(aborting{})
	}
	return n
}

func number(b bool) int64 { return int64(1 - truth(b)) }

func (s *shell) unary(expr *syntax.UnaryArithm) int64 {
	switch expr.Op {
	case syntax.Not:
		return number(s.evaluate(expr.X) == 0)
	case syntax.BitNegation:
		return ^s.evaluate(expr.X)
	case syntax.Minus:
		return -s.evaluate(expr.X)
	case syntax.Plus:
		return s.evaluate(expr.X)
	}
	r := s.place(expr.X)
	old := s.valueOf(r)
	if n := s.setNumber(r, old+2*number(expr.Op == syntax.Inc)-1); !expr.Post {
		return n
	}
	return old
}

func (s *shell) binary(expr *syntax.BinaryArithm) int64 {
	switch op := expr.Op.String(); op {
	case "&&":
		return number(s.evaluate(expr.X) != 0 && s.evaluate(expr.Y) != 0)
	case "||":
		return number(s.evaluate(expr.X) != 0 || s.evaluate(expr.Y) != 0)
	case "?":
		choices := expr.Y.(*syntax.BinaryArithm)
		if s.evaluate(expr.X) != 0 {
			return s.evaluate(choices.X)
		}
		return s.evaluate(choices.Y)
	case "=":
		n := s.evaluate(expr.Y)
		return s.setNumber(s.place(expr.X), n)
	case "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=":
		r := s.place(expr.X)
		return s.setNumber(r, operate(op[:len(op)-1], s.valueOf(r), s.evaluate(expr.Y)))
	default:
		return operate(op, s.evaluate(expr.X), s.evaluate(expr.Y))
	}
}

func operate(op string, x, y int64) int64 {
	if y == 0 && (op == "/" || op == "%") {
		panic(arithmeticError(fmt.Sprintf("%d %s 0: division by 0", x, op)))
	}
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "%":
		return x % y
	case "**":
		return power(x, y)
	case "&":
		return x & y
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "<<":
		return x << (y & 63)
	case ">>":
		return x >> (y & 63)
	case "==":
		return number(x == y)
	case "!=":
		return number(x != y)
	case "<":
		return number(x < y)
	case "<=":
		return number(x <= y)
	case ">":
		return number(x > y)
	case ">=":
		return number(x >= y)
	case ",":
		return y
	}
	panic(arithmeticError(op + ": syntax error: invalid arithmetic operator"))
}

func power(x, y int64) int64 {
	if y < 0 {
		panic(arithmeticError(fmt.Sprintf("%d ** %d: exponent less than 0", x, y)))
	}
	n := int64(1)
	for ; y > 0; x, y = x*x, y/2 {
		if y%2 == 1 {
			n *= x
		}
	}
	return n
}
