package host

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/host/internal/audit"
	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi"
)

const (
	defaultAuditSize = 64 << 20
	droppedAuditLogs = 16 // all those of dropped workspaces may be this many times the size of one
	maxAuditField    = 200
)

// Call identifies a tool call, a request or a job in the audit log. Each of its texts is cut at 200 bytes.
type Call struct {
	ID        string `json:"id"` // the default is random
	Workspace string `json:"workspace,omitempty"`
	Actor     string `json:"actor,omitempty"`
	Door      string `json:"door"` // how it came: "mcp", "http", "cli", "fuse", "nfs" or "go"
	Action    string `json:"action"`
	// Unadmitted keeps it in the store's own log, so that nobody can crowd out the entries of another's workspace.
	Unadmitted bool `json:"unadmitted,omitempty"`
	// Skipped is how many calls before it have no entry: those of a storm, or those that met a full disk.
	Skipped int64 `json:"skipped,omitempty"`
}

// AuditEntry is the record of a call. It has no contents, arguments or error messages.
type AuditEntry struct {
	Time time.Time `json:"time"` // when it began
	Call
	// Outcome is ok, refused, conflict, not-found, throttled, cancelled, "exit N" or error. A job, a watch or a
	// call that changes something is unfinished while it runs, and stays so after a crash.
	Outcome  string        `json:"outcome"`
	Duration time.Duration `json:"duration_ns"`
	// A path that is not UTF-8 is quoted as in Go. Each list has up to 256 KiB, and Omitted counts the rest.
	Read    []string `json:"read,omitempty"`
	Wrote   []string `json:"wrote,omitempty"`
	Refused []string `json:"refused,omitempty"`
	Omitted int      `json:"omitted,omitempty"`
}

// A call is in progress.
type call struct {
	Call
	host  *Host
	ctx   context.Context
	start time.Time
	trail audit.Trail

	mu    sync.Mutex
	key   string // of its row, if it has one yet
	ended bool
}

type callKey struct{}

// Begin starts a call's audit entry. Views and jobs that are given the context that it returns add their paths.
// End, given how the call went, writes the entry. That is durable within 200 ms, and if the call commits anything,
// an unfinished one is durable no later than that.
func (h *Host) Begin(ctx context.Context, c Call) (_ context.Context, end func(error)) {
	if c.ID == "" {
		c.ID = strings.ToLower(rand.Text()[:16])
	}
	for _, field := range []*string{&c.ID, &c.Workspace, &c.Actor, &c.Door, &c.Action} {
		*field = strings.ToValidUTF8((*field)[:min(len(*field), maxAuditField)], "\ufffd")
	}
	running := &call{Call: c, host: h, ctx: ctx, start: time.Now()}
	return context.WithValue(ctx, callKey{}, running), running.end
}

// within returns the call that ctx is a part of, or else begins one.
func (w *Workspace) within(ctx context.Context, action string) (_ context.Context, c *call, end func(error)) {
	if c, ok := ctx.Value(callKey{}).(*call); ok && c.host == w.host && c.Workspace == w.Name() && c.isRunning() {
		return ctx, c, func(error) {}
	}
	ctx, end = w.host.Begin(ctx, Call{Workspace: w.Name(), Actor: w.actor, Door: "go", Action: action})
	return ctx, ctx.Value(callKey{}).(*call), end
}

func (c *call) isRunning() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.ended
}

// pending writes the entry so far. Just before a commit, that shares the commit's fsync.
func (c *call) pending() { c.write("unfinished", false) }

func (c *call) end(err error) {
	if audit.IsRefusal(err) { // the trail has only the step that was refused
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			c.trail.Note(audit.Refused, "/"+strings.TrimLeft(e.Path, "/"))
		} else if e, ok := errors.AsType[*os.LinkError](err); ok {
			c.trail.Note(audit.Refused, "/"+strings.TrimLeft(e.Old, "/"))
		}
	}
	if err != nil && c.ctx.Err() != nil && errors.Is(err, context.Cause(c.ctx)) && !audit.IsRefusal(err) {
		err = c.ctx.Err()
	}
	c.write(outcome(err), true)
}

func outcome(err error) string {
	exit, exited := errors.AsType[*wasi.ExitError](err)
	_, conflict := errors.AsType[*vfs.ConflictError](err)
	switch {
	case err == nil:
		return "ok"
	case exited:
		return fmt.Sprint("exit ", exit.Status)
	case conflict:
		return "conflict"
	case errors.Is(err, inner.ErrThrottled):
		return "throttled"
	case audit.IsRefusal(err):
		return "refused"
	case errors.Is(err, fs.ErrNotExist):
		return "not-found"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	}
	return "error"
}

func (c *call) write(outcome string, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return
	}
	c.ended = last
	e := AuditEntry{Time: c.start.UTC(), Call: c.Call, Outcome: outcome, Duration: time.Since(c.start)}
	for use, list := range []*[]string{audit.Read: &e.Read, audit.Wrote: &e.Wrote, audit.Refused: &e.Refused} {
		paths, omitted := c.trail.Paths(audit.Use(use))
		for i, path := range paths {
			if !utf8.ValidString(path) {
				paths[i] = strconv.Quote(path)
			}
		}
		*list, e.Omitted = paths, e.Omitted+omitted
	}
	log, lost := c.Workspace, int64(0)
	if c.Unadmitted || vfs.CheckName(log) != nil {
		log = ""
	}
	if last {
		lost = c.host.unaudited.Swap(0)
	}
	e.Skipped += lost
	row, _ := json.Marshal(e) // it is plain data
	if key, err := c.host.audit.Append(log, row, c.key); err == nil {
		c.key = key
	} else if last { // so that reading still works on a full disk
		c.host.unaudited.Add(lost + 1)
	}
}

// Audit yields a workspace's entries, in the order in which calls ended, and does so after it is dropped too. With ""
// it yields the store's own log: the requests that named no workspace, or were not admitted to one.
func (h *Host) Audit(workspace string) iter.Seq2[AuditEntry, error] {
	return func(yield func(AuditEntry, error) bool) {
		var outside []AuditEntry
		if workspace != "" {
			for e, err := range h.entries("", `"workspace":"`+workspace+`"`) {
				if err == nil && e.Workspace == workspace {
					outside = append(outside, e)
				}
			}
		}
		for e, err := range h.entries(workspace, "") {
			for ; len(outside) > 0 && outside[0].Time.Before(e.Time.Add(e.Duration)); outside = outside[1:] {
				if !yield(outside[0], nil) {
					return
				}
			}
			if !yield(e, err) {
				return
			}
		}
		for _, e := range outside {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// entries yields those of a log that have a text in their JSON.
func (h *Host) entries(log, text string) iter.Seq2[AuditEntry, error] {
	return func(yield func(AuditEntry, error) bool) {
		for row, err := range h.audit.Rows(log) {
			var e AuditEntry
			if err == nil && !bytes.Contains(row, []byte(text)) {
				continue
			} else if err == nil && json.Unmarshal(row, &e) != nil {
				err = fmt.Errorf("%w: an audit entry", store.ErrDamaged)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

func newAuditLogs(s *store.Store, size int64) *audit.Logs {
	size = cmp.Or(max(size, 0), defaultAuditSize)
	return audit.New(s, audit.Limits{Each: size, Dropped: droppedAuditLogs * min(size, 1<<58)})
}

func (h *Host) trimAudit() error {
	names, err := h.workspaces.List()
	if err != nil {
		return err
	}
	inUse := map[string]bool{"": true}
	for _, name := range names {
		inUse[name] = true
	}
	return h.audit.Trim(func(name string) bool { return inUse[name] }, func(row []byte) time.Time {
		var e struct{ Time time.Time }
		_ = json.Unmarshal(row, &e) // a damaged one goes first
		return e.Time
	})
}
