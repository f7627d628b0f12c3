package wasi_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi"
	"github.com/cairn/cairn/wasi/wazerofs"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// build runs "go build" or "go test -c" for WASI.
func build(args ...string) []byte {
	dir := must(os.MkdirTemp("", "guest"))
	defer os.RemoveAll(dir)
	last := len(args) - 1
	cmd := exec.Command("go", slices.Concat(args[:last], []string{"-o", dir + "/guest.wasm"}, args[last:])...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	check(cmd.Run())
	return must(os.ReadFile(dir + "/guest.wasm"))
}

var (
	runner = wasi.NewRunner("")
	probe  = sync.OnceValue(func() []byte { return build("build", "./internal/guests/probe") })
)

func newStore(t *testing.T) *store.Store {
	s := must(store.OpenMemory(nil))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func newWorkspace(t *testing.T) *vfs.Workspace {
	return must(vfs.NewWorkspaces(newStore(t)).Create("w", vfs.Tree{}, ""))
}

// run returns all that the probe printed, and then any error.
func run(w *vfs.Workspace, job wasi.Job, args string) string {
	var out bytes.Buffer
	job.Module, job.Args, job.Stdout, job.Stderr = probe(), strings.Fields(args), &out, &out
	if err := runner.Run(context.Background(), w.Unwrap(), job); err != nil {
		out.WriteString(err.Error())
	}
	return strings.TrimSpace(out.String())
}

func TestWhatAGuestGets(t *testing.T) {
	t.Setenv("HOST_SECRET", "x")
	hostFile := must(filepath.Abs("wasi_test.go"))
	w := newWorkspace(t)
	for _, c := range []struct {
		job        wasi.Job
		args, want string
	}{
		{wasi.Job{}, "report é", `tool ["é"] [] /`},
		{wasi.Job{}, "mkdir d then write d/f hello then symlink /d/f l then read l", "hello"},
		{wasi.Job{Name: "p", Dir: "d", Env: []string{"A=1", "A=b=c"}}, "report then read f", `p [] ["A=b=c" "PWD=/d"] /d` + "\nhello"},
		{wasi.Job{}, "write /tmp/t scratch then write /dev/null x then read /dev/null then ls /", "[d d/ L l]"},
		{wasi.Job{}, "read /.cairn/tmp/t then rename /tmp/t /kept", "scratch"},
		{wasi.Job{}, "symlink ../../../.." + hostFile + " out then read out", "open out: No such file or directory\nexit status 1"},
		{wasi.Job{}, "read " + hostFile, "open " + hostFile + ": No such file or directory\nexit status 1"},
		{wasi.Job{}, "exit 7", "exit status 7"},
		{wasi.Job{}, "shout", ""},
		{wasi.Job{Dir: "/kept"}, "report", "the working directory: open /kept: not a directory"},
		{wasi.Job{Env: []string{"HOME"}}, "report", `the variable "HOME" is not KEY=value`},
	} {
		if got := run(w, c.job, c.args); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.args, got, c.want)
		}
	}
	if file, dir := must(w.Stat("d/f")).Mode.Perm(), must(w.Stat("d")).Mode.Perm(); file != 0o644 || dir != 0o755 {
		t.Errorf("modes %v and %v", file, dir)
	}
}

func TestClocksAndRandomnessAreReal(t *testing.T) {
	w := newWorkspace(t)
	var seconds [2]int64
	var random [2]string
	start := time.Now().Unix()
	must(fmt.Sscan(run(w, wasi.Job{}, "entropy"), &seconds[0], &random[0]))
	must(fmt.Sscan(run(w, wasi.Job{}, "sleep 1s then entropy"), &seconds[1], &random[1]))
	if seconds[0] < start || seconds[1] <= seconds[0] || seconds[1] > time.Now().Unix() || random[0] == random[1] {
		t.Errorf("%v %v", seconds, random)
	}
}

func TestStreamsStream(t *testing.T) {
	stdin, toGuest := io.Pipe()
	fromGuest, stdout := io.Pipe()
	done := make(chan error)
	go func() {
		done <- runner.Run(t.Context(), newWorkspace(t).Unwrap(), wasi.Job{Module: probe(), Args: []string{"shout", "then", "yes"}, Stdin: stdin, Stdout: stdout})
	}()
	answers := bufio.NewReader(fromGuest)
	for _, line := range []string{"one\n", "two\n"} {
		must(io.WriteString(toGuest, line))
		if got := must(answers.ReadString('\n')); got != strings.ToUpper(line) {
			t.Errorf("got %q", got)
		}
	}
	check(errors.Join(toGuest.Close(), fromGuest.Close()))
	if exit, ok := errors.AsType[*wasi.ExitError](<-done); !ok || exit.Status != 141 {
		t.Errorf("after its pipe closed: %v", exit)
	}
}

func TestLimitsEndAJob(t *testing.T) {
	w := newWorkspace(t)
	silent, full := io.Pipe()
	other, unread := io.Pipe()
	defer full.Close()
	defer other.Close()
	const short = 100 * time.Millisecond
	for _, c := range []struct {
		job  wasi.Job
		want error
	}{
		{wasi.Job{Args: []string{"spin"}, Timeout: short}, wasi.ErrTimeout},
		{wasi.Job{Args: []string{"sleep", "1h"}, Timeout: short}, wasi.ErrTimeout},
		{wasi.Job{Args: []string{"shout"}, Timeout: short, Stdin: silent}, wasi.ErrTimeout},
		{wasi.Job{Args: []string{"yes"}, Timeout: short, Stdout: unread}, wasi.ErrTimeout},
		{wasi.Job{Args: []string{"hog"}, Memory: 64 << 20}, wasi.ErrMemory},
		{wasi.Job{Args: []string{"report"}, Memory: 64 << 10}, wasi.ErrMemory},
	} {
		c.job.Module = probe()
		if err := runner.Run(t.Context(), w.Unwrap(), c.job); !errors.Is(err, c.want) {
			t.Errorf("%v: %v", c.job.Args, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), short)
	defer cancel()
	if err := runner.Run(ctx, w.Unwrap(), wasi.Job{Module: probe(), Args: []string{"spin"}, Timeout: -1}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a context: %v", err)
	}
}

func TestCallsThatNoLibraryMakes(t *testing.T) {
	const want = `iovecs outside memory: 21
too many iovecs: 28
renumber to a free number: 8
allocate without end: 22
negative offset: 28
absolute path: 63
path above the root: 63
NUL in a path: 28
accept: 57
readlink into a short buffer: 0
mkdir in a renamed directory: 0
open without end: 33`
	w := newWorkspace(t)
	if got := run(w, wasi.Job{}, "raw"); got != want || !must(w.Stat("new/inside")).IsDir() {
		t.Errorf("got\n%s", got)
	}
}

func fill(w *vfs.Workspace) {
	check(w.Mkdir("d", 0o755))
	for i := range 2000 {
		check(w.WriteFile(fmt.Sprint("d/", strings.Repeat("n", i%200), i), nil, 0o644))
	}
}

func TestRemovingWhileListingSkipsNothing(t *testing.T) {
	w := newWorkspace(t)
	fill(w)
	if got := run(w, wasi.Job{}, "drain d then ls /"); got != "[]" {
		t.Error(got)
	}
}

func section(id byte, content string) string { return string([]byte{id, byte(len(content))}) + content }

// module assembles one with a single function, and no memory. It may import one other.
func module(imported, export, body string) []byte {
	imports, index := "", "\x00"
	if imported != "" {
		imports, index = section(2, "\x01\x03env"+section(0, imported)[1:]+"\x00\x00"), "\x01"
	}
	return []byte("\x00asm\x01\x00\x00\x00" + section(1, "\x01\x60\x00\x00") + imports + section(3, "\x01\x00") +
		section(7, "\x01"+section(0, export)[1:]+"\x00"+index) + section(10, "\x01"+section(0, "\x00"+body+"\x0b")[1:]))
}

func TestModulesThatCannotRun(t *testing.T) {
	const unreachable = "\x00"
	w := newWorkspace(t)
	for _, c := range []struct {
		code []byte
		want error
		says string
	}{
		{module("", "_start", ""), nil, "<nil>"},
		{module("", "_start", unreachable), wasi.ErrTrap, "unreachable"},
		{nil, wasi.ErrBadModule, "not WebAssembly"},
		{[]byte("#!/bin/sh\n"), wasi.ErrBadModule, "not WebAssembly"},
		{[]byte("\x00asm\x0d\x00\x01\x00"), wasi.ErrBadModule, "component"},
		{probe()[:5000], wasi.ErrBadModule, "section"},
		{module("", "_initialize", ""), wasi.ErrBadModule, "reactor"},
		{module("fetch", "_start", ""), wasi.ErrBadModule, "env.fetch"},
	} {
		if err := runner.Run(t.Context(), w.Unwrap(), wasi.Job{Module: c.code}); !errors.Is(err, c.want) || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
}

func TestTheCacheOnDisk(t *testing.T) {
	dir, w := t.TempDir(), newWorkspace(t)
	cached := func() []string {
		r := wasi.NewRunner(dir)
		check(errors.Join(r.Run(t.Context(), w.Unwrap(), wasi.Job{Module: module("", "_start", "\x01")}), r.Close()))
		if r.Run(t.Context(), w.Unwrap(), wasi.Job{Module: module("", "_start", "")}) == nil {
			t.Error("a closed runner ran a job")
		}
		return must(filepath.Glob(dir + "/*/*"))
	}
	files := cached()
	if len(files) != 1 {
		t.Fatalf("it holds %v", files)
	}
	if before := must(os.Stat(files[0])); len(cached()) != 1 || !os.SameFile(before, must(os.Stat(files[0]))) {
		t.Error("the module was compiled again")
	}
	check(os.WriteFile(files[0], []byte("damaged"), 0o600))
	if cached(); len(cached()) != 1 || must(os.Stat(files[0])).Size() == int64(len("damaged")) {
		t.Error("a damaged entry was not replaced")
	}
}

func TestManyModulesAtOnce(t *testing.T) {
	r, w := wasi.NewRunner(""), newWorkspace(t)
	var wg sync.WaitGroup
	for i := range 60 {
		wg.Go(func() {
			if err := r.Run(t.Context(), w.Unwrap(), wasi.Job{Module: module("", "_start", strings.Repeat("\x01", i%20))}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	check(r.Close())
}

// stock compiles a module in a plain wazero runtime, and returns a way to run it and get its output.
func stock(t *testing.T, code []byte) func(wazero.ModuleConfig) string {
	r := wazero.NewRuntime(t.Context())
	t.Cleanup(func() { check(r.Close(context.Background())) })
	wasi_snapshot_preview1.MustInstantiate(t.Context(), r)
	compiled := must(r.CompileModule(t.Context(), code))
	return func(config wazero.ModuleConfig) string {
		var out bytes.Buffer
		config = config.WithName("").WithStdout(&out).WithStderr(&out).WithSysWalltime().WithSysNanotime().WithSysNanosleep()
		if _, err := r.InstantiateModule(t.Context(), compiled, config); err != nil {
			out.WriteString(err.Error())
		}
		return out.String()
	}
}

func TestAWorkspaceUnderStockWazero(t *testing.T) {
	w := newWorkspace(t)
	fill(w)
	args := strings.Fields("probe drain d then write f hello then symlink /f l then read l then ls /")
	got := stock(t, probe())(wazero.NewModuleConfig().WithFSConfig(wazerofs.Config(w.Files)).WithArgs(args...))
	if got != "hello\n[- f L l]\n" || must(w.Readlink("l")) != "/f" || must(w.Stat("f")).Mode != 0o644 {
		t.Error(got)
	}
}
