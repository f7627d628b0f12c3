package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A meaning is what a command's name stands for, in the words of "type -t", "command -v" and "type".
type meaning struct{ kind, short, long string }

// meanings are in the order of precedence.
func (s *shell) meanings(name string) (all []meaning) {
	if text, ok := s.aliases[name]; ok && s.has(expandAliases) {
		all = append(all, meaning{"alias", "alias " + name + "=" + singleQuoted(text), "aliased to `" + text + "'"})
	}
	if syntax.IsKeyword(name) || name == "elif" {
		all = append(all, meaning{"keyword", name, "a shell keyword"})
	}
	if f := s.funcs[name]; f != nil {
		text := f.String()
		all = append(all, meaning{"function", name, "a function\n" + text[:len(text)-1]})
	}
	if builtins()[name] != nil {
		all = append(all, meaning{"builtin", name, "a shell builtin"})
	}
	if path := s.findRunnable(s.spec(), s.text("PATH"), name); path != "" {
		all = append(all, meaning{"file", path, path})
	}
	return all
}

func (s *shell) builtinType(builtin string, args []string) (status int) {
	flags, args, ok := s.flags(builtin, "atpP", args)
	if !ok {
		return 2
	}
	for _, name := range args {
		all := s.meanings(name)
		for flags.has('P') && len(all) > 0 && all[0].kind != "file" {
			all = all[1:]
		}
		if len(all) == 0 {
			if status = 1; len(flags) == 0 || flags.has('a') {
				s.errorf("%s: %s: not found", builtin, name)
			}
		} else if !flags.has('a') {
			all = all[:1]
		}
		for _, m := range all {
			switch {
			case flags.has('t'):
				s.print(builtin, m.kind+"\n")
			case !flags.has('p') && !flags.has('P'):
				s.print(builtin, name+" is "+m.long+"\n")
			case m.kind == "file":
				s.print(builtin, m.short+"\n")
			}
		}
	}
	return status
}

func (s *shell) builtinCommand(builtin string, args []string) int {
	flags, args, ok := s.flags(builtin, "pvV", args)
	switch {
	case !ok:
		return 2
	case len(args) == 0:
		return 0
	case flags.has('V'):
		return s.builtinType(builtin, args)
	case !flags.has('v'):
		s.enter()
		defer s.leave()
		return s.dispatch(args)
	}
	status := 1
	for _, name := range args {
		if all := s.meanings(name); len(all) > 0 {
			status = s.print(builtin, all[0].short+"\n")
		}
	}
	return status
}

func (s *shell) builtinBuiltin(_ string, args []string) int {
	if len(args) == 0 {
		return 0
	} else if builtins()[args[0]] == nil {
		return s.errorf("builtin: %s: not a shell builtin", args[0])
	}
	s.enter()
	defer s.leave()
	return s.dispatch(args)
}

// builtinHash remembers nothing, but tells whether commands exist.
func (s *shell) builtinHash(builtin string, args []string) (status int) {
	_, args, ok := s.flags(builtin, "r", args)
	if !ok {
		return 2
	}
	for _, name := range args {
		if len(s.meanings(name)) == 0 {
			status = s.errorf("hash: %s: not found", name)
		}
	}
	return status
}

// builtinCompgen has what scripts use it for: the matches of a glob, and the names of commands and variables.
func (s *shell) builtinCompgen(builtin string, args []string) int {
	flags, args, ok := s.flags(builtin, "cvG:", args)
	if !ok {
		return 2
	}
	var names []string
	if flags.has('c') {
		names = slices.Concat(s.toolNames(), []string{"bash", "sh"}, slices.Collect(maps.Keys(builtInCommands())),
			slices.Collect(maps.Keys(builtins())), slices.Collect(maps.Keys(s.funcs)))
	}
	if flags.has('v') {
		names = slices.AppendSeq(names, maps.Keys(s.vars))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return len(args) > 0 && !strings.HasPrefix(name, args[0]) })
	if flags.has('G') {
		names = append(names, s.matches(flags['G'])...)
	}
	if slices.Sort(names); len(names) == 0 {
		return 1
	}
	return s.print(builtin, strings.Join(slices.Compact(names), "\n")+"\n")
}
