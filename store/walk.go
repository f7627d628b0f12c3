package store

import (
	"context"
	"errors"
)

// A walker follows references. It reads only the objects that have any.
type walker struct {
	store *Store
	stack []Digest
	// visit reports whether to go on below an object. One that is only queued, or missing, has a zero key.
	visit func(Digest, *indexEntry) bool
}

// run empties the stack. After an error it can carry on.
func (w *walker) run(ctx context.Context) error {
	for len(w.stack) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		d := w.stack[len(w.stack)-1]
		w.stack = w.stack[:len(w.stack)-1]
		// Two writers can put an object at once, so one that is queued may be stored as well.
		rec := w.store.queue.find(d)
		e, err := w.store.locate(d)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return objectError(d, err)
		} else if err != nil && rec != nil {
			e.Info = rec.info()
		}
		if !w.visit(d, &e) || e.Refs == 0 {
			continue
		}
		err = w.store.withRecord(d, func(rec record) error {
			f, err := rec.fields()
			w.stack = append(w.stack, f.references()...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

const pageLength = 1 << 12

// A perObject has a value for each object. Those that are stored go by sequence number, which takes no key.
type perObject[T any] struct {
	pages  map[uint64]*[pageLength]T
	others map[Digest]*T
}

func (t *perObject[T]) at(d Digest, e *indexEntry) *T {
	if t.pages == nil {
		t.pages, t.others = map[uint64]*[pageLength]T{}, map[Digest]*T{}
	}
	if e.key == (location{}) {
		if t.others[d] == nil {
			t.others[d] = new(T)
		}
		return t.others[d]
	}
	seq := e.key.seq()
	if t.pages[seq/pageLength] == nil {
		t.pages[seq/pageLength] = new([pageLength]T)
	}
	return &t.pages[seq/pageLength][seq%pageLength]
}
