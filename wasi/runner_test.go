package wasi_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/wasi"
)

func newRunner(t *testing.T, opts wasi.Options) *wasi.Runner {
	r := wasi.NewRunner(&opts)
	t.Cleanup(func() { check(r.Close()) })
	return r
}

func TestModulesThatCannotRun(t *testing.T) {
	for _, c := range []struct {
		code []byte
		want error
		says string
	}{
		{module(nop), nil, "<nil>"},
		{module(unreachable), wasi.ErrTrap, "unreachable"},
		{program{functions: []string{unreachable}, start: true}.assemble(), wasi.ErrTrap, "unreachable"},
		{module(tailCall+unsigned(firstFunction+1), nop), nil, "<nil>"},
		{module(emptyTryTable), nil, "<nil>"},
		{[]byte(header + section(5, "\x04\x01")), wasi.ErrBadModule, "64-bit memory"},
		{[]byte(header + section(1, "\x60\x00\x00") + section(2, sized("env")+sized("g")+"\x03\x7f\x00") + section(3, "\x00") +
			section(7, sized("_start")+"\x00\x00") + section(10, sized("\x00\x0b"))), wasi.ErrBadModule, "does not have, a global"},
		{nil, wasi.ErrBadModule, "not WebAssembly"},
		{[]byte("#!/bin/sh\n"), wasi.ErrBadModule, "not WebAssembly"},
		{[]byte("\x00asm\x0d\x00\x01\x00"), wasi.ErrBadModule, "it is a component"},
		{probe()[:5000], wasi.ErrBadModule, "section"},
		{program{functions: []string{nop}, export: "_initialize"}.assemble(), wasi.ErrBadModule, "it is a reactor"},
		{program{functions: []string{nop}, export: "add"}.assemble(), wasi.ErrBadModule, "no _start"},
		{program{functions: []string{nop}, foreign: "env"}.assemble(), wasi.ErrBadModule, `does not have: "env.proc_exit"`},
		{[]byte(strings.Replace(string(module(nop)), "fd_close", "fd_clone", 1)), wasi.ErrBadModule, `does not have: "wasi_snapshot_preview1.fd_clone"`},
		{[]byte(strings.Replace(string(module(nop)), "fd_read", "fd_tell", 1)), wasi.ErrBadModule, `fd_tell" of another type`},
	} {
		if err := runner.Run(t.Context(), nil, wasi.Job{Module: c.code}); !errors.Is(err, c.want) || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
}

func TestEveryRunHasAFreshInstance(t *testing.T) {
	counts := module(i32(0, 0) + load32 + i32(1) + add32 + store32 + i32(0) + load32 + call(procExit))
	for range 2 {
		if err := runner.Run(t.Context(), nil, wasi.Job{Module: counts}); fmt.Sprint(err) != "exit status 1" {
			t.Error(err)
		}
	}
}

func TestJobsQueue(t *testing.T) {
	r := newRunner(t, wasi.Options{MaxJobs: 1})
	stdin, feed := io.Pipe()
	reader := program{functions: []string{forever(i32(0, 0, 1, 8), call(fdRead), drop)}, data: "\x10\x00\x00\x00\x01"}.assemble()
	ctx, stopFirst := context.WithCancel(t.Context())
	first, third := make(chan error), make(chan error)
	go func() { first <- r.Run(ctx, nil, wasi.Job{Module: reader, Stdin: stdin}) }()
	must(feed.Write([]byte{0})) // so it has the turn
	defer feed.Close()

	quick := wasi.Job{Module: module(nop)}
	impatient := quick
	impatient.QueueTimeout = 20 * time.Millisecond
	if err := r.Run(t.Context(), nil, impatient); !errors.Is(err, wasi.ErrQueueTimeout) {
		t.Errorf("with a deadline: %v", err)
	}
	cancelled, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := r.Run(cancelled, nil, quick); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("cancelled in the queue: %v", err)
	}
	go func() { third <- r.Run(t.Context(), nil, quick) }()
	stopFirst()
	if a, b := <-first, <-third; !errors.Is(a, context.Canceled) || b != nil {
		t.Errorf("the first ended with %v, and the one that waited with %v", a, b)
	}
}

func TestLimitsOfCompiling(t *testing.T) {
	r := newRunner(t, wasi.Options{})
	for want, limits := range map[error]wasi.Limits{
		wasi.ErrCompileTimeout: {CompileTimeout: 30 * time.Millisecond},
		wasi.ErrModuleSize:     {ModuleSize: int64(len(probe()) - 1)},
	} {
		if err := r.Run(t.Context(), nil, wasi.Job{Module: probe(), Limits: limits}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAToolIsReadOnlyWhenNoWorkerHasIt(t *testing.T) {
	code, reads := module(nop), 0
	r := newRunner(t, wasi.Options{FindTool: func(name string) (wasi.Tool, error) {
		return wasi.Tool{Sum: sha256.Sum256(append(code, name[len("tool"):]...)), Size: int64(len(code)), Read: func() ([]byte, error) {
			reads++
			return code, nil
		}}, nil
	}})
	check(errors.Join(r.Run(t.Context(), nil, wasi.Job{Tool: "tool"}), r.Run(t.Context(), nil, wasi.Job{Tool: "tool"})))
	if reads != 1 {
		t.Errorf("it was read %d times", reads)
	}
	if err := r.Run(t.Context(), nil, wasi.Job{Tool: "tool with the wrong sum"}); !errors.Is(err, wasi.ErrBadModule) {
		t.Error(err)
	}
}

func TestTheCacheOnDisk(t *testing.T) {
	dir := t.TempDir()
	r := newRunner(t, wasi.Options{CacheDir: dir, CacheSize: 1 << 20, IdleWorkers: -1}) // room for two of each kind
	cached := func(shelf string, job wasi.Job) []string {
		check(r.Run(t.Context(), nil, job))
		return must(filepath.Glob(filepath.Join(dir, shelf, "*/*/*")))
	}
	tool := wasi.Job{Tool: "kept", Module: module(nop)}
	file := cached("others", wasi.Job{Module: tool.Module})[0]
	compiled := must(os.Stat(file))
	file = cached("tools", tool)[0]
	for i := range 5 {
		if others := cached("others", wasi.Job{Module: module(i32(int32(i)) + drop)}); len(others) != min(i+1, 2) {
			t.Errorf("it holds %v", others)
		}
	}
	if !os.SameFile(compiled, must(os.Stat(cached("tools", tool)[0]))) {
		t.Error("the tool was compiled again")
	}

	whole := must(os.ReadFile(file))
	for what, harm := range map[string]func() error{
		"a bit that wazero does not check": func() error {
			damaged := []byte(string(whole))
			damaged[7+int(whole[6])+4+3] ^= 0x40 // in the offset of the first function
			return os.WriteFile(file, damaged, 0o600)
		},
		"another wazero":    func() error { return os.Rename(filepath.Dir(file), filepath.Dir(file)+"-old") },
		"another processor": func() error { return os.Rename(file, file+"0") },
		"its removal":       func() error { return os.RemoveAll(dir) },
	} {
		check(harm())
		if files := cached("tools", tool); len(files) != 1 || string(must(os.ReadFile(files[0]))) != string(whole) {
			t.Errorf("after %s it holds %v", what, files)
		}
	}
	check(errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600)))
	if err := r.Run(t.Context(), nil, tool); err != nil {
		t.Errorf("with a cache that cannot be written: %v", err)
	}
}

func TestManyModulesAtOnce(t *testing.T) {
	for _, inProcess := range []bool{false, true} {
		r := wasi.NewRunner(&wasi.Options{CacheDir: t.TempDir(), InProcess: inProcess})
		var wg sync.WaitGroup
		for i := range int32(36) {
			wg.Go(func() {
				err := r.Run(t.Context(), nil, wasi.Job{Module: module(i32(1+i%12) + call(procExit))})
				if fmt.Sprint(err) != fmt.Sprint("exit status ", 1+i%12) {
					t.Errorf("job %d: %v", i, err)
				}
			})
		}
		wg.Wait()
		if check(r.Close()); r.Run(t.Context(), nil, wasi.Job{Module: module(nop)}) == nil {
			t.Error("a closed runner ran a job")
		}
	}
}

func TestOtherWorkWaitsForATurnAsAJobDoes(t *testing.T) {
	r := newRunner(t, wasi.Options{MaxJobs: 1})
	defer must(r.Admit(t.Context(), 0))()
	if _, err := r.Admit(t.Context(), 1); !errors.Is(err, wasi.ErrQueueTimeout) {
		t.Errorf("with a timeout: %v", err)
	}
	check(r.Close())
	for _, timeout := range []time.Duration{0, -1} {
		if _, err := r.Admit(t.Context(), timeout); !errors.Is(err, wasi.ErrClosed) {
			t.Errorf("with the timeout %d: %v", timeout, err)
		}
	}
}
