package shell

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// A shell is what a bash process would hold. One goroutine uses it at a time.
type shell struct {
	*session
	ctx   context.Context
	files proc.Table   // held
	input *proc.Stream // the standard input that it started with
	dir   string       // as the script named it, symlinks and all
	umask fs.FileMode
	depth int

	name    string // $0
	params  []string
	options option
	vars    map[string]*variable
	scopes  [][]string // the names that each has of its own
	owner   *owner
	// These are shared with subshells, so a change replaces the whole.
	funcs   map[string]*function
	aliases map[string]string
	traps   map[string]string
	dirs    []string
	calls   []frame

	source     source
	line       int
	command    *syntax.Stmt
	status     int
	pipeStatus []int
	lastWord   string
	substs     int // counts command substitutions, whose status an assignment takes
	substDepth int

	leaving    leaving
	loops      int
	tested     int // above 0 where a failure is looked at, and so is no reason to exit
	inTrap     bool
	beforeTrap int  // the status, which exit takes within one
	keepFiles  bool // exec has made the redirections last
	temporary  []substitution

	jobs          []*job
	killAll       context.CancelCauseFunc // ends the shell that $$ names, and its subshells
	pid, ownPID   int
	lastJob       int
	subshells     int
	started       time.Time
	random        *rand.Rand // nil unless RANDOM was set
	getoptsOffset int
	lastRegexp    lastRegexp
}

// A frame is a function or a sourced file that is running.
type frame struct {
	function, file string
	calledAt       int
	isFunction     bool
}

// leaving is a break, continue or return on its way out.
type leaving struct {
	loops      int // still to leave
	continuing bool
	returning  bool
}

func (s *shell) isLeaving() bool { return s.leaving.loops > 0 || s.leaving.returning }

// These are panics.
type (
	exiting  int      // ends the shell, with a status
	aborting struct{} // drops the rest of the line, as bash does after a bad expansion
)

// fork returns a subshell, which must be given to [shell.live].
func (s *shell) fork() *shell {
	s.check()
	child := *s
	child.enter()
	child.files, child.vars, child.temporary = s.files.Hold(), maps.Clone(s.vars), nil
	s.owner, child.owner = new(owner), new(owner)
	child.scopes = make([][]string, len(s.scopes))
	for i, names := range s.scopes {
		child.scopes[i] = slices.Clip(names)
	}
	child.calls, child.jobs, child.random, child.lastRegexp = slices.Clone(s.calls), slices.Clone(s.jobs), nil, lastRegexp{}
	child.traps, child.loops, child.options = nil, 0, s.options&^interactive
	if action, ok := s.traps["ERR"]; ok && s.has(errTrace) {
		child.traps = map[string]string{"ERR": action}
	}
	child.ownPID, child.subshells = int(s.lastPID.Add(1)), s.subshells+1
	return &child
}

// live runs fn as the whole life of a shell, and returns its status.
func (s *shell) live(fn func()) int {
	defer func() { s.files.Release() }()
	s.catch(fn)
	s.finish()
	return s.status & 0xff
}

func (s *shell) catch(fn func()) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case exiting:
			s.status = int(r)
		case aborting:
			s.status = 1
		default:
			s.crashed(r)
		}
	}()
	fn()
}

// check ends a shell that has been killed.
func (s *shell) check() {
	if s.ctx.Err() != nil {
		panic(exiting(killedStatus(s.ctx)))
	}
}

// exceed ends the whole job.
func (s *shell) exceed(l limit) {
	s.stop(l)
	panic(exiting(proc.StatusKilled))
}

// enter goes one deeper, until leave.
func (s *shell) enter() {
	if s.depth++; s.depth > maxDepth {
		s.exceed(tooDeep)
	}
}

func (s *shell) leave() { s.depth-- }

// spec returns what a command would start from, but for its environment.
func (s *shell) spec() proc.Spec {
	return proc.Spec{Ctx: s.ctx, Dir: s.dir, Umask: s.umask, Files: s.files, Depth: s.depth + 1}
}

// proc returns a way to the calls on paths.
func (s *shell) proc() *proc.Proc {
	spec := s.spec()
	spec.Ctx = context.WithoutCancel(s.ctx) // only a command can be ended from within one
	return &proc.Proc{Spec: spec, System: s.session}
}

// where starts a message.
func (s *shell) where() string {
	if s.has(interactive) {
		return s.name + ": "
	}
	return fmt.Sprintf("%s: line %d: ", s.source.name, s.line)
}

func (s *shell) say(text string) { s.files.Say(s.ctx, text) }

// errorf reports a failure, and returns the usual status of one.
func (s *shell) errorf(format string, args ...any) int {
	s.check()
	s.say(s.where() + proc.Sprintf(format, args...) + "\n")
	return 1
}

func (s *shell) abortf(format string, args ...any) {
	s.errorf(format, args...)
	panic(aborting{})
}

// fatalf is for the errors that end a script.
func (s *shell) fatalf(format string, args ...any) {
	switch s.errorf(format, args...); {
	case s.has(interactive):
		panic(aborting{})
	case s.has(fromArgument) && s.subshells == 0 && !s.has(errExit):
		panic(exiting(proc.StatusNotFound)) // as bash -c does
	}
	panic(exiting(1))
}

// run runs a command that is part of the shell, so that a closed pipe ends them both.
func (s *shell) run(name string, args []string, main proc.Command) int {
	spec := s.spec()
	spec.Name, spec.Args = s.where()+name, args
	if zone, ok := s.lookup("TZ"); ok {
		spec.Env = []string{"TZ=" + zone}
	}
	status := proc.Run(s.session, spec, main)
	if status == proc.StatusBrokenPipe {
		panic(exiting(status))
	}
	return status
}

// print writes a builtin's output, and returns its status.
func (s *shell) print(builtin, text string) int {
	return s.run(builtin, nil, func(p *proc.Proc) { p.Stdout.Print(text) })
}
