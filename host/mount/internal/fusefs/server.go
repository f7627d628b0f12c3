//go:build linux

package fusefs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

const (
	maxTransfer = 1 << 20 // bytes in one read or write
	maxReports  = 64      // that wait for Report
)

// Config says what to serve.
type Config struct {
	Exposure  *host.Exposure
	Workspace *vfs.Workspace // for its quota; nil for a snapshot
	Routes    func() []vfs.Route
	// InRoute reports whether the mount point is in a directory that is attached.
	InRoute  func([]vfs.Route) bool
	MaxNodes int    // that the kernel may know of before it is asked to forget a quarter of them
	MaxOpen  int    // files and directories, of all programs together
	StoreDir string // for its free space; may be ""
	Report   func(error)
	// LockKey is equal for the mounts that share their locks.
	LockKey any
}

// Server serves one connection.
type Server struct {
	fuse.RawFileSystem // for what is not supported
	config             Config
	fs                 vfs.FS
	owner              fuse.Owner
	kernel             *fuse.Server
	served, closed     chan struct{}
	reports            chan error
	workers            sync.WaitGroup

	// A rename holds one of these, and whatever else goes by a path read-holds it. The second is for what is under
	// routes, which may be slow.
	paths [2]sync.RWMutex

	inRoute  atomic.Bool
	changing atomic.Int32 // see change
	writing  atomic.Int32 // see write
	table
	notifier notifier

	locks      *lockTable
	lockCounts lockCounts
	unshare    func()
}

// Serve takes over the descriptor of a connection that has just been mounted.
func Serve(fd int, c Config) (*Server, error) {
	s := &Server{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), config: c, fs: c.Exposure.FS(),
		owner:  fuse.Owner{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())},
		served: make(chan struct{}), closed: make(chan struct{}), reports: make(chan error, maxReports),
	}
	s.initTable()
	s.notifier.wake = make(chan struct{}, 1)
	var err error
	s.kernel, err = fuse.NewServer(s, fmt.Sprint("/dev/fd/", fd), &fuse.MountOptions{
		Name: "cairn", MaxWrite: maxTransfer, MaxBackground: 16, DisableXAttrs: true, DisableSplice: true, EnableLocks: true,
		SyncRead:             true, // reads that overtake each other would throw away what was decoded ahead of them
		ExtraCapabilities:    fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_READDIRPLUS_AUTO | fuse.CAP_DIRECT_IO_ALLOW_MMAP,
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,
		Logger:               log.New(io.Discard, "", 0), //nolint:forbidigo // so that it prints nothing
		PanicHandler: func(p any) fuse.Status {
			s.report(fmt.Errorf("a bug in cairn: %v\n%s", p, debug.Stack()))
			return fuse.EIO
		},
	})
	if err != nil {
		return nil, err
	}
	s.locks, s.unshare = shareLocks(c.LockKey)
	c.Exposure.Listen(s)
	s.mu.Lock()
	s.loadRoutes()
	s.mu.Unlock()
	s.workers.Go(s.passReports)
	go s.notifyLoop()
	go func() {
		defer close(s.served)
		s.kernel.Serve()
	}()
	return s, nil
}

// Greet makes the first use of the mount at dir, and returns its device.
//
// It has the kernel learn that files here cannot be polled. Otherwise it would ask when this process first opens one,
// and Go polls in a way that stops the garbage collector, which the answer may be waiting for.
func (s *Server) Greet(dir string) (device uint64, err error) {
	if fd, err := unix.Open(dir+"/.go-fuse-epoll-hack", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		_ = unix.Close(fd)
	}
	var stat unix.Stat_t
	err = unix.Stat(dir, &stat)
	return uint64(stat.Dev), err //nolint:unconvert // it is not on every processor
}

// Done is closed when the kernel has ended the connection.
func (s *Server) Done() <-chan struct{} { return s.served }

// WriteBack has the kernel hand over what programs have written through mappings. A syncfs would not wait for that.
func (s *Server) WriteBack() {
	s.mu.Lock()
	for _, f := range s.files {
		if f.writes {
			s.notifier.dropPages(f.node)
		}
	}
	s.mu.Unlock()
	s.await(writeBackWait)
}

// Close closes the files that are still open. Requests that come later fail once the Exposure is closed.
func (s *Server) Close() (err error) {
	s.mu.Lock()
	files := s.files
	s.files = nil
	s.mu.Unlock()
	for _, f := range files {
		f.closed.Store(true) // first, so that none is granted a lock that another gives up
	}
	for _, f := range files {
		err = errors.Join(err, f.close())
	}
	s.unshare()
	close(s.closed)
	s.workers.Wait()
	return err
}

func (s *Server) report(err error) {
	select {
	case s.reports <- err:
	default:
	}
}

func (s *Server) passReports() {
	for last := ""; s.config.Report != nil; {
		select {
		case err := <-s.reports:
			if err.Error() != last { // a program may try again and again
				last = err.Error()
				s.config.Report(err)
			}
		case <-s.closed:
			if len(s.reports) == 0 {
				return
			}
		}
	}
}

// status returns the errno for an error on a name in n, and reports any that it does not explain.
func (s *Server) status(op string, n *node, name string, err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, store.ErrFull):
		errno = syscall.ENOSPC
	case ok && slices.Contains(plain[:], errno):
		return fuse.Status(errno)
	case ok:
		errno = syscall.EIO
	case errors.Is(err, fs.ErrNotExist):
		return fuse.ENOENT
	case errors.Is(err, fs.ErrExist):
		return fuse.Status(syscall.EEXIST)
	case errors.Is(err, fs.ErrPermission):
		errno = syscall.EACCES
	case errors.Is(err, fs.ErrInvalid):
		errno = syscall.EINVAL
	case errors.Is(err, errors.ErrUnsupported):
		return fuse.ENOTSUP
	default:
		errno = syscall.EIO
	}
	s.report(&fs.PathError{Op: op, Path: s.describe(n, name), Err: err})
	return fuse.Status(errno)
}

// plain are the errnos that are about a file. Any other is about what lies behind it, such as a network, and would
// mislead a program or the kernel: ENOSYS turns an operation off for good.
var plain = [...]syscall.Errno{
	syscall.EPERM, syscall.ENOENT, syscall.EBADF, syscall.EACCES, syscall.EBUSY,
	syscall.EEXIST, syscall.EXDEV, syscall.ENOTDIR, syscall.EISDIR, syscall.EINVAL,
	syscall.EFBIG, syscall.ENOSPC, syscall.EROFS, syscall.EMLINK, syscall.ENAMETOOLONG,
	syscall.ENOTEMPTY, syscall.ELOOP, syscall.ENOTSUP, syscall.ESTALE, syscall.EDQUOT,
	syscall.ENOLCK,
}
