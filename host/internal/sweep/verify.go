package sweep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
)

// ErrWrongBytes is a subject that read back something other than the original.
var ErrWrongBytes = errors.New("it read back the wrong bytes")

const verifyBlock = 256 << 10

// verify compares the first size bytes of f with the original.
func (s *Sweep) verify(ctx context.Context, f io.ReaderAt, size int64) error {
	got, want := make([]byte, verifyBlock), make([]byte, verifyBlock)
	for off := int64(0); off < size; off += verifyBlock {
		part := got[:min(verifyBlock, size-off)]
		if err := cmp.Or(context.Cause(ctx), readFull(f, part, off)); err != nil {
			return err
		}
		if err := s.compare(part, off, want); err != nil {
			return err
		}
	}
	return nil
}

// verifyLast checks what each reader read last. Checking every read would be most of what was timed.
func (s *Sweep) verifyLast(readers []*reader) error {
	want := make([]byte, verifyBlock)
	for _, r := range readers {
		for at := 0; r.last >= 0 && at < len(r.buf); at += verifyBlock {
			if err := s.compare(r.buf[at:min(len(r.buf), at+verifyBlock)], r.last+int64(at), want); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sweep) compare(got []byte, off int64, scratch []byte) error {
	want := scratch[:len(got)]
	if err := readFull(s.Original, want, off); err != nil {
		return fmt.Errorf("read the original: %w", err)
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("%w, among the %d at offset %d", ErrWrongBytes, len(got), off)
	}
	return nil
}
