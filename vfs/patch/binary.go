package patch

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/lines"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// binary writes the whole of the new file, and of the old if that is small, so that the patch can be reversed.
func (w *writer) binary(c vfs.Change, header string) error {
	var ids [2][sha1.Size]byte
	for i, t := range []*vfs.Tree{c.Old, c.New} {
		if t != nil {
			h := sha1.New()
			_, _ = fmt.Fprintf(h, "blob %d\x00", size(t)) // a hash takes all
			if err := w.copy(h, t); err != nil {
				return err
			}
			h.Sum(ids[i][:0])
		}
	}
	if w.printf("index %x..%x", ids[0], ids[1]); header == "" {
		w.printf(" %o", gitMode(c.New))
	}
	w.printf("\nGIT binary patch\n")
	if err := w.literal(c.New); err != nil || size(c.Old) > lines.MaxSize {
		return err
	}
	return w.literal(c.Old)
}

func size(t *vfs.Tree) int64 {
	if t == nil {
		return 0
	}
	return t.Usage().Bytes
}

func (w *writer) copy(to io.Writer, t *vfs.Tree) error {
	if t == nil {
		return nil
	}
	s, e := tree.Tree(*t).Parts()
	r := tree.NewReader(s, e.Content)
	defer r.Release()
	const step = 1 << 20
	for off := int64(0); off < e.Size; off += step {
		if _, err := io.Copy(to, r.Section(off, min(e.Size, off+step))); err != nil || w.ctx.Err() != nil {
			return cmp.Or(err, context.Cause(w.ctx))
		}
	}
	return nil
}

func (w *writer) literal(t *vfs.Tree) error {
	w.printf("literal %d\n", size(t))
	encoder := &base85{out: w.Writer}
	z := zlib.NewWriter(encoder)
	if err := cmp.Or(w.copy(z, t), z.Close(), encoder.endLine()); err != nil {
		return err
	}
	w.printf("\n")
	return w.Flush()
}

// base85 writes lines of up to 52 bytes, each after a letter for its length. Git's digits are not Ascii85's.
type base85 struct {
	out  *bufio.Writer
	line [52]byte
	n    int
}

const (
	lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

func (b *base85) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		m := copy(b.line[b.n:], p[n:])
		if n, b.n = n+m, b.n+m; b.n == len(b.line) {
			err = b.endLine()
		}
	}
	return n, err
}

func (b *base85) endLine() error {
	if b.n == 0 {
		return nil
	}
	clear(b.line[b.n:])
	text := append(b.out.AvailableBuffer(), lengths[b.n-1])
	for i := 0; i < b.n; i += 4 {
		v := binary.BigEndian.Uint32(b.line[i:])
		text = append(text, digits[v/(85*85*85*85)], digits[v/(85*85*85)%85], digits[v/(85*85)%85], digits[v/85%85], digits[v%85])
	}
	b.n = 0
	_, err := b.out.Write(append(text, '\n'))
	return err
}
