package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type function struct {
	name       string
	body       *syntax.Stmt
	source     source
	isExported bool
}

func (s *shell) define(f *function) {
	if old := s.funcs[f.name]; old != nil && old.isExported {
		f.isExported = true
	}
	s.funcs = with(s.funcs, f.name, f)
}

// simple runs assignments, words and redirections. Call is nil if there are only the last.
func (s *shell) simple(call *syntax.CallExpr, redirs []*syntax.Redirect) int {
	if call == nil {
		call = &syntax.CallExpr{}
	}
	substs, status := s.substs, 0
	args, isAlias := s.aliased(call.Args)
	if !isAlias {
		args = s.fields(call.Args...)
	}
	var prefixes []assignment
	if len(args) > 0 {
		prefixes = s.prefixes(call.Assigns)
	} else {
		for _, node := range call.Assigns {
			a := s.assignment(node)
			if s.traceAssignment(a); !s.assign(a) {
				panic(aborting{})
			}
		}
	}
	if len(args) > 0 && !isAlias {
		s.traceFields(args)
	} else if s.substs != substs {
		status = s.status
	}
	if len(redirs) > 0 {
		var saved []savedFile
		defer s.restore(&saved)
		if !s.redirect(redirs, &saved) {
			return 1
		}
	}
	if len(prefixes) > 0 { // only now, since the redirections must not see them
		s.pushScope()
		defer s.popScope()
		for _, a := range prefixes {
			s.assignForCommand(a)
		}
	}
	switch {
	case isAlias:
		return s.runAlias(args[0], args[1:])
	case len(args) == 0:
		return status
	case s.funcs[args[0]] != nil:
		status = s.call(s.funcs[args[0]], args[1:])
	default:
		status = s.dispatch(args)
	}
	s.lastWord, s.keepFiles = args[len(args)-1], s.keepFiles && len(redirs) > 0
	return status
}

// prefixes expands the assignments before a command, each of which sees those before it.
func (s *shell) prefixes(nodes []*syntax.Assign) (all []assignment) {
	if len(nodes) == 0 {
		return nil
	}
	s.pushScope()
	defer s.popScope()
	for _, node := range nodes {
		a := s.assignment(node)
		if s.traceAssignment(a); !s.isReadOnly(s.resolve(a.ref).name) {
			s.assignForCommand(a)
			all = append(all, a)
		}
	}
	return all
}

// dispatch runs anything but a function.
func (s *shell) dispatch(args []string) int {
	if builtin := builtins()[args[0]]; builtin != nil {
		return builtin(s, args[0], args[1:])
	}
	return s.external(args)
}

func (s *shell) external(args []string) int {
	spec := s.spec()
	spec.Name, spec.Args, spec.Env = args[0], args[1:], s.environment()
	status := s.exec(spec, s.text("PATH"), s.where())
	s.check()
	return status
}

func (s *shell) call(f *function, args []string) int {
	defer func(params []string, from source, line, loops int) {
		s.params, s.source, s.line, s.loops = params, from, line, loops
		s.calls, s.leaving = s.calls[:len(s.calls)-1], leaving{}
		s.popScope()
		s.leave()
	}(s.params, s.source, s.line, s.loops)
	s.pushScope()
	s.params, s.source, s.loops, s.calls = args, f.source, 0, append(s.calls, frame{f.name, f.source.name, s.line, true})
	s.enter()
	if action, ok := s.traps["ERR"]; ok && !s.has(errTrace) {
		defer s.suspendTrap("ERR", action)()
	}
	if action, ok := s.traps["RETURN"]; ok {
		defer s.suspendTrap("RETURN", action)()
	}
	s.stmt(f.body)
	if action := s.traps["RETURN"]; action != "" {
		s.leaving = leaving{}
		s.runTrap(action)
	}
	return s.status
}

func (s *shell) inFunction() bool {
	return slices.ContainsFunc(s.calls, func(f frame) bool { return f.isFunction })
}

// aliased returns the words as they were typed, if the first is an alias.
func (s *shell) aliased(words []*syntax.Word) (typed []string, ok bool) {
	if len(words) == 0 || !s.has(expandAliases) {
		return nil, false
	}
	if _, ok = s.aliases[words[0].Lit()]; !ok {
		return nil, false
	}
	return showWords(words), true
}

func (s *shell) runAlias(name string, typed []string) int {
	text := s.aliases[name]
	s.aliases = without(s.aliases, name) // so that it can name what it stands for
	defer func() { s.aliases = with(s.aliases, name, text) }()
	s.eval(text + " " + strings.Join(typed, " "))
	return s.status
}
