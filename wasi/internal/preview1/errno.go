package preview1

import (
	"errors"
	"syscall"
)

// errno is an error that only WASI has a number for.
type errno uint16

func (errno) Error() string { return "wasi errno" }

const (
	errFault      errno = 21
	errIO         errno = 29
	errNotSocket  errno = 57
	errNotCapable errno = 76
)

var errnos = map[syscall.Errno]errno{
	syscall.EACCES: 2, syscall.EAGAIN: 6, syscall.EBADF: 8, syscall.EBUSY: 10, syscall.EDQUOT: 19,
	syscall.EEXIST: 20, syscall.EFBIG: 22, syscall.EINVAL: 28, syscall.EISDIR: 31, syscall.ELOOP: 32,
	syscall.EMFILE: 33, syscall.EMLINK: 34, syscall.ENAMETOOLONG: 37, syscall.ENOENT: 44, syscall.ENOSPC: 51,
	syscall.ENOTDIR: 54, syscall.ENOTEMPTY: 55, syscall.ENOTSUP: 58, syscall.EPERM: 63, syscall.EROFS: 69,
	syscall.ESPIPE: 70, syscall.ESTALE: 72, syscall.EXDEV: 75,
}

func errnoOf(err error) errno {
	if err == nil {
		return 0
	}
	if e, ok := errors.AsType[errno](err); ok {
		return e
	}
	if e, ok := errors.AsType[syscall.Errno](err); ok && errnos[e] != 0 {
		return errnos[e]
	}
	return errIO
}
