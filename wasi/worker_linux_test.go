package wasi_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/wasi"
)

// children returns the live processes that pid has started.
func children(pid int) (pids []int) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/status")) {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			if child := must(strconv.Atoi(filepath.Base(filepath.Dir(path)))); alive(child) {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

func alive(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && !strings.Contains(string(status), "\nState:\tZ")
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

// newWorkers returns a way to list the workers that have been started since.
func newWorkers() func() []int {
	old := children(os.Getpid())
	return func() []int {
		return slices.DeleteFunc(children(os.Getpid()), func(pid int) bool { return slices.Contains(old, pid) })
	}
}

func distinct(i int) []byte { return module(strings.Repeat(nop, i)) }

func TestThePool(t *testing.T) {
	workers, r := newWorkers(), newRunner(t, wasi.Options{IdleWorkers: 2})
	tool := wasi.Job{Tool: "kept", Module: distinct(0)}
	check(r.Run(t.Context(), nil, tool))
	first := workers()
	for i := range 5 {
		check(r.Run(t.Context(), nil, wasi.Job{Module: distinct(i + 1)}))
	}
	check(r.Run(t.Context(), nil, tool))
	if now := workers(); len(first) != 1 || len(now) != 2 || !slices.Contains(now, first[0]) {
		t.Errorf("the tool had %v, and now there are %v", first, now)
	}

	check(syscall.Kill(first[0], syscall.SIGKILL))
	eventually(t, "its end", func() bool { return syscall.Kill(first[0], 0) != nil })
	if err := r.Run(t.Context(), nil, tool); err != nil {
		t.Errorf("after its idle worker died: %v", err)
	}
	if check(r.Close()); len(workers()) > 0 {
		t.Errorf("%v outlived the runner", workers())
	}
}

func TestAWorkerThatMetALimitIsNotUsedAgain(t *testing.T) {
	workers, r := newWorkers(), newRunner(t, wasi.Options{})
	check(r.Run(t.Context(), nil, wasi.Job{Module: module(i32(100) + memoryGrow + drop), Limits: wasi.Limits{Memory: mib}}))
	if len(workers()) > 0 {
		t.Error("it was kept")
	}
}

func TestWhatAWorkerHas(t *testing.T) {
	t.Setenv("HOST_SECRET", "x")
	inherited := must(syscall.Open("wasi_test.go", syscall.O_RDONLY, 0)) // without close-on-exec
	defer syscall.Close(inherited)
	workers, r := newWorkers(), newRunner(t, wasi.Options{})
	check(r.Compile(t.Context(), wasi.Job{Module: distinct(0)}))
	proc := fmt.Sprint("/proc/", workers()[0])
	if env := must(os.ReadFile(proc + "/environ")); len(env) > 0 {
		t.Errorf("its environment is %q", env)
	}
	for _, fd := range must(filepath.Glob(proc + "/fd/*")) {
		if target := must(os.Readlink(fd)); strings.HasPrefix(target, "/") && target != os.DevNull {
			t.Errorf("it has %s open", target)
		}
	}
	for _, thread := range must(filepath.Glob(proc + "/task/*/status")) {
		if status := string(must(os.ReadFile(thread))); !strings.Contains(status, "NoNewPrivs:\t1\nSeccomp:\t2") {
			t.Errorf("a thread is not confined:\n%s", status)
		}
	}
}

func TestAWorkerThatIsKilledFailsItsJob(t *testing.T) {
	workers, r := newWorkers(), newRunner(t, wasi.Options{})
	hear, say := io.Pipe()
	go func() {
		must(hear.Read(make([]byte, 64<<10)))
		check(syscall.Kill(workers()[0], syscall.SIGKILL))
	}()
	sleeper := withData(i32(1, iovec, 1, result) + call(fdWrite) + drop + i32(clock, 256, 1, result) + call(pollOneoff) + drop)
	if err := r.Run(t.Context(), nil, wasi.Job{Module: sleeper, Stdout: say}); !errors.Is(err, wasi.ErrWorker) || !strings.Contains(err.Error(), "killed") {
		t.Error(err)
	}
}

func TestAnEmbedder(t *testing.T) {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-o", dir, "./testdata/talkative", "./testdata/demanding")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	greet := i32(1, iovec, 1, result) + call(fdWrite) + drop
	embedder := func(name, body, worker string) *exec.Cmd {
		code := program{functions: []string{body}, data: "\x08\x00\x00\x00\x06\x00\x00\x00guest\n"}.assemble()
		cmd := exec.Command(filepath.Join(dir, name), worker)
		cmd.Env, cmd.Stdin = []string{"NEEDED=1"}, strings.NewReader(string(code))
		return cmd
	}
	for _, c := range []struct{ name, worker, want string }{
		{"talkative", "", "early init\nearly init\nmain's init\nguest\n<nil>\n"},
		{"demanding", filepath.Join(dir, "talkative"), "guest\n<nil>\n"},
		{"demanding", "", `the worker failed to start: exit status 3, saying "NEEDED is not set"; ` +
			"if a package's init stops this program from being one, name a cairn executable as the worker\n"},
		{"demanding", dir + "/missing", "the worker failed to start: fork/exec " + dir + "/missing: no such file or directory\n"},
	} {
		if got := string(must(embedder(c.name, greet, c.worker).CombinedOutput())); got != c.want {
			t.Errorf("%s with the worker %q printed\n%s", c.name, c.worker, got)
		}
	}

	parent := embedder("talkative", greet+forever(), "")
	lines := bufio.NewScanner(must(parent.StdoutPipe()))
	check(parent.Start())
	for lines.Text() != "guest" {
		if !lines.Scan() {
			t.Fatal("the guest did not start")
		}
	}
	worker := children(parent.Process.Pid)[0]
	check(parent.Process.Kill())
	_ = parent.Wait()
	eventually(t, "the worker to die with its parent", func() bool { return !alive(worker) })
}
