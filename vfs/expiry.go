package vfs

import (
	"cmp"
	"errors"
	"sync"
	"time"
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
	return w.amend("set the TTL of", false, func(rec *workspaceRecord) error {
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
	w.noteUse(16)
	return sync.OnceFunc(func() {
		w.gate.touch()
		w.users.Add(-1)
	})
}

// noteUse makes the time of last use durable, once it has moved by more than a part of the TTL, or with no
// part, at all. It does not fail a reader for that.
func (w *Workspace) noteUse(part int64) {
	if !w.gate.mortal.Load() {
		return
	}
	_ = w.amend("", false, func(rec *workspaceRecord) error {
		if used := w.gate.used.Load(); rec.TTL > 0 && (part == 0 || used-rec.Used > int64(rec.TTL)/part) {
			rec.Used = used
		}
		return nil
	})
}

// expired counts being in use as a use.
func (w *Workspace) expired() bool {
	if !w.gate.mortal.Load() || !w.mu.TryLock() { // a commit is a use too
		return false
	}
	ttl := w.record.TTL
	w.mu.Unlock()
	if ttl > 0 && (w.users.Load() > 0 || w.volume.openFiles() > 1) { // its tmp always is
		w.gate.touch()
		return false
	}
	return ttl > 0 && time.Since(time.Unix(0, w.gate.used.Load())) > ttl
}

func (v *volume) openFiles() (count int) {
	v.eachInode(func(i *inode) { count += int(i.opens.Load()) }, func(*node) {})
	return count
}

// Expire drops the workspaces whose TTL has run out, and the checkpoints that are too old. It returns the
// shortest TTL of those that remain, or zero. Call it several times within that, so that what is in use is
// known after a crash too. A workspace that is damaged is left alone.
func (ws *Workspaces) Expire() (shortest time.Duration, err error) {
	err = ws.eachRecord(func(name string, rec workspaceRecord) error {
		oldest := now()
		for row, err := range rec.Checkpoints.Rows(ws.store, "") {
			if err == nil {
				oldest = row.Time
			}
			break
		}
		if rec.TTL == 0 && time.Since(oldest) <= ws.ring.Age {
			return nil
		}
		w, err := ws.Open(name)
		if err != nil {
			return err
		}
		if w.noteUse(16); rec.TTL > 0 {
			shortest = min(cmp.Or(shortest, rec.TTL), rec.TTL)
		}
		return w.amend("trim the checkpoints of", true, func(rec *workspaceRecord) error { return ws.ring.trim(ws.store, &rec.Checkpoints) })
	})
	return shortest, err
}
