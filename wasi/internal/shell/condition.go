package shell

import (
	"bytes"
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/wasi/internal/shell/commands/regex"
	"github.com/cairn/cairn/wasi/internal/shell/match"
)

// testClause is [[ ]]. It gives !, && and || their precedence: the parser lets each take all that is on its right.
func (s *shell) testClause(expr syntax.TestExpr) int {
	for status, negated := 0, false; ; {
		if not, ok := expr.(*syntax.UnaryTest); ok && not.Op == syntax.TsNot {
			expr, negated = not.X, !negated
			continue
		}
		link, ok := expr.(*syntax.BinaryTest)
		isLast := !ok || link.Op != syntax.AndTest && link.Op != syntax.OrTest
		if !isLast {
			expr = link.X
		}
		if status == 0 {
			if status = s.test(expr); negated {
				status = truth(status != 0)
			}
		}
		if isLast || link.Op == syntax.OrTest && status == 0 {
			return status
		} else if link.Op == syntax.OrTest {
			status = 0
		}
		expr, negated = link.Y, false
	}
}

func (s *shell) test(expr syntax.TestExpr) int {
	switch expr := expr.(type) {
	case *syntax.Word:
		return s.test(&syntax.UnaryTest{Op: syntax.TsNempStr, X: expr})
	case *syntax.ParenTest:
		return s.testClause(expr.X)
	case *syntax.UnaryTest:
		op, x := expr.Op.String(), s.literal(expr.X.(*syntax.Word))
		s.trace("[[", op, cmp.Or(x, "''"), "]]")
		return truth(s.unaryTest(op[1], x))
	}
	test := expr.(*syntax.BinaryTest)
	x, op, at := s.literal(test.X.(*syntax.Word)), test.Op.String(), inWord
	if op == "=~" {
		at = inSubscript
	}
	pieces := s.piecesOf(test.Y.(*syntax.Word), at)
	y := join(pieces, nil)
	switch s.trace("[[", cmp.Or(x, "''"), op, cmp.Or(y, "''"), "]]"); {
	case op == "=" || op == "==" || op == "!=":
		return truth(match.Compile(join(pieces, match.Escape), s.has(noCaseMatch)).Match(x) == (op != "!="))
	case op == "=~":
		return s.matchRegexp(x, regexpOf(pieces))
	case comparisons[op] != "":
		a, okA := s.tryArithmetic("[[: ", quotedWord(x))
		b, okB := s.tryArithmetic("[[: ", quotedWord(y))
		return truth(okA && okB && operate(comparisons[op], a, b) != 0)
	}
	return truth(s.binaryTest(op, x, y))
}

// regexpOf escapes what is quoted, but not within brackets, where a backslash would stand for itself.
func regexpOf(pieces []piece) string {
	var source []byte
	set := -1 // where the members of an open bracket start
	for _, p := range pieces {
		if p.isQuoted && set < 0 {
			source = append(source, regexp.QuoteMeta(p.text)...)
			continue
		}
		for _, c := range []byte(p.text) {
			switch n := len(source); {
			case c == '[' && set < 0 && (n == 0 || source[n-1] != '\\'), c == '^' && n == set:
				set = n + 1
			case c == ']' && set >= 0 && n > set && (source[n-1] != ':' || !bytes.Contains(source[set:], []byte("[:"))):
				set = -1
			}
			source = append(source, c)
		}
	}
	return string(source)
}

var comparisons = map[string]string{"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}

// A lastRegexp spares a loop from compiling again. It is one shell's own.
type lastRegexp struct {
	source  string
	options regex.Options
	*regex.Regexp
}

// A regexpOwner lets a match be killed, and drops the line if it gives up.
type regexpOwner struct{ s *shell }

func (o regexpOwner) Check()                            { o.s.check() }
func (o regexpOwner) Fatalf(format string, args ...any) { o.s.abortf(format, args...) }

func (s *shell) matchRegexp(text, source string) int {
	options := regex.Options{Syntax: regex.Extended, IgnoreCase: s.has(noCaseMatch), Owner: regexpOwner{s}}
	if last := s.lastRegexp; last.Regexp == nil || last.source != source || last.options != options {
		re, err := regex.Compile(source, options)
		if err != nil {
			return 2
		}
		s.lastRegexp = lastRegexp{source, options, re}
	}
	var groups []string
	for at := range slices.Chunk(s.lastRegexp.Find([]byte(text), 0), 2) {
		groups = append(groups, text[max(at[0], 0):max(at[1], 0)])
	}
	s.setList("BASH_REMATCH", groups)
	return truth(groups != nil)
}

const unaryLetters = "abcdefghknoprstuvwxzGLNORS"

func (s *shell) unaryTest(letter byte, arg string) bool {
	switch letter {
	case 'z':
		return arg == ""
	case 'n':
		return arg != ""
	case 'o':
		return s.has(findOption(setOptionNames, arg))
	case 'R':
		return s.vars[arg].is(nameRef)
	case 'v':
		r, _ := parseRef(arg)
		return len(s.value(r).texts) > 0
	case 't':
		fd, err := strconv.Atoi(arg)
		return err == nil && s.files.Get(fd) != nil && s.files.Get(fd).IsTerminal
	case 'h', 'L':
		info, err := s.proc().Lstat(arg)
		return err == nil && info.Mode&fs.ModeSymlink != 0
	}
	info, err := s.proc().Stat(arg)
	switch {
	case err != nil:
		return false
	case strings.IndexByte("aerwGO", letter) >= 0: // as for the superuser
		return true
	case letter == 'f':
		return info.Mode.IsRegular()
	case letter == 's':
		return info.Size > 0 || info.IsDir()
	case letter == 'N':
		return info.ModTime.After(info.AccessTime)
	}
	return info.Mode&modeTests[letter] != 0
}

var modeTests = map[byte]fs.FileMode{
	'd': fs.ModeDir, 'c': fs.ModeCharDevice, 'p': fs.ModeNamedPipe, 'x': 0o111 | fs.ModeDir, 'g': fs.ModeSetgid, 'u': fs.ModeSetuid, 'k': fs.ModeSticky,
}

func (s *shell) binaryTest(op, x, y string) bool {
	switch op {
	case "=", "==":
		return x == y
	case "!=":
		return x != y
	case "<":
		return x < y
	case ">":
		return x > y
	case "-ot":
		x, y = y, x
	}
	a, errA := s.proc().Stat(x)
	b, errB := s.proc().Stat(y)
	if op == "-ef" {
		return errA == nil && errB == nil && a.Inode == b.Inode
	}
	return errA == nil && (errB != nil || a.ModTime.After(b.ModTime))
}
