package wasi_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/wasi"
)

const (
	mib        = 1 << 20
	shortLimit = 200 * time.Millisecond
)

// nestedCalls takes 2^60 steps without a loop, which is the only place where wazero looks at a deadline.
func nestedCalls() []byte {
	var functions []string
	for i := range 60 {
		functions = append(functions, strings.Repeat(call(firstFunction+i+1), 2))
	}
	return module(append(functions, nop)...)
}

// These modules use fixed places in memory.
const (
	iovec  = 0 // all of the second page
	name   = 8 // one byte
	result = 16
	clock  = 64 // a subscription that sleeps for ever
)

func withData(body string) []byte {
	data := []byte("\x00\x00\x01\x00\x00\x00\x01\x00f" + strings.Repeat("\x00", 128))
	copy(data[clock+24:], "\xff\xff\xff\xff\xff\xff\xff\x7f")
	return program{functions: []string{body}, data: string(data)}.assemble()
}

var (
	create = i32(3, 0, name, 1, 1) + i64(1<<6, 0) + i32(0, result) + call(pathOpen) + drop
	opened = i32(result) + load32
)

type status int

func (s status) Error() string { return (&wasi.ExitError{Status: int(s)}).Error() }

var hostile = []struct {
	name   string
	code   []byte
	limits wasi.Limits
	want   error
}{
	{"nested calls", nestedCalls(), wasi.Limits{Timeout: shortLimit}, wasi.ErrTimeout},
	{"an endless loop", module(forever()), wasi.Limits{Timeout: shortLimit}, wasi.ErrTimeout},
	{"an endless start section", program{functions: []string{forever()}, start: true}.assemble(), wasi.Limits{Timeout: shortLimit}, wasi.ErrTimeout},
	{"sleep", withData(i32(clock, 256, 1, result) + call(pollOneoff) + drop), wasi.Limits{Timeout: shortLimit}, wasi.ErrTimeout},
	{"a blocked read", withData(i32(0, iovec, 1, result) + call(fdRead) + drop), wasi.Limits{Timeout: shortLimit}, wasi.ErrTimeout},
	{"a blocked write", withData(forever(i32(2, iovec, 1, result), call(fdWrite), drop)), wasi.Limits{Timeout: shortLimit}, wasi.ErrTimeout},
	{"14 bytes with a false count", []byte(header + "\x02\x04" + unsigned(1<<28-1)), wasi.Limits{}, wasi.ErrMemory},
	{"one table.grow", module(nullFunc + i32(1<<27) + tableGrow + drop), wasi.Limits{Memory: mib}, wasi.ErrMemory},
	{"a table.grow past the default", module(nullFunc + i32(1<<28) + tableGrow + drop + forever()), wasi.Limits{}, wasi.ErrMemory},
	{"a table beside full memory", module(i32(3000) + memoryGrow + drop + nullFunc + i32(24<<20) + tableGrow + drop + forever()),
		wasi.Limits{Memory: 200 * mib}, wasi.ErrMemory},
	{"endless table.grow", module(forever(nullFunc, i32(1<<16), tableGrow, drop)), wasi.Limits{Memory: mib}, wasi.ErrMemory},
	{"endless memory.grow", module(forever(when(i32(1)+memoryGrow+i32(-1)+equal32, unreachable))), wasi.Limits{Memory: 8 * mib}, wasi.ErrMemory},
	{"a deep stack in little memory", module(call(firstFunction)), wasi.Limits{Memory: mib}, wasi.ErrMemory},
	{"a deep stack", module(call(firstFunction)), wasi.Limits{}, wasi.ErrTrap},
	{"fd_renumber to 2^24", module(i32(3, 1<<24) + call(fdRenumber) + call(procExit)), wasi.Limits{}, status(8)},
	{"too many iovecs", module(i32(1, 0, 1<<14, result) + call(fdWrite) + call(procExit)), wasi.Limits{}, status(28)},
	{"endless opening", withData(forever(create)), wasi.Limits{}, wasi.ErrOpenFiles},
	{"endless output", withData(forever(i32(1, iovec, 1, result), call(fdWrite), drop)), wasi.Limits{Output: 16 * mib}, wasi.ErrOutput},
	{"endless writing", withData(create + forever(opened, i32(iovec, 1, result+4), call(fdWrite), drop)), wasi.Limits{Written: 4 * mib}, wasi.ErrWritten},
	{"endless creation", withData(forever(create, opened, call(fdClose), drop, i32(3, name, 1), call(pathUnlinkFile), drop)),
		wasi.Limits{Created: 200}, wasi.ErrCreated},
}

// resident returns a figure of /proc/self/status, in bytes.
func resident(field string) int {
	status := must(os.ReadFile("/proc/self/status"))
	return must(strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]))) << 10
}

func TestHostileModulesEndAtTheirLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector's own memory would be measured")
	}
	toBystander, ask := io.Pipe()
	hear, fromBystander := io.Pipe()
	bystander, answers := make(chan error), bufio.NewReader(hear)
	go func() {
		bystander <- runner.Run(t.Context(), newWorkspace(t).Unwrap(),
			wasi.Job{Module: probe(), Args: []string{"shout"}, Stdin: toBystander, Stdout: fromBystander})
	}()
	carriesOn := func() bool {
		must(fmt.Fprintln(ask, "alive"))
		return must(answers.ReadString('\n')) == "ALIVE\n"
	}
	carriesOn()
	w := newWorkspace(t)
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // the peak starts again
	before := resident("VmRSS")

	for _, c := range hostile {
		silent, neverWritten := io.Pipe()
		neverRead, blocked := io.Pipe()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		start := time.Now()
		err := runner.Run(ctx, w.Unwrap(), wasi.Job{Module: c.code, Limits: c.limits, Stdin: silent, Stderr: blocked})
		late := time.Since(start) - c.limits.Timeout
		cancel()
		check(errors.Join(neverWritten.Close(), neverRead.Close()))
		if t.Logf("%s: after %v, %.100v", c.name, late, err); !errors.Is(err, c.want) && fmt.Sprint(err) != c.want.Error() {
			t.Errorf("%s: got %.200v, want %v", c.name, err, c.want)
		}
		if late > time.Second || !carriesOn() {
			t.Errorf("%s ended %v after its limit, or harmed another job", c.name, late)
		}
	}
	if grown := resident("VmHWM") - before; grown > 32*mib {
		t.Errorf("the host grew by %d MiB", grown/mib)
	}
	check(errors.Join(ask.Close(), <-bystander))
}
