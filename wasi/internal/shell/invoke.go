package shell

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// newShell returns one as a new process would have it. It must be given to [shell.live].
func (ss *session) newShell(spec proc.Spec) *shell {
	s := &shell{
		session: ss, ctx: spec.Ctx, files: spec.Files.Hold(), input: spec.Files.Get(0), dir: spec.Dir, umask: spec.Umask, depth: spec.Depth,
		name: spec.Name, source: source{name: spec.Name}, options: braceExpand | hashAll | replaceAmpersand,
		vars: map[string]*variable{}, owner: new(owner), started: time.Now(), pid: int(ss.lastPID.Add(1)),
	}
	s.ownPID = s.pid
	define := func(name, text string, attrs attribute) {
		s.vars[name] = &variable{text: text, attrs: isSet | attrs, owner: s.owner}
	}
	define("PATH", defaultPath, 0)
	define("HOSTNAME", proc.HostName, 0)
	define("SHELL", "/bin/bash", 0)
	define("PS4", "+ ", 0)
	for _, v := range spec.Env {
		name, text, _ := strings.Cut(v, "=")
		if function, ok := importedFunction(name, text); ok {
			s.define(function)
		} else {
			define(name, text, exported)
		}
	}
	level, _ := strconv.Atoi(spec.Getenv("SHLVL"))
	define("SHLVL", strconv.Itoa(level+1), exported)
	define("PWD", s.dir, exported)
	define("IFS", " \t\n", 0)
	define("OPTIND", "1", 0)
	define("BASH", "/bin/bash", 0)
	define("BASH_VERSION", "5.2.0(1)-cairn", 0) // scripts ask in order to learn which syntax they can use,
	define("OSTYPE", "linux-gnu", 0)            // and which flags
	define("UID", strconv.Itoa(proc.UserID), readOnly)
	define("EUID", strconv.Itoa(proc.UserID), readOnly)
	define("PPID", "1", readOnly)
	s.vars["BASH_VERSINFO"] = listOf("5", "2", "0", "1", "cairn")
	return s
}

// invoke is bash's main function.
func (ss *session) invoke(spec proc.Spec) int {
	s := ss.newShell(spec)
	s.ctx, s.killAll = context.WithCancelCause(s.ctx)
	defer func() {
		if s.has(interactive) && slices.ContainsFunc(s.jobs, func(j *job) bool { return !j.isDone() }) {
			complain(spec, 0, "%s: waiting for the jobs in the background; Ctrl-C ends them\n", s.name)
		}
	}()
	return s.live(func() {
		args, letters := s.takeFlags(spec.Args)
		switch {
		case strings.Contains(letters, "c"):
			if len(args) == 0 {
				s.say(s.name + ": -c: option requires an argument\n")
				panic(exiting(2))
			}
			if s.options |= fromArgument; len(args) > 1 {
				s.name, s.params = args[1], args[2:]
			}
			s.runText(source{name: s.name}, args[0])
		case len(args) > 0 && !strings.Contains(letters, "s"):
			s.runFile(args[0], args[1:])
		default:
			if s.params = args; strings.Contains(letters, "i") || s.input != nil && s.input.IsTerminal {
				s.options |= interactive | expandAliases
			}
			s.runInput()
		}
	})
}

// takeFlags sets options, and returns the operands and which of -c, -i and -s were given.
func (s *shell) takeFlags(args []string) (rest []string, letters string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "--") && args[0] != "--" {
		switch args[0] {
		case "--norc", "--noprofile", "--login": // there are no such files
		case "--version", "--help":
			version, _ := s.lookup("BASH_VERSION")
			panic(exiting(s.print("bash", "cairn's shell, which follows bash "+version+". Type help for its commands.\n")))
		default:
			s.say(s.name + ": " + args[0] + ": invalid option\n")
			panic(exiting(2))
		}
		args = args[1:]
	}
	rest, _, err := s.setOptions(args, func(letter rune) bool {
		isOwn := strings.ContainsRune("cisl", letter)
		if isOwn {
			letters += string(letter)
		}
		return isOwn
	})
	if err != nil {
		s.say(s.name + ": " + err.Error() + "\n")
		panic(exiting(2))
	}
	return rest, letters
}

func (s *shell) runFile(name string, args []string) {
	text, err := s.readFile(name)
	switch {
	case errors.Is(err, syscall.ENOENT):
		s.say(proc.Sprintf("%s: %s: %v\n", s.name, name, err))
		panic(exiting(proc.StatusNotFound))
	case err == nil && isBinary(text):
		err = errors.New("cannot execute binary file")
		fallthrough
	case err != nil:
		s.say(proc.Sprintf("%s: %s: %v\n", name, name, err))
		panic(exiting(proc.StatusCannotRun))
	}
	s.name, s.params, s.calls = name, args, []frame{{"main", name, 0, false}}
	s.runText(source{name: name}, text)
}

func isBinary(text string) bool {
	line, _, _ := strings.Cut(text[:min(len(text), 80)], "\n")
	return strings.Contains(line, "\x00") && !isUTF16(text)
}

func (s *shell) readFile(name string) (string, error) {
	spec := s.spec()
	f, err := spec.OpenStream(s.client, name, os.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer f.Release()
	return s.readAll(f)
}

// Functions pass to other shells in the environment, under the names that bash gives them.
const functionPrefix, functionSuffix = "BASH_FUNC_", "%%"

func importedFunction(key, text string) (*function, bool) {
	name, ok := strings.CutPrefix(key, functionPrefix)
	if !ok {
		return nil, false
	}
	name = strings.TrimSuffix(name, functionSuffix)
	if stmts, err := parse("f " + text); err == nil && len(stmts) == 1 {
		if decl, ok := stmts[0].Cmd.(*syntax.FuncDecl); ok {
			return &function{name: name, body: decl.Body, source: source{name: "environment"}, isExported: true}, true
		}
	}
	return nil, false
}
