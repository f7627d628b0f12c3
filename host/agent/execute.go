package agent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/wasi"
)

// Limits on a script.
const (
	maxTimeout = 600 // seconds
	maxPrinted = 64 << 20
	// maxWait is how long it queues behind other jobs.
	maxWait = time.Minute
	// tailSize is how much of the end of long output is shown, since that is where a failure is.
	tailSize = 2 << 10
)

type executeArgs struct {
	Command string  `json:"command" jsonschema:"a bash script, of one line or many"`
	Timeout float64 `json:"timeout,omitempty" jsonschema:"seconds until it is stopped; at most 600"`
}

type executeData struct {
	Output     string `json:"output" jsonschema:"standard output and standard error, in order"`
	ExitStatus int    `json:"exit_status"`
	StoppedBy  string `json:"stopped_by,omitempty" jsonschema:"the limit that ended it, if one did"`
	cut
}

// A transcript keeps the start and the end of what a script prints. It can be written to after the job has ended.
type transcript struct {
	mu     sync.Mutex
	start  output[struct{}]
	end    []byte
	closed bool
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		_, _ = t.start.Write(p) // a script is not stopped halfway for printing more than is saved
		t.end = append(t.end, p[max(0, len(p)-tailSize):]...)
		t.end = t.end[max(0, len(t.end)-tailSize):]
	}
	return len(p), nil
}

func (t *transcript) finish() (string, cut) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	text, _, c := t.start.finish("print less")
	end := t.end[max(0, len(t.end)-t.start.budget/16):]
	if i := bytes.IndexByte(end, '\n'); i >= 0 && i < len(end)-1 {
		end = end[i+1:]
	}
	if c.Truncated {
		text += "[It ends:]\n" + strings.ToValidUTF8(string(end), "\ufffd")
	}
	return text, c
}

func (c *call) execute(args executeArgs) (string, executeData, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return "", executeData{}, invalid("command is empty")
	case args.Timeout < 0 || args.Timeout > maxTimeout:
		return "", executeData{}, invalid("timeout is in seconds, and may be up to %d", maxTimeout)
	}
	if c.admitJob != nil {
		leave, err := c.admitJob(c.ctx)
		if err != nil {
			return "", executeData{}, err
		}
		defer leave()
	}
	printed := &transcript{start: output[struct{}]{call: c}}
	err := c.runScript(args.Command, cmp.Or(time.Duration(args.Timeout*float64(time.Second)), timeLimit), printed)
	var data executeData
	if data.ExitStatus, data.StoppedBy, err = ending(err); err != nil {
		return "", data, err
	}
	data.Output, data.cut = printed.finish()
	text := data.Output
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	switch {
	case data.StoppedBy != "":
		text += fmt.Sprintf("[Stopped, since %s. What it had written is kept; undo takes that back.]\n", data.StoppedBy)
	case data.ExitStatus != 0:
		text += fmt.Sprintf("[Exit status %d]\n", data.ExitStatus)
	case text == "":
		text = "[No output; exit status 0]\n"
	}
	return text, data, nil
}

// ending returns an error only for a script that never ran, or whose changes were not saved.
func ending(err error) (status int, stoppedBy string, _ error) {
	if exit, ok := errors.AsType[*wasi.ExitError](err); ok {
		return exit.Status, "", nil
	}
	for limit, status := range map[error]int{
		wasi.ErrTimeout: 124, wasi.ErrMemory: 137,
		wasi.ErrScript: 153, wasi.ErrOutput: 153, wasi.ErrWritten: 153, wasi.ErrCreated: 153, wasi.ErrOpenFiles: 153,
	} {
		if errors.Is(err, limit) {
			return status, err.Error(), nil
		}
	}
	if errors.Is(err, wasi.ErrWorker) {
		return 0, "", wasi.ErrWorker // the rest may name the host's files
	}
	return 0, "", err
}
