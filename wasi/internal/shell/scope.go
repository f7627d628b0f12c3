package shell

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// A ref names a variable, or some of an array.
type ref struct {
	name      string
	subscript syntax.ArithmExpr // nil for the variable itself
}

// all returns '@' or '*' if r stands for a list, or else 0.
func (r ref) all() byte {
	text := r.name
	if word, ok := r.subscript.(*syntax.Word); ok {
		text = word.Lit()
	}
	if text == "@" || text == "*" {
		return text[0]
	}
	return 0
}

// parseRef reads "name" or "name[subscript]". No command in a subscript is run: it may have come from data.
func parseRef(text string) (ref, bool) {
	name, rest, hasSubscript := strings.Cut(text, "[")
	if !hasSubscript {
		return ref{name: name}, syntax.ValidName(name)
	}
	inner, closed := strings.CutSuffix(rest, "]")
	word := quotedWord(inner)
	if !hasCommand(inner) {
		word = cmp.Or(parseWord(inner), word)
	}
	return ref{name, word}, closed && syntax.ValidName(name)
}

func hasCommand(text string) bool {
	return strings.Contains(text, "$(") || strings.Contains(text, "`") || strings.Contains(text, "<(") || strings.Contains(text, ">(")
}

// resolve follows name references.
func (s *shell) resolve(r ref) ref {
	const maxHops = 8
	for hops := 0; ; hops++ {
		v := s.vars[r.name]
		if !v.is(nameRef) || v.text == "" {
			return r
		}
		target, ok := parseRef(v.text)
		if !ok || hops == maxHops {
			s.abortf("%s: circular name reference", r.name)
		}
		if r.name = target.name; r.subscript == nil {
			r.subscript = target.subscript
		}
	}
}

// variable returns one to read, or nil. It follows no reference.
func (s *shell) variable(name string) *variable {
	if v := s.vars[name]; v != nil {
		return v
	}
	if list, ok := s.specialList(name); ok {
		return listOf(list...)
	}
	if text, ok := s.special(name); ok {
		return &variable{attrs: isSet, text: text}
	}
	return nil
}

func (s *shell) specialList(name string) ([]string, bool) {
	var of func(frame) string
	switch name {
	case "@", "*":
		return s.params, true
	case "PIPESTATUS":
		return mapped(s.pipeStatus, strconv.Itoa), true
	case "DIRSTACK":
		return s.dirStack(), true
	case "FUNCNAME":
		if !s.inFunction() {
			return nil, false
		}
		of = func(f frame) string { return f.function }
	case "BASH_SOURCE":
		of = func(f frame) string { return f.file }
	case "BASH_LINENO":
		of = func(f frame) string { return strconv.Itoa(f.calledAt) }
	default:
		return nil, false
	}
	list := mapped(s.calls, of)
	slices.Reverse(list)
	return list, true
}

func (s *shell) special(name string) (string, bool) {
	var n int
	switch name {
	case "0":
		return s.name, true
	case "_":
		return s.lastWord, true
	case "-":
		return s.optionLetters(), true
	case "BASH_COMMAND":
		if s.command == nil {
			return "", true
		}
		return show(s.command), true
	case "EPOCHREALTIME":
		now := time.Now()
		return fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000), true
	case "!":
		if n = s.lastJob; n == 0 {
			return "", false
		}
	case "?":
		n = s.status
	case "#":
		n = len(s.params)
	case "$":
		n = s.pid
	case "BASHPID":
		n = s.ownPID
	case "BASH_SUBSHELL":
		n = s.subshells
	case "LINENO":
		n = s.line
	case "SECONDS":
		n = int(time.Since(s.started).Seconds())
	case "EPOCHSECONDS":
		n = int(time.Now().Unix())
	case "SRANDOM":
		n = int(rand.Uint32())
	case "RANDOM":
		if n = rand.IntN(1 << 15); s.random != nil {
			n = s.random.IntN(1 << 15)
		}
	default:
		if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(s.params) {
			return s.params[n-1], true
		}
		return "", false
	}
	return strconv.Itoa(n), true
}

// key works out r's subscript for v, and reports whether it is within reach.
func (s *shell) key(v *variable, r ref) (key, bool) {
	if r.subscript == nil {
		return key{name: "0"}, true
	}
	s.enter() // a reference's subscript may name the reference
	defer s.leave()
	if v.is(associative) {
		return key{name: s.subscriptText(r.subscript)}, true
	}
	index := int(s.arithmetic(r.subscript))
	if index < 0 {
		index += v.end()
	}
	return key{index: index}, index >= 0
}

// subscriptText undoes the parser's reading of a name such as "a-b" as arithmetic.
func (s *shell) subscriptText(expr syntax.ArithmExpr) string {
	gap := func(from, to uint) string { return strings.Repeat(" ", int(max(to, from)-from)) }
	switch expr := expr.(type) {
	case *syntax.Word:
		return s.joined(expr.Parts, inSubscript)
	case *syntax.BinaryArithm:
		op, at := expr.Op.String(), expr.OpPos.Offset()
		return s.subscriptText(expr.X) + gap(expr.X.End().Offset(), at) + op + gap(at+uint(len(op)), expr.Y.Pos().Offset()) + s.subscriptText(expr.Y)
	case *syntax.UnaryArithm:
		if expr.Post {
			return s.subscriptText(expr.X) + expr.Op.String()
		}
		return expr.Op.String() + s.subscriptText(expr.X)
	case *syntax.ParenArithm:
		return "(" + s.subscriptText(expr.X) + ")"
	}
	return ""
}

func (s *shell) get(r ref) (string, bool) {
	r = s.resolve(r)
	v := s.variable(r.name)
	k, ok := s.key(v, r)
	if !ok {
		s.errorf("%s: bad array subscript", r.name)
		return "", false
	}
	return v.get(k)
}

func (s *shell) lookup(name string) (string, bool) { return s.get(ref{name: name}) }

func (s *shell) text(name string) string {
	text, _ := s.lookup(name)
	return text
}

// own returns a variable to change, which it makes if need be.
func (s *shell) own(name string) *variable {
	v := s.vars[name]
	switch {
	case v == nil:
		v = &variable{owner: s.owner}
	case v.owner != s.owner:
		v = v.clone(s.owner)
	default:
		return v
	}
	s.vars[name] = v
	return v
}

func (s *shell) pushScope() { s.scopes = append(s.scopes, nil) }

func (s *shell) popScope() {
	for _, name := range s.scopes[len(s.scopes)-1] {
		if v := s.vars[name]; v != nil && v.scope == len(s.scopes) {
			s.uncover(name)
		}
	}
	s.scopes = s.scopes[:len(s.scopes)-1]
}

func (s *shell) uncover(name string) {
	if outer := s.vars[name].outer; outer != nil {
		s.vars[name] = outer
	} else {
		delete(s.vars, name)
	}
}

// makeLocal gives the innermost scope a variable of its own.
func (s *shell) makeLocal(name string) {
	outer, scope := s.vars[name], len(s.scopes)
	if outer != nil && outer.scope == scope {
		return
	}
	v := &variable{scope: scope, outer: outer, owner: s.owner}
	if outer.is(exported) {
		v.attrs = exported
	}
	s.vars[name], s.scopes[scope-1] = v, append(s.scopes[scope-1], name)
}

func (s *shell) environment() (env []string) {
	for name, v := range s.vars {
		if v.is(exported) && v.is(isSet) && !v.is(indexed|associative) {
			env = append(env, name+"="+v.text)
		}
	}
	for name, f := range s.funcs {
		if f.isExported {
			env = append(env, functionPrefix+name+functionSuffix+"=() "+show(f.body))
		}
	}
	slices.Sort(env)
	return env
}
