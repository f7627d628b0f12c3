package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync"
)

// A record is an object as it is stored:
//
//	digest, kind, count of refs (uvarint), refs, size of data (uvarint), codec, encoded data
//
// It repeats its digest, so that a reader that has found one chunk can tell whether the record after
// it is the next that it wants, without the index.
type record []byte

var errBadRecord = fmt.Errorf("%w: malformed record", ErrDamaged)

// smallNode is the size below which zstd spends far more on its tables than it saves. A commit has several such.
const smallNode = 1 << 10

var scratch = sync.Pool{New: func() any { return new([]byte) }}

func newRecord(d Digest, o Object, codec Codec) record {
	buf := scratch.Get().(*[]byte)
	defer scratch.Put(buf)
	b := o.appendHeader(append((*buf)[:0], d[:]...))
	b = binary.AppendUvarint(b, uint64(len(o.Data)))
	if len(o.Refs) > 0 && len(o.Data) < smallNode {
		codec = S2
	}
	*buf = codec.appendEncoded(b, o.Data)
	return bytes.Clone(*buf)
}

func (r record) digest() Digest { return Digest(r) }

func (r record) holds(d Digest) bool { return len(r) > len(d) && r.digest() == d }

// fields are the parts of a record; the slices alias it.
type fields struct {
	kind    byte
	refs    []byte
	size    int
	encoded []byte // starts with the codec
}

func (r record) fields() (f fields, err error) {
	const digestSize = len(Digest{})
	if len(r) <= digestSize {
		return f, errBadRecord
	}
	f.kind, r = r[digestSize], r[digestSize+1:]
	refs, n := binary.Uvarint(r)
	if n <= 0 || refs > uint64((len(r)-n)/digestSize) {
		return f, errBadRecord
	}
	f.refs, r = r[n:n+int(refs)*digestSize], r[n+int(refs)*digestSize:]
	size, n := binary.Uvarint(r)
	if n <= 0 || size > maxObjectSize || len(r) == n {
		return f, errBadRecord
	}
	f.size, f.encoded = int(size), r[n:]
	return f, nil
}

func (f fields) references() (refs []Digest) {
	if len(f.refs) > 0 {
		refs = make([]Digest, len(f.refs)/len(Digest{}))
	}
	for i := range refs {
		refs[i] = Digest(f.refs[i*len(Digest{}):])
	}
	return refs
}

func (r record) object() (Object, error) {
	f, err := r.fields()
	if err != nil {
		return Object{}, err
	}
	o := Object{Kind: f.kind, Refs: f.references(), Data: make([]byte, f.size, f.size+decodeSlack)}
	return o, decode(o.Data, f.encoded)
}

// chunk decodes a chunk of exactly len(dst) bytes. It may scribble on dst's spare capacity.
func (r record) chunk(dst []byte) error {
	f, err := r.fields()
	if err != nil {
		return err
	}
	if f.kind != 0 || f.size != len(dst) {
		return fmt.Errorf("%w: not a chunk of %d bytes", ErrDamaged, len(dst))
	}
	return decode(dst, f.encoded)
}
