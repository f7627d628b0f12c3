package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const (
	runDir     = "run"
	socketName = "socket"
	maxAddress = 100 // bytes, on every system
)

func socketPath(store string) string { return filepath.Join(store, runDir, socketName) }

// withAddress calls fn with a name for the store's socket that is short enough to be an address.
func withAddress(store string, fn func(*net.UnixAddr) error) error {
	path := socketPath(store)
	if len(path) <= maxAddress {
		return fn(&net.UnixAddr{Net: "unix", Name: path})
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	alias := fmt.Sprint("/proc/self/fd/", dir.Fd())
	if _, err := os.Stat(alias); err != nil {
		temp, err := os.MkdirTemp("", "cairn")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temp)
		alias = filepath.Join(temp, runDir)
		if err := os.Symlink(dir.Name(), alias); err != nil {
			return err
		}
	}
	return fn(&net.UnixAddr{Net: "unix", Name: filepath.Join(alias, socketName)})
}

// A socket is one that is listening in a store.
type socket struct {
	*net.UnixListener
	store string
	file  fs.FileInfo
}

// listen replaces any socket that is there: the caller holds the store, so that one is stale.
func listen(store string) (*socket, error) {
	dir := filepath.Join(store, runDir)
	// The store's own folder may be open to others, and not every system heeds a socket's mode.
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	s := &socket{store: store}
	err := withAddress(store, func(addr *net.UnixAddr) (err error) {
		s.UnixListener, err = net.ListenUnix("unix", addr)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	s.SetUnlinkOnClose(false)
	_ = os.Chmod(socketPath(store), 0o600) // the folder is what guards it
	if s.file, err = os.Lstat(socketPath(store)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// reachable reports whether the socket's path still leads to it.
func (s *socket) reachable() bool {
	file, err := os.Lstat(socketPath(s.store))
	return err == nil && os.SameFile(file, s.file)
}

func (s *socket) close() {
	if s.reachable() {
		_ = os.RemoveAll(filepath.Join(s.store, runDir)) // a stale one does no harm
	}
	_ = s.Close()
}

// checkPeer returns the process at the other end, or 0 if the system does not say. It refuses another user's.
func checkPeer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	var peerErr error
	if err := errors.Join(raw.Control(func(fd uintptr) { pid, uid, peerErr = peer(int(fd)) }), peerErr); err != nil {
		return 0, err
	}
	if uid != os.Geteuid() {
		return 0, fmt.Errorf("the store is held by a process of user %d, and only that user can reach it", uid)
	}
	return pid, nil
}
