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

var memory [4]uint32

// raw makes calls that Go's library would not, and prints each one's errno.
func raw([]string) error {
	const root = 3
	at := uint32(uintptr(unsafe.Pointer(&memory)))
	say := func(what string, errno uint32) { fmt.Printf("%s: %d\n", what, errno) }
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

	for err == nil {
		_, err = syscall.Open("/file", os.O_RDONLY, 0)
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	say("open without end", uint32(errno))
	return nil
}
