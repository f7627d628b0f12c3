// Package audit keeps bounded logs in a store, and notes the paths that a filesystem's user touches.
package audit

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/store"
)

// syncDelay is the longest that a row waits to be durable, if no commit comes first.
const syncDelay = 200 * time.Millisecond

// Limits bound the logs.
type Limits struct {
	Each    int64 // bytes in one
	Dropped int64 // bytes in all those that have no workspace
}

// Logs are named, so that no workspace can crowd out the record of another. A row's key is its log's name and how
// many bytes came before it, so a log is measured and trimmed without being read.
type Logs struct {
	store  *store.Store
	table  store.Table
	limits Limits

	mu     sync.Mutex
	ends   map[string]int64
	timer  *time.Timer // nil unless a row awaits a sync
	closed bool
}

// New returns the logs of s.
func New(s *store.Store, limits Limits) *Logs {
	return &Logs{store: s, table: s.Table("audit"), limits: limits, ends: map[string]int64{}}
}

func key(name string, offset int64) string {
	return string(binary.BigEndian.AppendUint64([]byte(name+"\x00"), uint64(offset)))
}

func parseKey(key string) (name string, offset int64) {
	name, rest, _ := strings.Cut(key, "\x00")
	return name, int64(binary.BigEndian.Uint64([]byte(rest + "\x00\x00\x00\x00\x00\x00\x00\x00")))
}

func after(name string) string { return name + "\x01" }

func (l *Logs) end(name string) (int64, error) {
	if end, ok := l.ends[name]; ok {
		return end, nil
	}
	rows, err := l.table.Scan(key(name, 0), after(name), -1)
	if len(rows) == 0 {
		return 0, err
	}
	_, offset := parseKey(rows[0].Key)
	return offset + int64(len(rows[0].Value)), nil
}

// Append adds a row and returns its key. In the same step it removes the row of an earlier key, if that is not empty.
func (l *Logs) Append(name string, value []byte, replaces string) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	start, err := l.end(name)
	if err != nil || l.closed {
		return "", cmp.Or(err, store.ErrClosed)
	}
	rows := []store.Row{{Key: key(name, start), Value: value}}
	if replaces != "" {
		rows = append(rows, store.Row{Key: replaces})
	}
	if err := l.table.Write(rows...); err != nil {
		return "", err
	}
	if len(l.ends) > 10_000 {
		clear(l.ends)
	}
	end, step := start+int64(len(value)), max(1, l.limits.Each/16)
	if l.ends[name] = end; end/step != start/step && end > l.limits.Each-step {
		_ = l.table.Clear(key(name, 0), key(name, min(start, end-l.limits.Each+step))) // the next step tries again
	}
	if l.timer == nil {
		l.timer = time.AfterFunc(syncDelay, func() { _ = l.sync() }) // a store that fails says so to every writer
	}
	return rows[0].Key, nil
}

func (l *Logs) sync() error {
	l.mu.Lock()
	waiting := l.timer != nil
	if waiting {
		l.timer.Stop()
		l.timer = nil
	}
	l.mu.Unlock()
	if !waiting {
		return nil
	}
	return l.store.Sync()
}

// Close makes the rows durable.
func (l *Logs) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	return l.sync()
}

// Rows yields a log, oldest first.
func (l *Logs) Rows(name string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for from := key(name, 0); ; {
			rows, err := l.table.Scan(from, after(name), 1000)
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(rows) == 0 {
				return
			}
			for _, row := range rows {
				if !yield(row.Value, nil) {
					return
				}
			}
			from = rows[len(rows)-1].Key + "\x00"
		}
	}
}

// Trim removes logs that are not in use while they are over their limit, starting with those whose last row is
// the oldest.
func (l *Logs) Trim(inUse func(name string) bool, timeOf func(row []byte) time.Time) error {
	type log struct {
		name      string
		size, end int64
		last      time.Time
	}
	var logs []log
	var total int64
	for from := ""; ; {
		first, err := l.table.Scan(from, "", 1)
		if err != nil {
			return err
		} else if len(first) == 0 {
			break
		}
		name, start := parseKey(first[0].Key)
		if from = after(name); inUse(name) {
			continue
		}
		if last, _ := l.table.Scan(first[0].Key, from, -1); len(last) > 0 {
			_, end := parseKey(last[0].Key)
			size := end - start + int64(len(last[0].Value))
			logs, total = append(logs, log{name, size, end + 1, timeOf(last[0].Value)}), total+size
		}
	}
	slices.SortFunc(logs, func(a, b log) int { return a.last.Compare(b.last) })
	for i := 0; total > l.limits.Dropped; i++ {
		if err := l.table.Clear(key(logs[i].name, 0), key(logs[i].name, logs[i].end)); err != nil {
			return err
		}
		total -= logs[i].size
	}
	return nil
}
