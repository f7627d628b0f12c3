// Package cli is cairn's command line: its verbs, and the store process that lets any number of them share
// a store. docs/cli.md describes it.
//
// A program that holds a store can answer those verbs itself, so that an operator can look into it:
//
//	h, err := host.Open(dir, &host.Options{Door: cli.Answer})
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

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
	return execute(&invocation{
		ctx:  signalContext(),
		args: os.Args[1:], dir: dir, env: os.Environ(), umask: umask(),
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
		stdinIsTerminal: isTerminal(os.Stdin), stdoutIsTerminal: isTerminal(os.Stdout), stderrIsTerminal: isTerminal(os.Stderr),
		stdoutIsFile: isFile(os.Stdout),
	})
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func isFile(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// signalContext ends at the first signal, with that as its cause. A second one kills.
func signalContext() context.Context {
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, and the store is closed
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		s := <-signals
		signal.Stop(signals)
		cancel(daemon.Signal(s.(syscall.Signal)))
	}()
	return ctx
}
