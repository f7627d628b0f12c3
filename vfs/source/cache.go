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

// An importCache is what the last import of a host path found: its tree, and a mark for each file in it. Its faults
// are no errors.
type importCache struct {
	hold  *store.Store
	name  string
	root  store.Digest
	top   *tree.Entry // nil if there was none
	marks []uint64    // sorted
	began time.Time

	mu   sync.Mutex
	next []uint64
}

func openCache(s *store.Store, hostPath string) *importCache {
	abs, _ := filepath.Abs(hostPath)
	c := &importCache{hold: s.Hold(), name: tree.ImportCache + abs, began: time.Now()}
	c.root, _ = c.hold.Root(c.name)
	o, err := c.hold.Get(c.root)
	if err != nil || o.Kind != tree.KindImport || len(o.Refs) != 2 {
		return c
	}
	top, err := tree.LoadTop(c.hold, o.Refs[0])
	if err != nil {
		return c
	}
	list, _ := tree.LoadTop(c.hold, o.Refs[1])
	if packed, err := list.Text(c.hold); err == nil {
		for c.top = &top; len(packed) >= 8; packed = packed[8:] {
			c.marks = append(c.marks, binary.LittleEndian.Uint64([]byte(packed[:8])))
		}
	}
	return c
}

// mark sums up what the host says of a file before it is read. It is zero if the file changed so lately
// that its clock might not show another change.
func (c *importCache) mark(at string, info fs.FileInfo) uint64 {
	device, inode, changed := identity(info)
	tick := 20 * time.Millisecond
	if changed.Nanosecond()%int(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	if c.began.Sub(changed) < tick {
		return 0
	}
	b := make([]byte, 0, 256)
	for _, n := range [...]uint64{device, inode, uint64(changed.UnixNano()), uint64(info.ModTime().UnixNano()), uint64(info.Size())} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return xxhash.Sum64(append(b, at...))
}

// reuse gives e the bytes that its file had last time, if its mark is the same.
func (c *importCache) reuse(mark uint64, last, e *tree.Entry) bool {
	if _, found := slices.BinarySearch(c.marks, mark); !found || last == nil || !last.Mode.IsRegular() {
		return false
	}
	e.Content = last.Content
	c.add(mark)
	return true
}

func (c *importCache) add(mark uint64) {
	if mark != 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.next = append(c.next, mark)
	}
}

func (c *importCache) save(top tree.Entry) {
	if slices.Sort(c.next); c.top != nil && c.top.Content == top.Content && slices.Equal(c.next, c.marks) || len(c.next) == 0 {
		return
	}
	var list tree.Entry
	packed, err := binary.Append(nil, binary.LittleEndian, c.next)
	if err == nil {
		list.Content, err = tree.ReadContent(c.hold, bytes.NewReader(packed))
	}
	o := store.Object{Kind: tree.KindImport, Refs: make([]store.Digest, 2)}
	for i, e := range []tree.Entry{top, list} {
		if err == nil {
			o.Refs[i], err = tree.PutRoot(c.hold, e)
		}
	}
	if err != nil {
		return
	}
	if root, err := c.hold.Put(o); err == nil {
		_ = c.hold.MoveRoot(c.name, c.root, root)
	}
}
