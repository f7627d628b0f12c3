package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/internal/daemon"
)

// guests is a folder that lasts as long as the tests.
var guests string

type withGuests struct{ *testing.M }

func (m withGuests) Run() int {
	guests = must(os.MkdirTemp("", "guests"))
	defer os.RemoveAll(guests)
	return m.M.Run()
}

func TestMain(m *testing.M) {
	check(os.Setenv("GORACE", "atexit_sleep_ms=0")) // or each command takes a second
	testscript.Main(withGuests{m}, map[string]func(){"cairn": func() {
		if os.Getenv("IN_PLACE") != "" && os.Args[1] != "__complete" {
			os.Args = slices.Insert(os.Args, 1, "--no-daemon")
		} else if os.Getenv("IN_PLACE") != "" {
			os.Args = slices.Insert(os.Args, 2, "--no-daemon")
		}
		os.Exit(Main())
	}})
}

var probe = sync.OnceValue(func() string {
	build := exec.Command("go", "build", "-o", filepath.Join(guests, "probe.wasm"), "../../wasi/internal/guests/probe")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	check(build.Run())
	return filepath.Join(guests, "probe.wasm")
})

var compiled = sync.OnceValue(func() string {
	store := filepath.Join(guests, "store")
	cairn := "cairn"
	if testing.Short() { // with the race detector, this executable would take a minute
		cairn = filepath.Join(guests, "cairn")
		build := exec.Command("go", "test", "-c", "-o", cairn, ".")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		check(build.Run())
	}
	check(exec.Command(cairn, "--store", store, "--no-daemon", "tool", "add", "probe", probe()).Run())
	return filepath.Join(store, "compiled")
})

// precompile spares a store the seconds that the probe takes to compile.
func precompile(store string) {
	if _, err := os.Stat(filepath.Join(store, "compiled")); err != nil {
		check(os.CopyFS(filepath.Join(store, "compiled"), os.DirFS(compiled())))
	}
}

func TestScripts(t *testing.T) { runScripts(t, "") }

func TestScriptsInPlace(t *testing.T) {
	if testing.Short() {
		t.Skip("the same scripts again")
	}
	runScripts(t, "yes")
}

func runScripts(t *testing.T, inPlace string) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			store := filepath.Join(env.WorkDir, "store")
			env.Vars = append(env.Vars, "CAIRN_STORE="+store, "PROBE="+probe(), "IN_PLACE="+inPlace)
			env.Defer(func() { check(exec.Command("cairn", "stop", "--store", store).Run()) })
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"precompile": func(ts *testscript.TestScript, _ bool, _ []string) { precompile(ts.Getenv("CAIRN_STORE")) },
			// status N COMMAND... runs a command that must exit with N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				exited, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
				if !ok || strconv.Itoa(exited.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want status %s", exited, args[0])
				}
			},
		},
	})
}

// session runs verbs in this process, as if on a terminal.
type session struct {
	ctx   context.Context
	dir   string
	stdin io.Reader
}

func (s session) run(args ...string) (status int, output string) {
	var out bytes.Buffer
	status = execute(&invocation{
		ctx: s.ctx, args: append(args, "--no-daemon"), dir: s.dir, env: []string{"CAIRN_STORE=store"},
		stdin: s.stdin, stdout: &out, stderr: &out, stdoutIsTerminal: true, stderrIsTerminal: true,
	})
	return status, out.String()
}

func TestAnAgentsTextCannotCommandATerminal(t *testing.T) {
	const evil = "\x1b]0;owned\a\u202e\x9b"
	s := session{t.Context(), t.TempDir(), strings.NewReader("match " + evil)}
	s.run("create", "w")
	s.run("write", "w", evil)
	s.run("snapshot", "w", "-m", evil)
	for _, args := range [][]string{
		{"ls", "w"}, {"ls", "w", "-lR"}, {"stat", "w", evil}, {"glob", "w", "*"}, {"grep", "w", "match"}, {"log", "w"}, {"cat", "w", evil + "/x"},
	} {
		if _, out := s.run(args...); strings.ContainsAny(out, "\a\u202e") || !utf8.ValidString(out) || !strings.Contains(out, `\x1b]0;owned`) {
			t.Errorf("%s printed %q", args[0], out)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestALongWriteShowsProgressAndStopsCleanly(t *testing.T) {
	s := session{t.Context(), t.TempDir(), strings.NewReader("old")}
	s.run("create", "w")
	s.run("write", "w", "f")

	ctx, cancel := context.WithCancelCause(t.Context())
	reads := 0
	slow := session{ctx, s.dir, readerFunc(func(p []byte) (int, error) {
		if reads += len(p); reads <= readFirst+4*len(p) {
			if reads > readFirst {
				time.Sleep(progressDelay)
			}
			return len(p), nil
		}
		cancel(daemon.Signal(syscall.SIGINT))
		<-t.Context().Done()
		return 0, io.EOF
	})}
	if status, out := slow.run("write", "w", "f"); status != 130 || !strings.Contains(out, "writing") || !strings.Contains(out, "stopped by a signal") {
		t.Errorf("status %d: %q", status, out)
	}
	if _, out := s.run("cat", "w", "f"); out != "old" {
		t.Errorf("the file holds %q", out)
	}
}

func TestAFileCanBePipedOntoItself(t *testing.T) {
	for _, size := range []int{10, 2 * readFirst} {
		content := strings.Repeat("x", size)
		s := session{t.Context(), t.TempDir(), strings.NewReader(content)}
		s.run("create", "w")
		s.run("write", "w", "f")
		r, w := io.Pipe()
		go func() {
			time.Sleep(50 * time.Millisecond) // the writer would get to the store first
			execute(&invocation{ctx: s.ctx, args: []string{"--store=store", "--no-daemon", "cat", "w", "f"}, dir: s.dir, stdout: w, stderr: io.Discard})
			_ = w.Close()
		}()
		status, said := session{s.ctx, s.dir, io.MultiReader(r, strings.NewReader("!"))}.run("write", "w", "f")
		if _, got := s.run("cat", "w", "f"); status != 0 || got != content+"!" {
			t.Errorf("status %d, %q; %d bytes of %d", status, said, len(got), size+1)
		}
	}
}

func TestASignalEndsAVerbThatNobodyIsReading(t *testing.T) {
	s := session{t.Context(), t.TempDir(), strings.NewReader("line")}
	s.run("create", "w")
	s.run("write", "w", "f")
	for _, args := range [][]string{{"cat", "w", "f"}, {"grep", "w", "line"}} {
		ctx, cancel := context.WithCancelCause(t.Context())
		r, w := io.Pipe()
		go func() {
			_, _ = r.Read(make([]byte, 1))
			cancel(daemon.Signal(syscall.SIGINT))
		}()
		if status := execute(&invocation{ctx: ctx, args: append(args, "--store=store", "--no-daemon"), dir: s.dir, stdout: w, stderr: io.Discard}); status != 130 {
			t.Errorf("%s: status %d", args[0], status)
		}
		_ = r.Close()
	}
}

func TestAFlagMeansOneThingInEveryVerb(t *testing.T) {
	kinds, names := map[string]string{}, map[string]string{} // by name; by letter
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		for line := range strings.Lines(cmd.LocalFlags().FlagUsages()) {
			letter, rest, _ := strings.Cut(line, "--")
			spelling, usage, _ := strings.Cut(rest, "  ")
			name, _, _ := strings.Cut(spelling, " ")
			kind := cmd.Flag(name).Value.Type()
			if was := cmp.Or(kinds[name], kind); was != kind {
				t.Errorf("--%s is a %s in %s, and elsewhere a %s", name, kind, cmd.Name(), was)
			}
			if letter = strings.TrimSpace(letter); cmd.Name() != "grep" { // whose letters are grep's
				if was := cmp.Or(names[letter], name); letter != "" && was != name {
					t.Errorf("%s is --%s in %s, and elsewhere --%s", letter, name, cmd.Name(), was)
				}
				names[letter] = name
			}
			if kinds[name] = kind; kind == "stringArray" && !strings.Contains(usage, "may be repeated") {
				t.Errorf("%s does not say that --%s may be repeated", cmd.Name(), name)
			}
		}
		for _, below := range cmd.Commands() {
			visit(below)
		}
	}
	visit(newRoot(&invocation{}))
}
