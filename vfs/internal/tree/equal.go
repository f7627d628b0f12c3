package tree

import (
	"bytes"
	"iter"

	"github.com/cairn/cairn/store"
)

// Equal reports whether a and b have the same kinds, modes, names and bytes all the way down.
// Times and inode numbers do not count. It skips what the two share.
func Equal(s *store.Store, a, b *Entry) (bool, error) {
	switch {
	case a.Mode != b.Mode || a.Size != b.Size || a.Newlines != b.Newlines:
		return false, nil
	case a.Content == b.Content:
		return true, nil
	case !a.Mode.IsDir():
		return sameBytes(s, a.Content, b.Content)
	}
	next, stop := iter.Pull2(List(s, b.Ref, ""))
	defer stop()
	for x, err := range List(s, a.Ref, "") {
		if err != nil {
			return false, err
		}
		y, err, ok := next()
		if !ok || err != nil || x.Name != y.Name {
			return false, err
		}
		if same, err := Equal(s, x, y); !same {
			return false, err
		}
	}
	_, err, more := next()
	return !more, err
}

func sameBytes(s *store.Store, a, b Content) (bool, error) {
	size := min(a.Size, windowSize)
	bufA, bufB := make([]byte, size), make([]byte, size)
	for off := int64(0); off < a.Size; off += size {
		if a.Inline == "" && b.Inline == "" {
			x, startA, errA := a.extentAt(s, off)
			y, startB, errB := b.extentAt(s, off)
			if errA == nil && errB == nil && x.Digest.IsZero() && y.Digest.IsZero() {
				off = max(off, min(startA+x.Size, startB+y.Size)-size) // both are holes up to there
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
	}
	return true, nil
}
