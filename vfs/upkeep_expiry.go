package vfs

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/cairn/cairn/vfs/internal/record"
)

// Limits are those of a new workspace.
type Limits struct {
	Quota Quota
	// TTL, unless zero, is how long after its last use the workspace is dropped, with any changes it has.
	// It is in use while a file in it is open, and during Record, Try and Use.
	TTL time.Duration
}

func (l *Limits) check() error {
	if l.TTL < 0 {
		return errors.New("a TTL cannot be negative")
	}
	return l.Quota.check()
}

// TTL returns the workspace's, and when it will run out unless it is used. Both are zero if it has none.
func (w *Workspace) TTL() (ttl time.Duration, expires time.Time) {
	if ttl = w.committed().TTL; ttl > 0 {
		expires = time.Unix(0, w.gate.used.Load()).Add(ttl)
	}
	return ttl, expires
}

// SetTTL durably replaces the TTL, and starts it afresh.
func (w *Workspace) SetTTL(ttl time.Duration) error {
	return w.amend("set the TTL of", false, func(rec *record.Workspace) error {
		if err := (&Limits{TTL: ttl}).check(); err != nil {
			return err
		}
		rec.TTL, rec.Used = ttl, now().UnixNano()
		w.gate.used.Store(rec.Used)
		w.gate.mortal.Store(ttl > 0 || w.record.TTL > 0) // the commit may yet fail
		return nil
	})
}

// Use keeps the workspace from expiring until done is called.
func (w *Workspace) Use() (done func()) {
	w.users.Add(1)
	w.gate.touch()
	w.noteUse(false)
	return sync.OnceFunc(func() {
		w.gate.touch()
		w.users.Add(-1)
	})
}

// noteUse makes the time of last use durable, if exactly is set or it has moved by a sixteenth of the
// TTL. It does not fail a reader for that.
func (w *Workspace) noteUse(exactly bool) {
	if !w.gate.mortal.Load() {
		return
	}
	_ = w.amend("", false, func(rec *record.Workspace) error {
		if used := w.gate.used.Load(); rec.TTL > 0 && (exactly || used-rec.Used > int64(rec.TTL)/16) {
			rec.Used = used
		}
		return nil
	})
}

// expire drops a workspace whose TTL has run out, and reports whether it had. The caller holds ws.mu.
func (ws *Workspaces) expire(w *Workspace) (expired bool, err error) {
	if !w.gate.mortal.Load() || !w.mu.TryLock() { // a commit is a use too
		return false, nil
	}
	defer w.mu.Unlock()
	if w.record.TTL == 0 || !w.endIfIdle() {
		return false, nil
	}
	if err = ws.drop(w.name); err != nil {
		w.volume.mu.Lock()
		defer w.volume.mu.Unlock()
		w.volume.ended = nil
	}
	return true, err
}

// endIfIdle decides and ends in one step, so that nothing comes into use between the two.
func (w *Workspace) endIfIdle() bool {
	v := w.volume
	v.mu.Lock()
	defer v.mu.Unlock()
	open := 0
	v.eachInode(func(i *inode) { open += int(i.opens.Load()) }, func(*node) {})
	if w.users.Load() > 0 || open > 1 { // its tmp always is
		w.gate.touch()
	} else if time.Since(time.Unix(0, w.gate.used.Load())) > w.record.TTL {
		v.ended = errDropped
	}
	return v.ended != nil
}

// Expire drops the workspaces whose TTL has run out, and the checkpoints that are too old. It returns the
// shortest TTL of those that remain, or zero. Call it several times within that, so that what is in use is
// known after a crash too. A workspace that is damaged is left alone.
func (ws *Workspaces) Expire() (shortest time.Duration, err error) {
	err = ws.eachRecord(func(name string, rec record.Workspace) error {
		oldest := now()
		for row, err := range rec.Checkpoints.Rows(ws.store, "") {
			if err == nil {
				oldest = row.Time
			}
			break
		}
		if rec.TTL == 0 && time.Since(oldest) <= ws.opts.Checkpoints.Age {
			return nil
		}
		w, err := ws.Open(name)
		if err != nil {
			return err
		}
		if w.noteUse(false); rec.TTL > 0 {
			shortest = min(cmp.Or(shortest, rec.TTL), rec.TTL)
		}
		return w.amend("trim the checkpoints of", true, func(rec *record.Workspace) error { return ws.opts.Checkpoints.trim(ws.store, &rec.Checkpoints) })
	})
	return shortest, err
}
