// Package proc is what a built-in command has in place of a process: arguments, streams and the workspace's files.
//
// A command ends by returning, or from within any call that says so, as a process would by exit or a signal. Those calls
// panic, so deferred functions run, and only the command's own goroutine may make them.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // a worker cannot read the system's

	"github.com/cairn/cairn/wasi/internal/shell/parent"
)

// Command is the main function of one.
type Command func(*Proc)

// Statuses that are not a command's own.
const (
	StatusCannotRun  = 126
	StatusNotFound   = 127
	StatusBrokenPipe = 128 + 13
	StatusKilled     = 128 + 15
)

// Spec is all that a command starts from.
type Spec struct {
	Ctx   context.Context // it is killed when this ends
	Name  string
	Args  []string // after Name
	Env   []string // "KEY=value"
	Dir   string
	Umask fs.FileMode
	Files Table // borrowed
	Depth int   // commands and functions that it runs within
}

// System is the shell, as commands see it.
type System interface {
	Client() *parent.Client
	// Exec runs a built-in command, a tool, a module or a script, and returns its status.
	Exec(Spec) int
	// Find returns the path of what Exec would run for a name, or "".
	Find(spec Spec, name string) string
}

// Proc is a running command.
type Proc struct {
	Spec
	System System
	Stdin  *File
	Stdout *Writer
	// Status is what it will exit with.
	Status int
	// Trouble is the status of an error. It starts as 1.
	Trouble int

	open   map[*File]struct{}
	lister parent.Lister
}

// exit unwinds a command.
type exit struct{}

// Run runs a command, closes what it left open, and returns its status.
func Run(system System, spec Spec, main Command) int {
	p := &Proc{Spec: spec, System: system, Trouble: 1}
	p.Stdin = &File{p: p, stream: spec.Files.Get(0)}
	p.Stdout = &Writer{file: &File{p: p, stream: spec.Files.Get(1)}}
	p.catch(main)
	p.catch(func(*Proc) { p.Stdout.Flush() })
	p.Stdout.release()
	for f := range p.open {
		f.Close()
	}
	return p.Status & 0xff
}

func (p *Proc) catch(fn Command) {
	defer func() {
		if r := recover(); r != nil && r != (exit{}) {
			p.Status = 128 + 6
			p.Files.Say(p.Ctx, fmt.Sprintf("%s: internal error: %v\n", p.Name, r))
		}
	}()
	fn(p)
}

// Exit ends the command.
func (p *Proc) Exit(status int) {
	p.Status = status
	panic(exit{})
}

// Check ends the command if it has been killed. Reading, writing and calls on files do so too; a loop that may
// go on without any must call it.
func (p *Proc) Check() {
	if p.Ctx.Err() != nil {
		p.Exit(StatusKilled)
	}
}

// Sleep waits, unless the command is killed.
func (p *Proc) Sleep(d time.Duration) {
	p.Stdout.Flush()
	select {
	case <-time.After(d):
	case <-p.Ctx.Done():
		p.Check()
	}
}

// Stderr writes text as it is to standard error, after all that is waiting for standard output.
func (p *Proc) Stderr(text string) {
	p.Stdout.Flush()
	p.Files.Say(p.Ctx, text)
}

// Warnf writes a line to standard error, after the command's name. An error among args is worded as by [Reason].
func (p *Proc) Warnf(format string, args ...any) {
	p.Check()
	p.Stderr(p.Name + ": " + Sprintf(format, args...) + "\n")
}

// Errorf is Warnf, and makes Trouble the status.
func (p *Proc) Errorf(format string, args ...any) {
	p.Warnf(format, args...)
	p.Status = p.Trouble
}

// Fatalf is Errorf, and ends the command.
func (p *Proc) Fatalf(format string, args ...any) {
	p.Warnf(format, args...)
	p.Exit(p.Trouble)
}

// Sprintf is fmt's, with errors worded as by [Reason].
func Sprintf(format string, args ...any) string {
	worded := slices.Clone(args)
	for i, arg := range worded {
		if err, ok := arg.(error); ok {
			worded[i] = Reason(err)
		}
	}
	return fmt.Sprintf(format, worded...)
}

// Reason words an errno as the C library does.
func Reason(err error) string {
	if errors.Is(err, syscall.EHOSTUNREACH) { // only a connector gives this
		return "Its source is unavailable; try again later"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		text := errno.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return err.Error()
}

// Getenv returns a variable, or "".
func (s *Spec) Getenv(key string) string {
	for _, v := range slices.Backward(s.Env) {
		if k, value, _ := strings.Cut(v, "="); k == key {
			return value
		}
	}
	return ""
}

// Child returns what another command would inherit, to be changed if need be and given to Exec.
func (p *Proc) Child(argv ...string) Spec {
	p.Stdout.Flush()
	child := p.Spec
	child.Name, child.Args, child.Files, child.Depth = argv[0], argv[1:], slices.Clone(p.Files), p.Depth+1
	return child
}

// Exec runs another command, and returns its status. It may be called on any goroutine.
func (p *Proc) Exec(child Spec) int { return p.System.Exec(child) }
