package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A tester reads the arguments of test or "[".
type tester struct {
	*shell
	args    []string
	problem string // the first
}

func (s *shell) builtinTest(name string, args []string) int {
	if name == "[" {
		if len(args) == 0 || args[len(args)-1] != "]" {
			return s.errorf("[: missing `]'") + 1
		}
		args = args[:len(args)-1]
	}
	t := tester{shell: s}
	if holds := t.byCount(args); t.problem == "" {
		return truth(holds)
	}
	return s.errorf("%s: %s", name, t.problem) + 1
}

func (t *tester) fail(format string, args ...any) bool {
	if t.problem == "" {
		t.problem = fmt.Sprintf(format, args...)
	}
	return false
}

func isUnary(op string) bool {
	return len(op) == 2 && op[0] == '-' && strings.Contains(unaryLetters, op[1:])
}

func isBinaryTest(op string) bool {
	return comparisons[op] != "" || slices.Contains([]string{"=", "==", "!=", "<", ">", "-nt", "-ot", "-ef"}, op)
}

// byCount follows POSIX, where the number of arguments settles what each is.
func (t *tester) byCount(args []string) bool {
	switch n := len(args); {
	case n < 2:
		return n == 1 && args[0] != ""
	case n == 3 && isBinaryTest(args[1]):
		return t.binary(args[0], args[1], args[2])
	case n == 3 && args[1] == "-a":
		return args[0] != "" && args[2] != ""
	case n == 3 && args[1] == "-o":
		return args[0] != "" || args[2] != ""
	case n <= 4 && args[0] == "!":
		return !t.byCount(args[1:])
	case n == 2 && isUnary(args[0]):
		return t.unaryTest(args[0][1], args[1])
	case n == 2:
		return t.fail("%s: unary operator expected", args[0])
	case n <= 4 && args[0] == "(" && args[n-1] == ")":
		return t.byCount(args[1 : n-1])
	case n == 3:
		return t.fail("%s: binary operator expected", args[1])
	}
	t.args = args
	holds := t.or()
	if len(t.args) > 0 {
		return t.fail("too many arguments")
	}
	return holds
}

func (t *tester) take(word string) bool {
	found := len(t.args) > 0 && t.args[0] == word
	if found {
		t.args = t.args[1:]
	}
	return found
}

func (t *tester) or() bool {
	holds := t.and()
	for t.take("-o") {
		holds = t.and() || holds
	}
	return holds
}

func (t *tester) and() bool {
	holds := t.term()
	for t.take("-a") {
		holds = t.term() && holds
	}
	return holds
}

func (t *tester) term() bool {
	t.enter()
	defer t.leave()
	switch args := t.args; {
	case len(args) == 0:
		return t.fail("argument expected")
	case t.take("!"):
		return !t.term()
	case t.take("("):
		holds := t.or()
		return (t.take(")") || t.fail("`)' expected")) && holds
	case len(args) > 2 && isBinaryTest(args[1]):
		t.args = args[3:]
		return t.binary(args[0], args[1], args[2])
	case len(args) > 1 && isUnary(args[0]):
		t.args = args[2:]
		return t.unaryTest(args[0][1], args[1])
	default:
		t.args = args[1:]
		return args[0] != ""
	}
}

func (t *tester) binary(x, op, y string) bool {
	if comparisons[op] == "" {
		return t.binaryTest(op, x, y)
	}
	return operate(comparisons[op], t.integer(x), t.integer(y)) != 0
}

func (t *tester) integer(text string) int64 {
	n, err := strconv.ParseInt(strings.Trim(text, " \t\n"), 10, 64)
	if err != nil {
		t.fail("%s: integer expression expected", text)
	}
	return n
}
