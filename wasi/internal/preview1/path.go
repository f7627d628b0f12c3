package preview1

import (
	"strings"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/wire"
)

// text copies the string whose address and length are parameters i and i+1.
func (p *Process) text(a args, i int) (string, error) {
	b := p.mem.slice(a, i)
	if len(b) > wire.MaxPath {
		return "", syscall.ENAMETOOLONG
	}
	return string(b), nil
}

// path returns the directory that parameter fd names and the path at parameter i. As WASI requires,
// the path may not be absolute nor climb out of that directory. A symlink may: it stays in the workspace.
func (p *Process) path(a args, fd, i int, rights uint64) (*descriptor, string, error) {
	d, err := p.file(a.u32(fd), rights, syscall.ENOTDIR)
	if err != nil {
		return nil, "", err
	}
	path, err := p.text(a, i)
	if err == nil && escapes(path) {
		err = syscall.EPERM
	}
	return d, path, err
}

func escapes(path string) bool {
	depth := 0
	for name := range strings.SplitSeq(path, "/") {
		if name == ".." {
			depth--
		} else if name != "" && name != "." {
			depth++
		}
		if depth < 0 {
			return true
		}
	}
	return strings.HasPrefix(path, "/")
}

// follow turns the lookup flags in parameter 1 into a request's.
func follow(a args) uint32 {
	if a.u32(1)&1 == 0 {
		return 0
	}
	return wire.FlagFollow
}

func (p *Process) pathOpen(a args) error {
	const oflags = wire.FlagCreate | wire.FlagDirectory | wire.FlagExclusive | wire.FlagTruncate
	flag, asked, rights := a.u32(4)&oflags|follow(a), a[5], uint64(rightOpen)
	if flag&wire.FlagCreate != 0 {
		rights |= rightCreate
	}
	if flag&wire.FlagTruncate != 0 {
		rights |= rightPathSetSize
	}
	if asked&rightRead != 0 {
		flag |= wire.FlagRead
	}
	if asked&rightWrite != 0 {
		flag |= wire.FlagWrite
	}
	dir, path, err := p.path(a, 0, 2, rights)
	if err != nil {
		return err
	}
	if asked&(rightRead|rightWrite)&^dir.inherit != 0 {
		return wire.ENOTCAPABLE
	}
	out := p.mem.bytes(a.u32(8), 4)
	reply, err := p.call(wire.Message{Op: wire.Open, Handle: dir.handle, Path: path, Flag: flag, Count: firstBytes})
	if err != nil {
		return err
	}
	d := &descriptor{handle: reply.Handle, filetype: reply.Stat.Type, flags: uint16(a[7]) & flagsAll}
	d.rights, d.inherit = dir.grant(asked, d.filetype)
	p.borrow(d, reply, 0, 0)
	le.PutUint32(out, p.install(d))
	return nil
}

func (p *Process) onPath(a args, op wire.Op, right uint64) error {
	dir, path, err := p.path(a, 0, 1, right)
	if err != nil {
		return err
	}
	return p.do(wire.Message{Op: op, Handle: dir.handle, Path: path})
}

func (p *Process) pathCreateDirectory(a args) error { return p.onPath(a, wire.Mkdir, rightMkdir) }
func (p *Process) pathRemoveDirectory(a args) error { return p.onPath(a, wire.Rmdir, rightRmdir) }
func (p *Process) pathUnlinkFile(a args) error      { return p.onPath(a, wire.Unlink, rightUnlink) }

// pathReadlink cuts the target to fit, as POSIX does.
func (p *Process) pathReadlink(a args) error {
	dir, path, err := p.path(a, 0, 1, rightReadlink)
	if err != nil {
		return err
	}
	reply, err := p.call(wire.Message{Op: wire.Readlink, Handle: dir.handle, Path: path})
	if err == nil {
		le.PutUint32(p.mem.bytes(a.u32(5), 4), uint32(copy(p.mem.slice(a, 3), reply.Path)))
	}
	return err
}

// pathSymlink takes an absolute target only from the preopened directory, which is what such a target
// starts at. WASI forbids them, but symlink(2) and os.Symlink go that way, and real tools need them.
func (p *Process) pathSymlink(a args) error {
	target, err := p.text(a, 0)
	if err != nil {
		return err
	}
	dir, path, err := p.path(a, 2, 3, rightSymlink)
	if err != nil {
		return err
	}
	if strings.HasPrefix(target, "/") && !dir.preopen {
		return syscall.EPERM
	}
	return p.do(wire.Message{Op: wire.Symlink, Handle: dir.handle, Path: path, OtherPath: target})
}

func (p *Process) pathRename(a args) error {
	fromDir, from, err := p.path(a, 0, 1, rightRenameFrom)
	if err != nil {
		return err
	}
	toDir, to, err := p.path(a, 3, 4, rightRenameTo)
	if err != nil {
		return err
	}
	return p.do(wire.Message{Op: wire.Rename, Handle: fromDir.handle, Path: from, Other: toDir.handle, OtherPath: to})
}

func (p *Process) pathLink(a args) error {
	fromDir, from, err := p.path(a, 0, 2, rightLinkFrom)
	if err != nil {
		return err
	}
	toDir, to, err := p.path(a, 4, 5, rightLinkTo)
	if err != nil {
		return err
	}
	if follow(a) != 0 {
		return syscall.EINVAL // as in other runtimes
	}
	return p.do(wire.Message{Op: wire.Link, Handle: fromDir.handle, Path: from, Other: toDir.handle, OtherPath: to})
}

// fdReaddir cuts an entry that does not fit, which tells the guest that there is more.
func (p *Process) fdReaddir(a args) error {
	d, err := p.file(a.u32(0), rightList, syscall.ENOTDIR)
	if err != nil {
		return err
	}
	buf, result, cookie := p.mem.slice(a, 1), p.mem.bytes(a.u32(4), 4), a[3]
	used := 0
	// Most guests ask once more at the end. What was added since need not be listed, as in POSIX.
	for more := cookie == 0 || cookie != d.listEnd; more && used < len(buf); {
		reply, err := p.call(wire.Message{Op: wire.List, Handle: d.handle, Offset: int64(cookie), Count: int64(len(buf) - used)})
		if err != nil {
			return err
		}
		used += copy(buf[used:], reply.Data)
		cookie, more, d.listEnd = uint64(reply.Offset), reply.Flag&wire.FlagEnd == 0, 0
		if !more {
			d.listEnd = cookie
		}
	}
	le.PutUint32(result, uint32(used))
	return nil
}
