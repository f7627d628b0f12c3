package daemon

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func peer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(cred.Pid), int(cred.Uid), nil
}

// View is the same for two processes to which a path means the same file: not so across containers.
func View() string {
	mounts, _ := os.Readlink("/proc/self/ns/mnt")
	var root unix.Stat_t
	_ = unix.Stat("/", &root)
	return fmt.Sprint(mounts, root.Dev, root.Ino)
}
