package vfs_test

import (
	"errors"
	"io"
	"syscall"
	"testing"

	"github.com/cairn/cairn/vfs"
)

func TestATransactionIsAllOrNoneAndUnseen(t *testing.T) {
	f := newFixture(t, "a", "0")
	for _, result := range []error{io.ErrUnexpectedEOF, nil} {
		wantErr(t, f.Update("", func(files *vfs.Files) error {
			script(files, "w a 1; w d/b 1")
			f.has("a=0")
			return result
		}), result)
	}
	f.crash()
	f.has("a=1 d/b=1")
}

func TestAKeyIsUsedOnce(t *testing.T) {
	f, calls := newFixture(t), 0
	once := func(key string, result error) (string, bool) {
		receipt, repeated, err := f.UpdateOnce("", key, func(files *vfs.Files) ([]byte, error) {
			calls++
			script(files, "w "+key+" x")
			return []byte("for " + key), result
		})
		wantErr(t, err, result)
		return string(receipt), repeated
	}
	once("a", io.EOF)
	once("a", nil)
	once("b", nil)
	check(f.Restore("base"))
	must(f.all.Collect(t.Context()))
	f.crash()
	if receipt, repeated := once("a", nil); receipt != "for a" || !repeated || calls != 3 {
		t.Errorf("%q, %v, after %d calls", receipt, repeated, calls)
	}
	f.has("")
}

func TestTryMergesOrKeepsAside(t *testing.T) {
	f := newFixture(t, "p", poem)
	try := func(inside, meanwhile string, result error) error {
		return f.Try(t.Context(), "job", func(files *vfs.Files) error {
			script(files, inside)
			script(f.Files, meanwhile)
			must(f.all.Collect(t.Context()))
			return result
		})
	}
	wantErr(t, try("rm p", "", io.EOF), io.EOF)
	check(try("s p one 1; w /tmp/kept k", "s p six 6", nil))
	f.has("p=1,two,three,four,five,6,")
	f.want("/tmp/kept", "k")

	conflict, _ := errors.AsType[*vfs.ConflictError](try("s p 1 job; w new x", "s p 1 other; s p 6 VI", nil))
	f.crash()
	f.has("p=other,two,three,four,five,VI,")
	must(f.all.Collect(t.Context()))
	must(f.Merge(t.Context(), f.Workspace, conflict.Snapshot, vfs.Theirs))
	f.has("new=x p=job,two,three,four,five,VI,")

	defer func(was int) { *vfs.MaxAside = was }(*vfs.MaxAside)
	*vfs.MaxAside = 1
	wantErr(t, try("s p two job", "s p two other", nil), syscall.ENOSPC)
	check(f.DropSnapshot(conflict.Snapshot))
	if _, kept := errors.AsType[*vfs.ConflictError](try("s p three job", "s p three other", nil)); !kept {
		t.Error("with room again, a conflict was not kept")
	}
}
