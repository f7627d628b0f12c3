// Package cli is cairn's command line: its verbs, and the store process that lets any number of them share
// a store. docs/cli.md describes it. The cairn command is [Main].
//
// A program that holds a store can answer those verbs itself, so that an operator can look into it:
//
//	h, err := host.Open(dir, &host.Options{Doors: []host.Door{cli.Answer}})
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/cairn/cairn/host/internal/daemon"
)

// This file alone touches the process: its arguments, environment, streams and signals.

// Main is the cairn command, and returns its exit status. It takes over the process's streams and signals,
// and starts the executable again to be the store process, so it must be all that main does.
func Main() int {
	dir, err := os.Getwd()
	if err != nil {
		dir = "." // it is gone; absolute paths still work
	}
	if budget, _ := sizeFromEnv(os.Getenv, envMemory, minMemory); budget > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget / 2) // the rest is for the program's own pages, a client and a worker
	}
	signals := watchSignals()
	inv := &invocation{
		ctx:  signals.ctx,
		args: os.Args[1:], dir: dir, env: os.Environ(), umask: umask(),
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
		stdinIsTerminal: isTerminal(os.Stdin), stdoutIsTerminal: isTerminal(os.Stdout), stderrIsTerminal: isTerminal(os.Stderr),
		stdoutIsFile: isFile(os.Stdout), stdinIsNull: isNull(os.Stdin),
	}
	if !inv.stdinIsTerminal && !isFile(os.Stdin) {
		inv.stdin = pipedInput{signals}
	}
	status := execute(inv)
	if status == statusSignal+int(syscall.SIGINT) && signals.interrupted.Load() && (inv.stdinIsTerminal || inv.stdoutIsTerminal || inv.stderrIsTerminal) {
		// A shell goes on with its script after Ctrl-C unless its child dies of it.
		if signal.Reset(os.Interrupt); raise(os.Interrupt) {
			time.Sleep(time.Second)
		}
	}
	return status
}

func isNull(f *os.File) bool {
	info, err := f.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func isFile(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

func raise(s os.Signal) bool {
	self, err := os.FindProcess(os.Getpid())
	return err == nil && self.Signal(s) == nil
}

// signals has a context that ends at the first signal, with that as its cause. A second one kills.
type signals struct {
	ctx         context.Context
	settled     chan struct{} // receives once for each markerSignal
	diverted    atomic.Pointer[chan os.Signal]
	interrupted atomic.Bool
}

type signalsKey struct{}

func watchSignals() *signals {
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, and the store is closed
	ctx, cancel := context.WithCancelCause(context.Background())
	s, arrived := &signals{settled: make(chan struct{}, 1)}, make(chan os.Signal, 8)
	s.ctx = context.WithValue(ctx, signalsKey{}, s)
	signal.Notify(arrived, markerSignal)
	for _, ending := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(ending) { // as under nohup
			signal.Notify(arrived, ending)
		}
	}
	go func() {
		for got := range arrived {
			if got == os.Interrupt {
				s.interrupted.Store(true)
			}
			switch diverted := s.diverted.Load(); {
			case got == markerSignal:
				offer(s.settled, struct{}{})
			case diverted != nil:
				offer(*diverted, got)
			default:
				cancel(daemon.Signal(got.(syscall.Signal)))
				time.Sleep(200 * time.Millisecond) // timeout sends each signal twice
				signal.Stop(arrived)
				return
			}
		}
	}()
	return s
}

func offer[T any](to chan<- T, v T) {
	select {
	case to <- v:
	default:
	}
}

// divertSignals returns the signals that would end the process's command, which until restore do not.
func divertSignals(ctx context.Context) (_ <-chan os.Signal, restore func()) {
	s, ok := ctx.Value(signalsKey{}).(*signals)
	if !ok {
		return nil, func() {}
	}
	diverted := make(chan os.Signal, 8)
	s.diverted.Store(&diverted)
	signal.Notify(diverted, syscall.SIGQUIT)
	return diverted, func() {
		signal.Stop(diverted)
		s.diverted.Store(nil)
	}
}

// settle waits for any signal that is on its way, by sending another after it.
func (s *signals) settle() {
	time.Sleep(2 * time.Millisecond) // another thread may have taken one, and not yet passed it on
	select {
	case <-s.settled:
	default:
	}
	if s.ctx.Err() == nil && raise(markerSignal) {
		select {
		case <-s.settled:
		case <-s.ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// pipedInput is standard input. Ctrl-C also ends the program that feeds it, whose last byte must not then
// pass for the end of the data.
type pipedInput struct{ *signals }

func (in pipedInput) Read(p []byte) (int, error) {
	n, err := os.Stdin.Read(p)
	if errors.Is(err, io.EOF) {
		in.settle()
		err = cmp.Or(context.Cause(in.ctx), err)
	}
	return n, err
}

// unwatched returns standard input as a child process can have it.
func unwatched(stdin io.Reader) io.Reader {
	if _, ok := stdin.(pipedInput); ok {
		return os.Stdin
	}
	return stdin
}
