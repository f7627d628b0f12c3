package nfs

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"syscall"
	"time"

	gonfs "github.com/willscott/go-nfs"
	"github.com/willscott/go-nfs-client/nfs/xdr"

	"github.com/cairn/cairn/host/internal/posix"
	"github.com/cairn/cairn/vfs"
)

// The bits of ACCESS.
const (
	mayRead = 1 << iota
	mayLookup
	mayModify
	mayExtend
	mayDelete
	mayExecute
)

func modeOf(set *gonfs.SetFileAttributes, otherwise fs.FileMode) fs.FileMode {
	if set.SetMode == nil {
		return otherwise
	}
	return posix.Perm(*set.SetMode)
}

func typeOf(mode fs.FileMode) gonfs.FileType {
	switch mode.Type() {
	case fs.ModeDir:
		return gonfs.FileTypeDirectory
	case fs.ModeSymlink:
		return gonfs.FileTypeLink
	case fs.ModeNamedPipe:
		return gonfs.FileTypeFIFO
	case fs.ModeSocket:
		return gonfs.FileTypeSocket
	case fs.ModeDevice:
		return gonfs.FileTypeBlock
	case fs.ModeDevice | fs.ModeCharDevice:
		return gonfs.FileTypeCharacter
	}
	return gonfs.FileTypeRegular
}

// timeOf gives the nearest time from 1970 to 2106.
func timeOf(t time.Time) gonfs.FileTime {
	return gonfs.FileTime{Seconds: uint32(min(max(t.Unix(), 0), math.MaxUint32)), Nseconds: uint32(t.Nanosecond())}
}

// attributes say that the file is the caller's, so that git trusts it on any machine.
func (c *call) attributes(f *file) *gonfs.FileAttribute {
	info := f.info
	if f.source != "" && info.Mode.IsRegular() {
		info = c.open.unsent(f.id, info)
	}
	a := &gonfs.FileAttribute{
		Type: typeOf(info.Mode), FileMode: posix.Bits(info.Mode), Nlink: uint32(max(1, info.Links)), UID: c.uid, GID: c.gid,
		Filesize: uint64(info.Size), Used: uint64(info.Size), FSID: c.export, Fileid: f.id,
		Atime: timeOf(info.AccessTime), Mtime: timeOf(info.ModTime), Ctime: timeOf(info.ModTime),
	}
	// A client keeps a listing until the directory's times change, and a source need not change them.
	if info.IsDir() && (f.source != "" || f.above) {
		if a.Ctime = timeOf(time.Now().Truncate(time.Second)); a.Mtime.Seconds == 0 {
			a.Mtime = a.Ctime
		}
	}
	return a
}

// putAttributes writes a post_op_attr.
func (c *call) putAttributes(f *file) { _ = gonfs.WritePostOpAttrs(&c.reply, c.attributes(f)) }

// putFresh is putAttributes for a file that has been changed.
func (c *call) putFresh(f *file) {
	info, err := c.fs.Lookup(f.dir, f.name)
	if err != nil || f.source == "" && info.Inode != f.info.Inode {
		c.reply.flag(false)
		return
	}
	f.info = info
	c.putAttributes(f)
}

// putChanged writes a wcc_data. It does not say what came before, which would promise that no other door came between.
func (c *call) putChanged(f *file) {
	c.reply.flag(false)
	c.putFresh(f)
}

func (c *call) getattr() error {
	f, err := c.file(c.args.opaque())
	if err != nil {
		return err
	}
	return xdr.Write(&c.reply, c.attributes(f))
}

// access goes by the mode only for running a file. The policy is applied when a file is used.
func (c *call) access() error {
	handle, asked := c.args.opaque(), c.args.word()
	f, err := c.file(handle)
	if err != nil {
		return err
	}
	may := uint32(mayRead | mayModify | mayExtend)
	if f.info.IsDir() {
		may |= mayLookup | mayDelete
	} else if f.info.Mode&0o111 != 0 {
		may |= mayExecute
	}
	if c.ReadOnly {
		may &^= mayModify | mayExtend | mayDelete
	}
	c.putAttributes(f)
	c.reply.words(asked & may)
	return nil
}

func (c *call) setattr() error {
	handle, set := c.args.opaque(), c.args.changes()
	var guard *gonfs.FileTime
	if c.args.word() != 0 {
		guard = &gonfs.FileTime{Seconds: c.args.word(), Nseconds: c.args.word()}
	}
	f, err := c.file(handle)
	if err != nil {
		return err
	}
	if guard != nil && *guard != c.attributes(f).Ctime {
		return status(gonfs.NFSStatusNotSync)
	}
	if err := c.change(f, set); err != nil {
		return err
	}
	c.putChanged(f)
	return nil
}

// change ignores owners, which are not kept, and a symlink's mode.
func (c *call) change(f *file, set *gonfs.SetFileAttributes) error {
	if err := c.open.close(f.id); err != nil {
		return err
	}
	if set.SetSize != nil {
		if err := c.truncate(f, *set.SetSize); err != nil {
			return err
		}
	}
	var attr vfs.Attr
	if set.SetMode != nil && f.info.Mode&fs.ModeSymlink == 0 {
		attr.Perm = new(modeOf(set, 0))
	}
	if set.SetMtime != nil {
		attr.ModTime = *set.SetMtime
	}
	if set.SetAtime != nil {
		attr.AccessTime = *set.SetAtime
	}
	if attr == (vfs.Attr{}) {
		return nil
	}
	err := c.fs.SetAttr(f.dir, f.name, attr)
	if f.source != "" && statusOf(err) == gonfs.NFSStatusNotSupp {
		return nil // a client sets these on each file that it makes, and would take that to have failed
	}
	return err
}

func (c *call) truncate(f *file, size uint64) error {
	if err := f.isRegular(); err != nil {
		return err
	} else if size > vfs.MaxFileSize {
		return syscall.EFBIG
	}
	h, err := c.openFile(f, os.O_WRONLY)
	if err != nil {
		return err
	}
	return errors.Join(h.Truncate(int64(size)), h.Close())
}

func (f *file) isRegular() error {
	if f.info.IsDir() {
		return syscall.EISDIR
	} else if !f.info.Mode.IsRegular() {
		return syscall.EINVAL
	}
	return nil
}
