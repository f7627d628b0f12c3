package shell

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// An assignment has been expanded, but for its subscripts.
type assignment struct {
	ref
	text     string
	elements []assignment // those of "name=(...)"
	hasValue bool         // declare takes a name alone
	isArray  bool
	appends  bool
}

func (s *shell) assignment(node *syntax.Assign) assignment {
	a := assignment{ref: ref{node.Name.Value, node.Index}, hasValue: !node.Naked, isArray: node.Array != nil, appends: node.Append}
	if !a.isArray {
		a.text = s.assigned(node.Value)
		return a
	}
	for _, e := range node.Array.Elems {
		if e.Index != nil {
			a.elements = append(a.elements, assignment{ref: ref{subscript: e.Index}, text: s.assigned(e.Value)})
			continue
		}
		for _, field := range s.fields(e.Value) {
			a.elements = append(a.elements, assignment{text: field})
		}
		if len(a.elements) > maxWords {
			s.exceed(tooManyWords)
		}
	}
	return a
}

func (a assignment) String() string {
	switch name := a.name; {
	case !a.hasValue:
		return name
	case a.subscript != nil:
		name += "[" + show(&syntax.Word{Parts: []syntax.WordPart{&syntax.ArithmExp{X: a.subscript}}}) + "]"
		a.name = strings.NewReplacer("[$((", "[", "))]", "]").Replace(name)
	}
	op := "="
	if a.appends {
		op = "+="
	}
	if a.isArray {
		return a.name + op + "(" + strings.Join(mapped(a.elements, func(e assignment) string { return quoteIfNeeded(e.text) }), " ") + ")"
	} else if a.text == "" {
		return a.name + op
	}
	return a.name + op + quoteIfNeeded(a.text)
}

func (s *shell) traceAssignment(a assignment) {
	if s.has(xTrace) {
		s.trace(a.String())
	}
}

// set reports its own failure, like assign.
func (s *shell) set(r ref, text string) bool { return s.assign(assignment{ref: r, text: text}) }

func (s *shell) setList(name string, texts []string) bool {
	return s.assign(assignment{ref: ref{name: name}, isArray: true, elements: mapped(texts, func(text string) assignment { return assignment{text: text} })})
}

func (s *shell) isReadOnly(name string) bool {
	return s.vars[name].is(readOnly) && s.errorf("%s: readonly variable", name) != 0
}

// assignForCommand is "name=value command".
func (s *shell) assignForCommand(a assignment) {
	if a.ref = s.resolve(a.ref); a.appends {
		a.text, a.appends = s.text(a.name)+a.text, false
	}
	s.makeLocal(a.name)
	s.assign(a)
	s.own(a.name).attrs |= exported
}

func (s *shell) assign(a assignment) bool {
	if a.ref = s.resolve(a.ref); s.isReadOnly(a.name) {
		return false
	}
	switch n, _ := strconv.Atoi(a.text); a.name {
	case "RANDOM":
		s.random = rand.New(rand.NewPCG(uint64(n), 0))
		return true
	case "SECONDS":
		s.started = time.Now().Add(-time.Duration(n) * time.Second)
		return true
	case "_":
		return true
	case "OPTIND":
		s.getoptsOffset = 0
	}
	if s.has(allExport) {
		s.own(a.name).attrs |= exported
	}
	if a.isArray {
		return s.assignArray(a)
	}
	k, ok := s.key(s.vars[a.name], a.ref)
	if !ok {
		return s.errorf("%s[%s]: bad array subscript", a.name, s.subscriptText(a.subscript)) == 0
	}
	if a.subscript != nil {
		s.own(a.name).become(indexed)
	}
	s.store(a.name, k, a.text, a.appends)
	return true
}

func (s *shell) store(name string, k key, text string, appends bool) {
	v, old := s.vars[name], ""
	if appends {
		old, _ = v.get(k)
	}
	switch s.checkSize(len(old) + len(text)); {
	case v.is(integer):
		text = strconv.FormatInt(s.arithmetic(quotedWord(old))+s.arithmetic(quotedWord(text)), 10)
	case v.is(lowerCase):
		text = old + changeCase(text, strings.ToLower)
	case v.is(upperCase):
		text = old + changeCase(text, strings.ToUpper)
	default:
		text = old + text
	}
	v = s.own(name)
	if v.put(k, text); v.count() > maxWords {
		s.exceed(tooManyElements)
	}
}

func quotedWord(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

func (s *shell) assignArray(a assignment) bool {
	v := s.own(a.name)
	if v.become(indexed); !a.appends {
		v.list, v.table = nil, nil
	}
	v.attrs |= isSet
	next := key{index: v.end()}
	for i := 0; i < len(a.elements); i++ {
		e, k, ok := a.elements[i], next, next.index >= 0 // unless it has wrapped around
		if e.subscript != nil {
			k, ok = s.key(s.vars[a.name], e.ref)
		} else if v.is(associative) { // names and values take turns
			k, e, i = key{name: e.text}, assignment{}, i+1
			if i < len(a.elements) {
				e = a.elements[i]
			}
		}
		if !ok {
			return s.errorf("%s: bad array subscript", a.name) == 0
		}
		s.store(a.name, k, e.text, false)
		next.index = k.index + 1
	}
	return true
}

func (s *shell) builtinUnset(name string, args []string) (status int) {
	flags, args, ok := s.flags(name, "fvn", args)
	if !ok {
		return 2
	}
	for _, arg := range args {
		r, isValid := parseRef(arg)
		if flags.has('f') || !flags.has('v') && s.vars[r.name] == nil {
			s.funcs = without(s.funcs, arg)
			continue
		}
		if !flags.has('n') {
			r = s.resolve(r)
		}
		switch v := s.vars[r.name]; {
		case !isValid:
			status = s.errorf("unset: `%s': not a valid identifier", arg)
		case v == nil:
		case v.is(readOnly):
			status = s.errorf("unset: %s: cannot unset: readonly variable", r.name)
		case r.all() != 0 && v.is(indexed):
			s.own(r.name).list = nil
		case r.subscript != nil && v.is(indexed|associative):
			if k, ok := s.key(v, r); ok {
				s.own(r.name).remove(k)
			}
		case v.scope > 0 && v.scope == len(s.scopes): // it stays local
			s.vars[r.name] = &variable{scope: v.scope, outer: v.outer, owner: s.owner}
		default:
			s.uncover(r.name)
		}
	}
	return status
}
