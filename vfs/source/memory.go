package source

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// memory is what the last import of a host path found: its tree, and a mark for each file in it. It is only
// a cache, so its faults are no errors.
type memory struct {
	hold  *store.Store
	name  string
	root  store.Digest
	top   *tree.Entry // nil if there was none
	marks []uint64    // sorted
	began time.Time

	mu   sync.Mutex
	next []uint64
}

func recall(s *store.Store, hostPath string) *memory {
	abs, _ := filepath.Abs(hostPath)
	m := &memory{hold: s.Hold(), name: tree.ImportCache + abs, began: time.Now()}
	m.root, _ = m.hold.Root(m.name)
	o, err := m.hold.Get(m.root)
	if err != nil || o.Kind != tree.KindImport || len(o.Refs) != 2 {
		return m
	}
	top, err := tree.LoadTop(m.hold, o.Refs[0])
	if err != nil {
		return m
	}
	list, _ := tree.LoadTop(m.hold, o.Refs[1])
	if packed, err := list.Text(m.hold); err == nil {
		for m.top = &top; len(packed) >= 8; packed = packed[8:] {
			m.marks = append(m.marks, binary.LittleEndian.Uint64([]byte(packed[:8])))
		}
	}
	return m
}

// mark sums up what the host says of a file before it is read. It is zero if the file changed so lately
// that its clock might not show another change.
func (m *memory) mark(at string, info fs.FileInfo) uint64 {
	device, inode, changed := identity(info)
	tick := 20 * time.Millisecond
	if changed.Nanosecond()%int(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	if m.began.Sub(changed) < tick {
		return 0
	}
	b := make([]byte, 0, 256)
	for _, n := range [...]uint64{device, inode, uint64(changed.UnixNano()), uint64(info.ModTime().UnixNano()), uint64(info.Size())} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return xxhash.Sum64(append(b, at...))
}

// reuse gives e the bytes that its file had last time, if its mark is the same.
func (m *memory) reuse(mark uint64, last, e *tree.Entry) bool {
	if _, found := slices.BinarySearch(m.marks, mark); !found || last == nil || !last.Mode.IsRegular() {
		return false
	}
	e.Content = last.Content
	m.add(mark)
	return true
}

func (m *memory) add(mark uint64) {
	if mark != 0 {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.next = append(m.next, mark)
	}
}

func (m *memory) save(top tree.Entry) {
	if slices.Sort(m.next); m.top != nil && m.top.Content == top.Content && slices.Equal(m.next, m.marks) || len(m.next) == 0 {
		return
	}
	var list tree.Entry
	packed, err := binary.Append(nil, binary.LittleEndian, m.next)
	if err == nil {
		list.Content, err = tree.ReadContent(m.hold, bytes.NewReader(packed))
	}
	o := store.Object{Kind: tree.KindImport, Refs: make([]store.Digest, 2)}
	for i, e := range []tree.Entry{top, list} {
		if err == nil {
			o.Refs[i], err = tree.PutRoot(m.hold, e)
		}
	}
	if err != nil {
		return
	}
	if root, err := m.hold.Put(o); err == nil {
		_ = m.hold.MoveRoot(m.name, m.root, root)
	}
}
