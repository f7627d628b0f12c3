package remote

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"syscall"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/internal/raw"
)

// Limits, which hold for whatever a remote says.
const (
	packTarget = 4 << 20  // a pack is sent once it has this much
	maxEntry   = 32 << 20 // an object, with the places of all that it refers to
	maxPack    = 64 << 20
	maxHeight  = 4096
)

type packID [16]byte

func newPackID() packID { return packID(random(len(packID{}))) }

func (id packID) String() string { return hex.EncodeToString(id[:]) }
func (id packID) key() string    { return packsDir + "/" + id.String() }

func parsePackID(name string) (id packID, ok bool) {
	b, err := hex.DecodeString(name)
	copy(id[:], b)
	return id, err == nil && id.String() == name
}

// A place is where an object is in a remote.
type place struct {
	pack           packID
	offset, length int
	height         int // 0 without references; otherwise more than theirs, but for history
}

func (p place) end() int { return p.offset + p.length }

// append leaves out the pack if it is that of the place before.
func (p place) append(b []byte, before packID) []byte {
	if p.pack == before {
		b = binary.AppendUvarint(b, uint64(p.height)<<1)
	} else {
		b = append(binary.AppendUvarint(b, uint64(p.height)<<1|1), p.pack[:]...)
	}
	return binary.AppendUvarint(binary.AppendUvarint(b, uint64(p.offset)), uint64(p.length))
}

// A decoder returns zeros once it has met a fault.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) number(most uint64) int {
	v, n := binary.Uvarint(d.rest)
	if d.bad = d.bad || n <= 0 || v > most; d.bad {
		return 0
	}
	d.rest = d.rest[n:]
	return int(v)
}

func (d *decoder) bytes(n int) (b []byte) {
	if d.bad = d.bad || n > len(d.rest); !d.bad {
		b, d.rest = d.rest[:n:n], d.rest[n:]
	}
	return b
}

func (d *decoder) place(before packID) place {
	first := d.number(maxHeight<<1 | 1)
	p := place{pack: before, height: first >> 1}
	if first&1 != 0 {
		copy(p.pack[:], d.bytes(len(p.pack)))
	}
	p.offset, p.length = d.number(maxPack), d.number(maxEntry)
	d.bad = d.bad || p.length == 0 || p.end() > maxPack
	return p
}

var errMalformed = errors.New("it is malformed")

func (d *decoder) finish() error {
	if d.bad || len(d.rest) > 0 {
		return errMalformed
	}
	return nil
}

// An entry is an object in a pack, with the place of each of its references.
type entry struct {
	raw.Record
	places []place
}

// A want is an object to fetch.
type want struct {
	digest raw.Digest
	place
}

// parseEntry takes the sealed bytes at a place.
func (r *Remote) parseEntry(w want, sealed []byte) (e entry, err error) {
	plain, err := r.sealer.open(sealed, w.pack.key(), w.offset)
	if err != nil {
		return e, err
	}
	d := decoder{rest: plain}
	if e.Record, err = r.client.raw.Verify(w.digest, d.bytes(d.number(maxEntry))); err != nil {
		return e, errors.New("an object in it does not match its digest")
	}
	limit, before := w.height, w.pack
	if e.Kind == r.client.opts.History && limit > 0 {
		limit++
	}
	for i := 0; i < len(e.Refs) && !d.bad; i++ {
		p := d.place(before)
		e.places, before, d.bad = append(e.places, p), p.pack, d.bad || p.height >= limit
	}
	return e, d.finish()
}

// DamageError says that a pack or a name is missing, or is not as it was written. It is [store.ErrDamaged].
type DamageError struct {
	File string // its key
	Err  error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the remote's %s is damaged: %v", e.File, e.Err)
}
func (e *DamageError) Unwrap() []error { return []error{store.ErrDamaged, syscall.EIO} }

var (
	errMissing = errors.New("it is missing")
	errShort   = errors.New("it is too short")
)

// A packer fills one pack.
type packer struct {
	id     packID
	data   []byte
	leaves []want
	plain  []byte
}

func (p *packer) add(s sealer, d raw.Digest, e entry, height int) place {
	if p.data == nil {
		p.id, p.data = newPackID(), make([]byte, 0, 64<<10)
	}
	b, before := append(binary.AppendUvarint(p.plain[:0], uint64(len(e.Bytes))), e.Bytes...), p.id
	for _, at := range e.places {
		b, before = at.append(b, before), at.pack
	}
	at := place{pack: p.id, offset: len(p.data), height: height}
	if p.plain = b; len(p.data)+len(b)+64 > cap(p.data) && cap(p.data) < packTarget {
		p.data = append(make([]byte, 0, packTarget+packTarget/8), p.data...)
	}
	p.data = s.seal(p.data, p.id.key(), b)
	if at.length = len(p.data) - at.offset; height == 0 {
		p.leaves = append(p.leaves, want{d, at})
	}
	return at
}

// finish adds the index, and its length.
func (p *packer) finish(s sealer) []byte {
	var index []byte
	for _, w := range p.leaves {
		index = w.append(append(index, w.digest[:]...), p.id)
	}
	data := s.seal(p.data, p.id.key(), index)
	return binary.BigEndian.AppendUint32(data, uint32(len(data)-len(p.data)))
}

func parseIndex(id packID, plain []byte) (leaves []want, err error) {
	d := decoder{rest: plain}
	for len(d.rest) > 0 && !d.bad {
		var w want
		copy(w.digest[:], d.bytes(len(w.digest)))
		w.place = d.place(id)
		leaves, d.bad = append(leaves, w), d.bad || w.pack != id || w.height != 0
	}
	return leaves, d.finish()
}
