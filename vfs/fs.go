package vfs

import (
	"io"
	"io/fs"
	"iter"
	"os"
	"time"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// What a filesystem holds. Going over one of these is ENAMETOOLONG, but for ELOOP and EFBIG on the last two.
const (
	MaxName     = tree.MaxName     // bytes in one name
	MaxDepth    = tree.MaxDepth    // names in a path from the root
	MaxTarget   = tree.MaxTarget   // bytes in a symlink's target
	MaxHops     = 40               // symlinks followed in one path
	MaxFileSize = tree.MaxFileSize // bytes in a file
)

// Flags for opening, to go with those of package os.
const (
	OpenDirectory = 1 << 28 // fail with ENOTDIR unless it is a directory
	OpenNoFollow  = 1 << 27 // fail with ELOOP if the last name is a symlink
	OpenFrozen    = 1 << 25 // read a file as it is now, whatever is written later; a host directory cannot
	OpenPeek      = 1 << 29 // read for a check: in a private route, others' changes to the file still count as unseen

	openThrough = 1 << 26 // the directory is only on the way to another name
)

// FS is a filesystem. Each operation takes a directory and one name in it, and never follows a symlink.
// The name "." is the directory itself; ".." is not a name. Errors do not repeat the path.
type FS interface {
	// Root returns the top directory. It need not be closed.
	Root() Handle
	// Lookup describes a name. One that is missing is ENOENT.
	Lookup(dir Handle, name string) (Info, error)
	// Open takes the flags of [Files.OpenFile], and a wrapper passes on any that it does not know. A symlink is ELOOP.
	Open(dir Handle, name string, flag int, perm fs.FileMode) (Handle, error)
	SetAttr(dir Handle, name string, attr Attr) error
	Mkdir(dir Handle, name string, perm fs.FileMode) error
	Symlink(dir Handle, name, target string) error
	Readlink(dir Handle, name string) (string, error)
	Link(fromDir Handle, from string, toDir Handle, to string) error
	// Rename atomically replaces a file, or an empty directory, of the new name.
	Rename(fromDir Handle, from string, toDir Handle, to string) error
	// Unlink removes anything but a directory, which is EISDIR.
	Unlink(dir Handle, name string) error
	Rmdir(dir Handle, name string) error
}

// Handle is an open file or directory. It follows a rename and outlives an unlink. If a restore, an undo,
// a merge or a transaction replaces its file, it reads the old bytes, and its writes fail with ESTALE.
//
// A handle that wraps another, and keeps its length and its newlines, can say so with a method
// "Unwrap() Handle". [Version], [Paths] and [File.Locate] then use what the other knows.
type Handle interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Path returns where it is now, from "/", or "" if that name is gone.
	Path() string
	Stat() (Info, error)
	SetAttr(attr Attr) error
	// ReadDir returns the first n entries, in byte order, whose names sort after the given one.
	// Fewer than n means that there are no more.
	ReadDir(after string, n int) ([]Info, error)
	// Append writes p at the end, as one step, and returns the new size.
	Append(p []byte) (size int64, err error)
	Truncate(size int64) error
	// Sync commits the workspace.
	Sync() error
}

// TreeFS is an FS that handles a whole subtree in one step, whatever its size.
// [Files] uses it where it can, and goes file by file where it gets [errors.ErrUnsupported].
type TreeFS interface {
	FS
	// Tree returns name as it is now.
	Tree(dir Handle, name string) (Tree, error)
	// Graft puts t at name, as [Files.Graft] describes.
	Graft(dir Handle, name string, t Tree) error
	// RemoveAll removes name and all that is below it. One that is missing is ENOENT.
	RemoveAll(dir Handle, name string) error
}

// MoveFS is an FS that can move what it cannot rename, as [Files.Move] describes.
type MoveFS interface {
	FS
	Move(fromDir Handle, from string, toDir Handle, to string) error
}

// Info describes a file, directory or symlink.
type Info struct {
	Name       string
	Mode       fs.FileMode
	Size       int64 // 0 for a directory
	ModTime    time.Time
	AccessTime time.Time
	Inode      uint64 // never zero, and kept across renames and reopening
	Links      int    // names that it has; 1 for a directory
}

// IsDir reports whether i describes a directory.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

// Attr is a change of attributes. A field that is zero is left alone.
type Attr struct {
	Perm       *fs.FileMode // with the setuid, setgid and sticky bits
	ModTime    time.Time
	AccessTime time.Time
}

func isSymlink(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 }

func writes(flag int) bool { return flag&(os.O_WRONLY|os.O_RDWR) != 0 }

// alters reports whether opening a file that exists with flag may change it.
func alters(flag int) bool { return writes(flag) || flag&os.O_TRUNC != 0 }

const dirPage = 256

// Entries yields a directory's entries in byte order, reading a page at a time.
// The directory may be changed meanwhile.
func Entries(dir Handle) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		for after := ""; ; {
			infos, err := dir.ReadDir(after, dirPage)
			if err != nil {
				yield(Info{}, err)
				return
			}
			for _, info := range infos {
				if !yield(info, nil) {
					return
				}
			}
			if len(infos) < dirPage {
				return
			}
			after = infos[dirPage-1].Name
		}
	}
}
