// Command cairn gives each task a private workspace, runs WASI tools in it, and takes it back in time.
// See docs/cli.md, or run "cairn help".
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// This file alone touches the process: its arguments, environment, streams and signals.

func main() {
	dir, err := os.Getwd()
	if err != nil {
		dir = "." // it is gone; absolute paths still work
	}
	os.Exit(execute(&invocation{
		ctx:  signalContext(),
		args: os.Args[1:], dir: dir, env: os.Environ(),
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
		stdinIsTerminal: isTerminal(os.Stdin), stdoutIsTerminal: isTerminal(os.Stdout), stderrIsTerminal: isTerminal(os.Stderr),
		stdoutIsFile: isFile(os.Stdout),
	}))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func isFile(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// signalContext ends at the first signal, with a signalled as its cause. A second one kills.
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
		cancel(signalled(s.(syscall.Signal)))
	}()
	return ctx
}
