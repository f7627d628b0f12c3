package preview1

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/wire"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// More descriptors than slots share a few files, which the guest and someone else both change.
func TestLoansNeverShowOldBytes(t *testing.T) {
	s := must(store.OpenMemory(nil))
	defer s.Close()
	w := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil))
	b := must(broker.New(t.Context(), nil, broker.Config{FS: w.Unwrap(), Limits: broker.Limits{OpenFiles: 100, Written: 1 << 40}}))
	defer b.Close()
	p, r := NewProcess(b, true), rand.New(rand.NewPCG(1, 1))

	var files [3]*vfs.File
	for i := range files {
		files[i] = must(w.OpenFile(fmt.Sprint(i), os.O_RDWR|os.O_CREATE, 0o644))
	}
	fds := make([]*descriptor, wire.Slots+4)
	for step := range 30_000 {
		i := r.IntN(len(fds))
		if r.IntN(4) > 0 {
			i %= 5 // so that loans last
		}
		d, file, offset := fds[i], files[i%len(files)], r.Int64N(100_000)
		data := bytes.Repeat([]byte{byte(step)}, 1+r.IntN(9000))
		switch op := r.IntN(100); {
		case d == nil:
			reply := must(p.call(wire.Message{Op: wire.Open, Path: fmt.Sprint(i % len(files)), Flag: wire.FlagRead | wire.FlagWrite, Count: firstBytes}))
			fds[i] = &descriptor{handle: reply.Handle}
			p.borrow(fds[i], reply, 0, 0)
		case op < 4:
			must(0, p.release(d))
			fds[i] = nil
		case op < 8:
			must(p.write(d, [][]byte{data}, wire.Message{Op: wire.Write}, &offset))
		case op < 10:
			must(0, p.do(wire.Message{Op: wire.Truncate, Handle: d.handle, Count: offset}))
		case op < 13: // the guest could learn of this from any reply
			must(file.WriteAt(data, offset))
			must(p.call(wire.Message{Op: wire.Stat, Path: "."}))
		case op < 15: // or by waiting
			must(file.WriteAt(data, offset))
			p.heard = p.heard.Add(-time.Second)
		default:
			if op < 25 {
				d.offset = offset
			}
			want := make([]byte, len(data))
			wanted, _ := file.ReadAt(want, d.offset)
			n, _ := p.readAt(d, data, d.offset)
			if size := must(p.statOf(d)).Size; !bytes.Equal(data[:n], want[:wanted]) || int64(size) != must(file.Stat()).Size {
				t.Fatalf("step %d: read %d bytes for %d at %d, of %d", step, n, wanted, d.offset, size)
			}
			d.offset += int64(n)
		}
	}
}
