package tree

import (
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/store"
)

// A Table is a directory put to another use: its rows name objects of any kind. The zero Table is empty.
type Table store.Digest

// rowMode is that of no real entry, since a symlink has all permissions.
const rowMode = fs.ModeSymlink

// A Row is an entry of a Table.
type Row struct {
	Name   string
	Ref    store.Digest
	Weight int64
	Time   time.Time
}

func rowOf(e *Entry) Row { return Row{e.Name, e.Ref, e.Size, e.Mtime} }

// Get returns the row of a name, whose Ref is zero if there is none.
func (t Table) Get(s *store.Store, name string) (Row, error) {
	e, _, err := Lookup(s, store.Digest(t), name)
	return rowOf(&e), err
}

// Rows yields those whose names sort after the given one.
func (t Table) Rows(s *store.Store, after string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for e, err := range List(s, store.Digest(t), after) {
			if err != nil {
				yield(Row{}, err)
			} else if !yield(rowOf(e), nil) {
				return
			}
		}
	}
}

// All returns the rows in order.
func (t Table) All(s *store.Store) (rows []Row, err error) {
	for row, err := range t.Rows(s, "") {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// Size returns the number of rows and the sum of their weights, at the cost of one page.
func (t Table) Size(s *store.Store) (rows, weight int64, err error) {
	if t == (Table{}) {
		return 0, 0, nil
	}
	p, err := loadPage(s, store.Digest(t), anyHeight)
	if err != nil {
		return 0, 0, err
	}
	sum := totalsOf(p.height, p.entries)
	return sum.Files, sum.Bytes, nil
}

// Set adds or replaces rows of distinct names, and removes those whose Ref is zero.
func (t *Table) Set(s *store.Store, rows ...Row) error {
	changes := make([]Change, len(rows))
	for i, row := range rows {
		content := Content{Ref: row.Ref, Size: min(row.Weight, MaxFileSize)}
		changes[i] = Change{Entry{Name: row.Name, Mode: rowMode, Mtime: row.Time, Atime: row.Time, Content: content}, row.Ref.IsZero()}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Name, b.Name) })
	// Its pages are small, since nearly every commit rewrites one.
	dir, err := edit(pageShape{s, 4}, Entry{Content: Content{Ref: store.Digest(*t)}}, changes)
	*t = Table(dir.Ref)
	return err
}

// KeepNewest removes the rows with the earliest times, until at most n are left.
func (t *Table) KeepNewest(s *store.Store, n int) error {
	rows, err := t.All(s)
	if err != nil || len(rows) <= n {
		return err
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return b.Time.Compare(a.Time) })
	for i := range rows[n:] {
		rows[n+i].Ref = store.Digest{}
	}
	return t.Set(s, rows[n:]...)
}

// MarshalText is that of a digest.
func (t Table) MarshalText() ([]byte, error) { return store.Digest(t).MarshalText() }

// UnmarshalText is that of a digest.
func (t *Table) UnmarshalText(text []byte) error { return (*store.Digest)(t).UnmarshalText(text) }
