package tree

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"

	"github.com/cairn/cairn/store"
)

// Version names c's bytes. Equal versions prove equal bytes.
func (c *Content) Version() string {
	sum := sha256.Sum256(append(append(appendCounts(nil, c.Size), c.Ref[:]...), c.Inline...))
	return hex.EncodeToString(sum[:16])
}

// Text returns all of c.
func (c *Content) Text(s *store.Store) (string, error) {
	data := make([]byte, c.Size)
	err := c.readWide(s, data, 0)
	return string(data), err
}

// SameBytes reports whether two files are alike. It skips the chunks and holes that they share.
func SameBytes(s *store.Store, a, b Content) (bool, error) {
	if a == b || a.Size != b.Size || a.Newlines != b.Newlines {
		return a == b, nil
	}
	size := min(a.Size, 16<<10)
	bufA, bufB := make([]byte, size), make([]byte, size)
	for off := int64(0); off < a.Size; {
		if a.Inline == "" && b.Inline == "" {
			x, startA, errA := a.extentAt(s, off)
			y, startB, errB := b.extentAt(s, off)
			if errA == nil && errB == nil && x.Digest == y.Digest && (startA == startB || x.Digest.IsZero()) {
				off = min(startA+x.Size, startB+y.Size)
				continue
			}
		}
		n := min(size, a.Size-off)
		if err := a.read(s, bufA[:n], off); err != nil {
			return false, err
		}
		if err := b.read(s, bufB[:n], off); err != nil {
			return false, err
		}
		if !bytes.Equal(bufA[:n], bufB[:n]) {
			return false, nil
		}
		off += n
	}
	return true, nil
}

// Unshared returns about how many bytes are stored for a and not for b, at a cost that depends on that.
func Unshared(s *store.Store, a, b Content) (size int64, err error) {
	const maxNodes = 1024 // past this, whole nodes are counted
	ours, theirs := []store.Chunk{a.top()}, []store.Chunk{b.top()}
	for height := max(a.Height, b.Height); ; height-- {
		ours, theirs = without(ours, theirs), without(theirs, ours)
		if height == 0 || len(ours) == 0 || len(ours)+len(theirs) > maxNodes {
			break
		}
		if a.Height >= height {
			ours, err = itemsOf(s, ours, height)
		}
		if b.Height >= height && err == nil {
			theirs, err = itemsOf(s, theirs, height)
		}
		if err != nil {
			return 0, err
		}
	}
	for _, item := range ours {
		size += item.Size
	}
	return size + int64(len(a.Inline)), nil
}

// without returns the distinct items that are neither holes nor among others.
func without(items, others []store.Chunk) (rest []store.Chunk) {
	seen := map[store.Digest]bool{{}: true}
	for _, item := range others {
		seen[item.Digest] = true
	}
	for _, item := range items {
		if !seen[item.Digest] {
			rest, seen[item.Digest] = append(rest, item), true
		}
	}
	return rest
}

func itemsOf(s *store.Store, nodes []store.Chunk, height uint8) (items []store.Chunk, err error) {
	for _, ref := range nodes {
		n, err := loadExtents(s, ref, int(height)-1)
		if err != nil {
			return nil, err
		}
		items = append(items, n.items...)
	}
	return items, nil
}
