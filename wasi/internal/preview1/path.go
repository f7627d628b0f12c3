package preview1

import (
	"os"
	"strings"
	"syscall"

	"github.com/cairn/cairn/vfs"
)

const lookupFollow = 1

// Preview1 has no modes, so new files get those that a user expects.
const (
	filePerm = 0o644
	dirPerm  = 0o755
)

// text copies the string whose address and length are parameters i and i+1.
func (p *Process) text(a args, i int) (string, error) {
	b := p.mem.slice(a, i)
	if len(b) > vfs.MaxDepth*(vfs.MaxName+1) {
		return "", syscall.ENAMETOOLONG
	}
	return string(b), nil
}

// path returns the directory that parameter fd names and the path at parameter i. As WASI requires,
// the path may not be absolute nor climb out of that directory. A symlink may: it stays in the workspace.
func (p *Process) path(a args, fd, i int) (*vfs.Files, string, error) {
	d, err := p.file(a.u32(fd), syscall.ENOTDIR)
	if err != nil {
		return nil, "", err
	}
	if d.filetype != typeDirectory {
		return nil, "", syscall.ENOTDIR
	}
	path, err := p.text(a, i)
	if err == nil && escapes(path) {
		err = syscall.EPERM
	}
	return p.files.In(d.file), path, err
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

// openFlags has the flag of vfs for each bit of path_open's oflags.
var openFlags = [...]int{os.O_CREATE, vfs.OpenDirectory, os.O_EXCL, os.O_TRUNC}

func (p *Process) pathOpen(a args) error {
	files, path, err := p.path(a, 0, 2)
	if err != nil {
		return err
	}
	out := p.mem.bytes(a.u32(8), 4)
	d := &descriptor{rights: a[5], inherit: a[6], flags: uint16(a[7]) & flagsAll}
	flag := os.O_RDONLY
	if d.rights&rightWrite != 0 {
		flag = os.O_RDWR // the rights say whether it may be read
	}
	for bit, f := range openFlags {
		if a.u32(4)>>bit&1 != 0 {
			flag |= f
		}
	}
	if a.u32(1)&lookupFollow == 0 {
		flag |= vfs.OpenNoFollow
	}
	fd, err := p.freeSlot()
	if err != nil {
		return err
	}
	if d.file, err = files.OpenFile(path, flag, filePerm); err != nil {
		return err
	}
	info, err := d.file.Stat()
	if err != nil {
		_ = d.close()
		return err
	}
	if d.filetype = filetype(info.Mode); info.IsDir() {
		d.rights &= rightsOfDir
	} else {
		d.rights &= rightsOfFile
	}
	p.fds[fd] = d
	le.PutUint32(out, uint32(fd))
	return nil
}

func (p *Process) onPath(a args, op func(*vfs.Files, string) error) error {
	files, path, err := p.path(a, 0, 1)
	if err != nil {
		return err
	}
	return op(files, path)
}

func (p *Process) pathCreateDirectory(a args) error {
	return p.onPath(a, func(files *vfs.Files, path string) error { return files.Mkdir(path, dirPerm) })
}

func (p *Process) pathRemoveDirectory(a args) error { return p.onPath(a, (*vfs.Files).Rmdir) }

func (p *Process) pathUnlinkFile(a args) error { return p.onPath(a, (*vfs.Files).Unlink) }

// pathReadlink cuts the target to fit, as POSIX does.
func (p *Process) pathReadlink(a args) error {
	return p.onPath(a, func(files *vfs.Files, path string) error {
		target, err := files.Readlink(path)
		if err == nil {
			le.PutUint32(p.mem.bytes(a.u32(5), 4), uint32(copy(p.mem.slice(a, 3), target)))
		}
		return err
	})
}

func (p *Process) pathSymlink(a args) error {
	target, err := p.text(a, 0)
	if err != nil {
		return err
	}
	files, path, err := p.path(a, 2, 3)
	if err != nil {
		return err
	}
	return files.Symlink(target, path)
}

func (p *Process) pathRename(a args) error {
	fromDir, from, err := p.path(a, 0, 1)
	if err != nil {
		return err
	}
	toDir, to, err := p.path(a, 3, 4)
	if err != nil {
		return err
	}
	return fromDir.RenameTo(from, toDir, to)
}

func (p *Process) pathLink(a args) error {
	fromDir, from, err := p.path(a, 0, 2)
	if err != nil {
		return err
	}
	toDir, to, err := p.path(a, 4, 5)
	if err != nil {
		return err
	}
	if a.u32(1)&lookupFollow != 0 {
		return syscall.EINVAL // as in other runtimes
	}
	return fromDir.LinkTo(from, toDir, to)
}
