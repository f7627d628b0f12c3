package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi/internal/param"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi"
)

const (
	maxJobOutput = 8 << 20
	maxJobModule = 64 << 20
	maxJobWait   = 2 * time.Second
)

type job struct {
	Tool        string   `json:"tool,omitempty" doc:"A module that the operator added with cairn tool add"`
	Module      string   `json:"module,omitempty" doc:"Or the path of a .wasm file in the workspace"`
	Script      string   `json:"script,omitempty" doc:"Or a bash script, for which args start at $0"`
	Args        []string `json:"args,omitempty"`
	Env         []string `json:"env,omitempty" doc:"KEY=value"`
	Dir         string   `json:"cwd,omitempty"`
	Stdin       string   `json:"stdin,omitempty"`
	StdinBase64 []byte   `json:"stdin_base64,omitempty"`
	Timeout     float64  `json:"timeout_seconds,omitempty" minimum:"0" maximum:"600"`
	Memory      int64    `json:"memory,omitempty" minimum:"0" maximum:"1073741824"`
	ReadOnly    bool     `json:"read_only,omitempty"`
	Atomic      bool     `json:"atomic,omitempty" doc:"Keep its changes only if it exits with 0"`
}

type jobResult struct {
	ExitStatus   *int   `json:"exit_status,omitempty" doc:"Absent if the job did not exit by itself"`
	Error        string `json:"error,omitempty" doc:"Then, what ended it: a limit or a trap"`
	Stdout       string `json:"stdout"`
	Stderr       string `json:"stderr"`
	StdoutBase64 []byte `json:"stdout_base64,omitempty" doc:"Its exact bytes, if they are not UTF-8"`
}

// gathered can be written to after its job has ended.
type gathered struct {
	mu   sync.Mutex
	data []byte
}

func (g *gathered) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.data = append(g.data, p...)
	return len(p), nil
}

func (g *gathered) String() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return string(g.data)
}

func (s *Server) addJobs() {
	addJSON(s, operation{id: "run", route: "POST " + inWorkspace + "/jobs", right: host.RightRun, readsOnly: true,
		summary: "Run a WASI module or a script with the workspace as its /, and wait for it"}, runJob)
}

func runJob(r *request, in *struct {
	param.Workspace
	Body job
}) (out jobResult, err error) {
	want := &in.Body
	if given := want.Tool + want.Module + want.Script; given == "" || given != cmp.Or(want.Tool, want.Module, want.Script) {
		return out, problem(http.StatusBadRequest, `a job needs one of "tool", "module" and "script"`)
	}
	leave, err := r.meter.jobs.take()
	if err != nil {
		return out, err
	}
	defer leave()
	w, err := r.open()
	if err != nil {
		return out, err
	}
	var stdout, stderr gathered
	j := wasi.Job{
		Tool: want.Tool, Args: want.Args, Env: want.Env, Dir: want.Dir,
		ReadOnly: want.ReadOnly || r.server.opts.ReadOnly || !r.token.Can(host.RightWrite),
		Limits:   wasi.Limits{Timeout: time.Duration(want.Timeout * float64(time.Second)), QueueTimeout: maxJobWait, Memory: want.Memory, Output: maxJobOutput},
		Stdin:    bytes.NewReader(append([]byte(want.Stdin), want.StdinBase64...)), Stdout: &stdout, Stderr: &stderr,
	}
	if j.Shell = want.Script != ""; j.Shell {
		j.Args = append([]string{"-c", "--", want.Script}, want.Args...)
		if want.Stdin == "" && want.StdinBase64 == nil {
			j.Stdin = nil // so that rg searches the directory
		}
	}
	if want.Module != "" {
		j.Name = strings.TrimSuffix(path.Base(want.Module), ".wasm")
		if j.Module, err = r.readModule(want.Module); err != nil {
			return out, err
		}
	}
	if want.Atomic && !j.ReadOnly {
		r.err = w.RunAtomic(r.Context(), j)
	} else {
		r.err = w.Run(r.Context(), j)
	}
	if out.Stdout, out.Stderr = stdout.String(), stderr.String(); !utf8.ValidString(out.Stdout) {
		out.StdoutBase64 = []byte(out.Stdout)
	}
	return out, out.ended(r.err)
}

// ended returns an error only for a job that never ran, or whose work did not land.
func (out *jobResult) ended(err error) error {
	if exit, ok := errors.AsType[*wasi.ExitError](err); ok {
		out.ExitStatus = &exit.Status
		return nil
	}
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok {
		return problem(http.StatusConflict, "%v; the job's files are kept as the snapshot %s", e, e.Snapshot)
	}
	for _, limit := range []error{wasi.ErrTimeout, wasi.ErrMemory, wasi.ErrOutput, wasi.ErrWritten, wasi.ErrCreated, wasi.ErrOpenFiles, wasi.ErrScript, wasi.ErrTrap} {
		if errors.Is(err, limit) {
			out.Error = err.Error()
			return nil
		}
	}
	out.ExitStatus = new(0)
	return err
}

func (r *request) readModule(at string) (code []byte, err error) {
	err = r.view(func(v *host.View) error {
		f, err := v.OpenFile(at, vfs.OpenFrozen, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		if code, err = io.ReadAll(io.LimitReader(f, maxJobModule+1)); len(code) > maxJobModule {
			return problem(http.StatusRequestEntityTooLarge, "a module in a workspace may be %d MiB", maxJobModule>>20)
		}
		return err
	})
	return code, err
}
