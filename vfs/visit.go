package vfs

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// A Visit is one writer's long stay in a workspace, such as a mount's. The workspace does not expire meanwhile.
type Visit struct {
	w       *Workspace
	action  string
	bursts  bool
	session session
	files   FS
	done    func()

	listener atomic.Pointer[Listener]
}

// visitors are the Visits of one workspace.
type visitors struct {
	mu   sync.Mutex // held to replace the list
	list atomic.Pointer[[]*Visit]
}

func (vs *visitors) all() []*Visit {
	if list := vs.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (vs *visitors) edit(change func([]*Visit) []*Visit) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	vs.list.Store(new(change(slices.Clone(vs.all()))))
}

// VisitOptions are for [Workspace.Visit]. They may be nil.
type VisitOptions struct {
	// Bursts makes its work so far a checkpoint whenever another writer is about to make one, so that an undo finds them in order.
	Bursts bool
}

// Visit begins a stay, whose checkpoints have action as their message.
func (w *Workspace) Visit(action string, opts *VisitOptions) *Visit {
	v := &Visit{w: w, action: action, bursts: opts != nil && opts.Bursts, session: session{lasting: true}, done: w.Use()}
	plain := *w.gate.specials
	plain.plain = true
	v.files = &router{own: &gated{&plain, w.gate, &v.session}, w: w.live}
	w.gate.visitors.edit(func(list []*Visit) []*Visit { return append(list, v) })
	return v
}

// FS returns the workspace's files and routes, where /tmp and /dev are names like any other.
func (v *Visit) FS() FS { return v.files }

// Checkpoint commits. What was changed through the Visit since the last call becomes a checkpoint, as with
// [Workspace.Record].
func (v *Visit) Checkpoint() error {
	return v.w.wrap("commit", cmp.Or(v.endBurst(), v.w.flushRoutes()))
}

func (v *Visit) endBurst() error {
	v.w.gate.mu.RLock()
	idle := v.session.hold == nil
	v.w.gate.mu.RUnlock()
	if idle {
		return nil
	}
	return v.w.end(&v.session, v.action)
}

// endBursts is called with no lock held. Whatever makes it fail will meet the caller too.
func (w *live) endBursts() {
	latest := func(a, b *Visit) int { return cmp.Compare(a.session.last.Load(), b.session.last.Load()) }
	for _, v := range slices.SortedFunc(slices.Values(w.gate.visitors.all()), latest) {
		if v.bursts {
			_ = v.endBurst()
		}
	}
}

// Err returns nil, or why the workspace can no longer be used: it was dropped, or its store was closed.
func (v *Visit) Err() error { return v.w.volume.err() }

// Close is the last Checkpoint. Nothing may be changed through the Visit after it.
func (v *Visit) Close() error {
	defer v.done()
	defer v.w.gate.settle()
	v.w.gate.visitors.edit(func(list []*Visit) []*Visit {
		return slices.DeleteFunc(list, func(other *Visit) bool { return other == v })
	})
	return v.Checkpoint()
}
