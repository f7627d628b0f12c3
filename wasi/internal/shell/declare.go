package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// attributeLetters are declare's, in the order of the attributes after isSet.
const attributeLetters = "aAinrxlu"

// A declaration is one run of declare, local, export, readonly or typeset.
type declaration struct {
	builtin  string
	on, off  attribute
	letters  string // those that are not attributes
	operands []assignment
	status   int
}

func (s *shell) declClause(clause *syntax.DeclClause) int {
	d, shown := &declaration{builtin: clause.Variant.Value}, []string{clause.Variant.Value}
	for _, arg := range clause.Args {
		if arg.Name != nil {
			a := s.assignment(arg)
			if d.operands = append(d.operands, a); s.has(xTrace) {
				shown = append(shown, a.String())
			}
			continue
		}
		for _, field := range s.fields(arg.Value) {
			s.addArgument(d, field)
			shown = append(shown, field)
		}
	}
	s.trace(shown...)
	return s.declare(d)
}

// builtinDeclare is for when the parser could not tell that it is one.
func (s *shell) builtinDeclare(name string, args []string) int {
	d := &declaration{builtin: name}
	for _, arg := range args {
		s.addArgument(d, arg)
	}
	return s.declare(d)
}

func (s *shell) addArgument(d *declaration, arg string) {
	if len(d.operands) == 0 && len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') {
		for _, letter := range strings.TrimPrefix(arg[1:], "-") {
			switch i := strings.IndexRune(attributeLetters, letter); {
			case letter == 'n' && d.builtin == "export":
				d.off |= exported
			case i >= 0 && arg[0] == '-':
				d.on |= indexed << i
			case i >= 0:
				d.off |= indexed << i
			case strings.ContainsRune("fFgp", letter):
				d.letters += string(letter)
			default:
				d.status = s.errorf("%s: -%c: invalid option", d.builtin, letter) + 1
			}
		}
		return
	}
	target, text, hasValue := strings.Cut(arg, "=")
	target, appends := strings.CutSuffix(target, "+")
	r, ok := parseRef(target)
	if !ok && !strings.ContainsAny(d.letters, "fF") {
		d.status = s.errorf("%s: `%s': not a valid identifier", d.builtin, arg)
		return
	}
	d.operands = append(d.operands, assignment{ref: r, text: text, hasValue: hasValue, appends: appends})
}

func (s *shell) declare(d *declaration) int {
	isLocal := s.inFunction() && !strings.Contains(d.letters, "g")
	switch d.builtin {
	case "export":
		d.on, isLocal = d.on|exported&^d.off, false
	case "readonly":
		d.on, isLocal = d.on|readOnly, false
	case "local":
		if !s.inFunction() {
			return s.errorf("local: can only be used in a function")
		}
	}
	switch {
	case d.status == 2 || d.status != 0 && len(d.operands) == 0:
		return d.status
	case strings.ContainsAny(d.letters, "fF"):
		return s.declareFunctions(d)
	case len(d.operands) == 0:
		var list strings.Builder
		for _, name := range slices.Sorted(maps.Keys(s.vars)) {
			if v := s.vars[name]; v.attrs&d.on == d.on && (d.builtin != "local" || v.scope == len(s.scopes)) {
				list.WriteString(v.declaration(name) + "\n")
			}
		}
		return s.print(d.builtin, list.String())
	}
	for _, a := range d.operands {
		if !strings.Contains(d.letters, "p") {
			d.status = max(d.status, s.declareOne(d, a, isLocal))
		} else if v := s.variable(a.name); v != nil {
			s.print(d.builtin, v.declaration(a.name)+"\n")
		} else {
			d.status = s.errorf("%s: %s: not found", d.builtin, a.name)
		}
	}
	return d.status
}

func (s *shell) declareOne(d *declaration, a assignment, isLocal bool) int {
	if d.on&nameRef != 0 && a.text == a.name && isLocal { // the caller's variable has that name already
		return 0
	}
	if !isLocal && (d.on|d.off)&nameRef == 0 {
		a.ref = s.resolve(a.ref)
	}
	if s.vars[a.name].is(readOnly) && (a.hasValue || isLocal || d.off&readOnly != 0) {
		if d.builtin == "export" || d.builtin == "readonly" {
			return s.errorf("%s: readonly variable", a.name)
		}
		return s.errorf("%s: %s: readonly variable", d.builtin, a.name)
	}
	if isLocal {
		s.makeLocal(a.name)
	}
	v, kind := s.own(a.name), d.on&(indexed|associative)
	if v.is(indexed) && kind == associative {
		return s.errorf("%s: %s: cannot convert indexed to associative array", d.builtin, a.name)
	} else if kind != 0 {
		v.become(kind)
	}
	v.attrs = v.attrs&^(d.off&^(indexed|associative)) | d.on&^(indexed|associative|readOnly)
	switch _, isName := parseRef(a.text); {
	case !a.hasValue:
	case d.on&nameRef != 0 && !isName:
		v.attrs &^= nameRef
		return s.errorf("%s: `%s': invalid variable name for name reference", d.builtin, a.text)
	case d.on&nameRef != 0:
		v.put(key{}, a.text)
	case !s.assign(a):
		return 1
	}
	s.own(a.name).attrs |= d.on & readOnly
	return 0
}

func (s *shell) declareFunctions(d *declaration) (status int) {
	names := mapped(d.operands, func(a assignment) string { return a.name })
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(s.funcs))
	}
	var list strings.Builder
	for _, name := range names {
		switch f := s.funcs[name]; {
		case f == nil && d.builtin == "export":
			status = s.errorf("export: %s: not a function", name)
		case f == nil:
			status = 1
		case (d.on|d.off)&exported != 0 && len(d.operands) > 0:
			s.funcs = with(s.funcs, name, &function{name, f.body, f.source, d.on&exported != 0})
		case d.builtin == "readonly":
			status = s.errorf("readonly: -f is not supported")
		case strings.Contains(d.letters, "f"):
			list.WriteString(f.String())
		case len(d.operands) > 0:
			list.WriteString(name + "\n")
		default:
			list.WriteString("declare -f " + name + "\n")
		}
	}
	return max(status, s.print(d.builtin, list.String()))
}

func (f *function) String() string { return f.name + " () \n" + show(f.body) + "\n" }

func (v *variable) letters() (letters string) {
	for i, letter := range attributeLetters {
		if v.is(indexed << i) {
			letters += string(letter)
		}
	}
	return letters
}

// declaration returns a command that would make v again.
func (v *variable) declaration(name string) string {
	start := fmt.Sprintf("declare -%s %s", v.letters(), name)
	if v.letters() == "" {
		start = "declare -- " + name
	}
	if !v.is(isSet) {
		return start
	}
	return start + "=" + v.source()
}

func (v *variable) source() string {
	if !v.is(indexed | associative) {
		return doubleQuoted(v.text)
	}
	pairs, values := v.keys(), v.values()
	for i, name := range pairs {
		if quoteIfNeeded(name) != name {
			name = doubleQuoted(name)
		}
		pairs[i] = "[" + name + "]=" + doubleQuoted(values[i])
	}
	if v.is(associative) && len(pairs) > 0 {
		pairs = append(pairs, "")
	}
	return "(" + strings.Join(pairs, " ") + ")"
}
