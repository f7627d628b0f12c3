package native_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/httpapi"
	"github.com/cairn/cairn/host/native"
	"github.com/cairn/cairn/wasi"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func newRunner(t *testing.T, opts *native.Options) (*host.Host, *native.Runner) {
	h := must(host.OpenMemory(&host.Options{Jobs: wasi.Options{MaxJobs: 2}}))
	t.Cleanup(func() { check(h.Close()) })
	must(h.Create(t.Context(), "w", "", nil))
	r, err := native.New(t.Context(), h, opts)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return h, r
}

func TestTheExecuteTool(t *testing.T) {
	h, r := newRunner(t, &native.Options{Binds: []native.Bind{{Host: t.TempDir(), Path: "node_modules"}}})
	a := must(agent.New(h, "w", &agent.Options{Shell: r, Tools: []string{"execute", "undo", "read_file"}}))
	for _, part := range []string{"real bash", "/x is ./x", "no network", "/workspace/node_modules"} {
		if text := a.Tools()[1].Description; !strings.Contains(text, part) || strings.Contains(text, "built in") {
			t.Errorf("want %q in %q", part, text)
		}
	}
	for _, c := range [][3]string{
		{"execute", `{"command": "echo 1; echo 2 >&2; [[ -d /usr ]] && echo 3 | tee f; exit 4"}`, "1\n2\n3\n[Exit status 4]"},
		{"read_file", `{"file_path": "/workspace/f"}`, "\t3"},
		{"undo", `{}`, "exec echo 1"},
		{"read_file", `{"file_path": "/f"}`, "no such file"},
		{"execute", `{"command": "sleep 1000", "timeout": 0.05}`, "[Stopped, since the job ran out of time"},
		{"execute", `{"command": "cat /dev/zero"}`, "printed too much"},
		{"execute", `{"command": "cat .cairn/results/* | wc -c"}`, "8388608"},
	} {
		if got := a.Call(t.Context(), c[0], json.RawMessage(c[1])).Text; !strings.Contains(got, c[2]) {
			t.Errorf("%s %s: %.300q", c[0], c[1], got)
		}
	}
}

func TestMountPointsAreRemoved(t *testing.T) {
	h, r := newRunner(t, &native.Options{Binds: []native.Bind{{Host: t.TempDir(), Path: "a/mods"}}})
	w := must(h.Workspace("w"))
	check(errors.Join(w.MkdirAll("/kept/mods", 0o755), w.Mkdir("/a", 0o755)))
	run := func(workspace, script string) {
		check(r.RunScript(t.Context(), agent.Script{Workspace: workspace, Text: script, Output: io.Discard}))
	}
	left := func(w *host.Workspace, dir string) int { return len(must(w.ReadDir(dir))) }
	if run("w", "mv a b && ln -s kept a"); left(w, "/b") != 0 || left(w, "/kept") != 1 {
		t.Error("the mount point was not followed")
	}
	check(errors.Join(w.Remove("/a"), w.Rename("/kept", "/a")))
	if run("w", ":"); left(w, "/a") != 1 {
		t.Error("the workspace's own directory was removed")
	}
	check(w.Remove("/a/mods"))
	occupy(t, r)
	fork := must(w.Fork("", "fork", nil)) // has what a crash would leave
	if before := left(fork, "/a"); before != 1 {
		t.Fatal(before)
	}
	if run("fork", ":"); left(fork, "/a") != 0 {
		t.Error("a mount point that was left behind has stayed")
	}
}

// occupy runs a command until the test ends.
func occupy(t *testing.T, r *native.Runner) {
	out, w := io.Pipe()
	ended := make(chan error)
	go func() {
		ended <- r.Run(t.Context(), "w", native.Command{Args: []string{"sh", "-c", "echo; exec sleep 1000"}, Stdout: w})
	}()
	t.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	must(bufio.NewReader(out).ReadString('\n'))
}

func TestCommandsTakeTurns(t *testing.T) {
	h, r := newRunner(t, nil)
	occupy(t, r)
	occupy(t, must(native.New(t.Context(), h, nil)))
	script := wasi.Job{Shell: true, Args: []string{"-c", ":"}, Limits: wasi.Limits{QueueTimeout: time.Millisecond}}
	if err := must(h.Workspace("w")).Run(t.Context(), script); !errors.Is(err, wasi.ErrQueueTimeout) {
		t.Error(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := r.Run(ctx, "w", native.Command{Args: []string{"true"}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestATokenNeedsItsRights(t *testing.T) {
	h, r := newRunner(t, nil)
	read, write, run := host.RightRead, host.RightWrite, host.RightRun
	for _, c := range []struct {
		rights   []host.Right
		readOnly bool
		want     string
	}{
		{[]host.Right{read, write, run}, false, `"text":"/workspace\n"`},
		{[]host.Right{read, write, run}, true, "not served"},
		{[]host.Right{read, write}, false, "not served"},
		{[]host.Right{read, run}, false, "not served"},
	} {
		server, answer := must(httpapi.New(h, &httpapi.Options{Shell: r, ReadOnly: c.readOnly})), httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodPost, "http://localhost/v1/workspaces/w/tools/execute", strings.NewReader(`{"command": "pwd"}`))
		request.Header.Set("Authorization", "Bearer "+must(h.AddToken(&host.Token{Workspaces: []string{"w"}, Rights: c.rights})))
		request.Header.Set("Content-Type", "application/json")
		if server.ServeHTTP(answer, request); !strings.Contains(answer.Body.String(), c.want) {
			t.Errorf("%v: %s", c.rights, answer.Body)
		}
		check(server.Close())
	}
}
