//go:build wasip1

package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

//go:wasmimport wasi_snapshot_preview1 fd_write
func fdWrite(fd, iovs, count, result uint32) uint32

//go:wasmimport wasi_snapshot_preview1 fd_renumber
func fdRenumber(from, to uint32) uint32

//go:wasmimport wasi_snapshot_preview1 fd_allocate
func fdAllocate(fd uint32, offset, length uint64) uint32

//go:wasmimport wasi_snapshot_preview1 fd_pread
func fdPread(fd, iovs, count uint32, offset int64, result uint32) uint32

//go:wasmimport wasi_snapshot_preview1 path_create_directory
func pathCreateDirectory(fd uint32, path string) uint32

//go:wasmimport wasi_snapshot_preview1 path_readlink
func pathReadlink(fd uint32, path string, buf, size, result uint32) uint32

//go:wasmimport wasi_snapshot_preview1 sock_accept
func sockAccept(fd, flags, result uint32) uint32

//go:wasmimport wasi_snapshot_preview1 fd_fdstat_set_rights
func fdFdstatSetRights(fd uint32, base, inheriting uint64) uint32

//go:wasmimport wasi_snapshot_preview1 fd_filestat_set_times
func fdFilestatSetTimes(fd uint32, atime, mtime uint64, flags uint32) uint32

//go:wasmimport wasi_snapshot_preview1 fd_seek
func fdSeek(fd uint32, offset int64, whence, result uint32) uint32

//go:wasmimport wasi_snapshot_preview1 path_open
func pathOpen(fd, lookup uint32, path string, oflags uint32, base, inheriting uint64, flags, result uint32) uint32

//go:wasmimport wasi_snapshot_preview1 path_symlink
func pathSymlink(target string, fd uint32, path string) uint32

var memory [4]uint32

func say(what string, errno uint32) { fmt.Printf("%s: %d\n", what, errno) }

func errnoOf(err error) uint32 {
	errno, _ := errors.AsType[syscall.Errno](err)
	return uint32(errno)
}

func futimes(args []string) error {
	const setModTime = 4
	f, err := os.Open(args[0])
	if err != nil {
		return err
	}
	if errno := fdFilestatSetTimes(uint32(f.Fd()), 0, 1, setModTime); errno != 0 {
		return syscall.Errno(errno)
	}
	return nil
}

// rights gives up some of the rights of a directory that holds the file "f".
func rights(dir, at uint32) {
	const open, read, write = syscall.RIGHT_PATH_OPEN, syscall.RIGHT_FD_READ, syscall.RIGHT_FD_WRITE
	say("drop rights", fdFdstatSetRights(dir, open, read))
	say("take them back", fdFdstatSetRights(dir, open, read|write))
	say("truncate without the right", pathOpen(dir, 0, "f", syscall.OFLAG_TRUNC, 0, 0, 0, at))
	say("mkdir without the right", pathCreateDirectory(dir, "d"))
	say("open for writing without the right", pathOpen(dir, 0, "f", 0, write, 0, 0, at))
	say("open for reading", pathOpen(dir, 0, "f", 0, read, 0, 0, at))
	say("seek without the inherited right", fdSeek(memory[0], 1, 0, at+8))
	say("write to what was opened for reading", fdWrite(memory[0], at, 0, at+8))
}

// raw makes calls that Go's library would not, and prints each one's errno.
func raw([]string) error {
	const root = 3
	at := uint32(uintptr(unsafe.Pointer(&memory)))
	file, err := os.Create("/file")
	if err != nil {
		return err
	}
	fd := uint32(file.Fd())

	say("iovecs outside memory", fdWrite(fd, 1<<32-4, 1, at))
	say("too many iovecs", fdWrite(fd, 0, 1<<20, at))
	say("renumber to a free number", fdRenumber(fd, 1<<24))
	say("allocate without end", fdAllocate(fd, 1<<62, 1<<62))
	say("negative offset", fdPread(fd, at, 0, -1, at))
	say("absolute path", pathCreateDirectory(root, "/x"))
	say("path above the root", pathCreateDirectory(root, "a/../../x"))
	say("NUL in a path", pathCreateDirectory(root, "a\x00b"))
	say("accept", sockAccept(root, 0, at))

	if err := errors.Join(os.Symlink("long target", "/link"), os.Mkdir("/old", 0o755)); err != nil {
		return err
	}
	say("readlink into a short buffer", pathReadlink(root, "link", at, 4, at+4))
	dir, err := os.Open("/old")
	if err = errors.Join(err, os.Rename("/old", "/new")); err != nil {
		return err
	}
	say("mkdir in a renamed directory", pathCreateDirectory(uint32(dir.Fd()), "inside"))
	say("absolute symlink from a subdirectory", pathSymlink("/", uint32(dir.Fd()), "l"))
	say("hard link into scratch space", errnoOf(os.Link("/file", "/tmp/h")))
	_, err = file.WriteAt([]byte{0}, 1<<44)
	say("write past the largest file", errnoOf(err))
	if err = os.WriteFile("/new/f", nil, 0o644); err != nil {
		return err
	}
	rights(uint32(dir.Fd()), at)

	for err == nil {
		_, err = syscall.Open("/file", os.O_RDONLY, 0)
	}
	say("open without end", errnoOf(err))
	return nil
}
