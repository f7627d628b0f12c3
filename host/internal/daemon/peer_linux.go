package daemon

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func peer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(cred.Pid), int(cred.Uid), nil
}

// view is the same for two processes to which a path means the same file, with the same access, as far as
// can be told: Landlock cannot be.
func view(pid int) string {
	proc := fmt.Sprint("/proc/", pid)
	mounts, _ := os.Readlink(proc + "/ns/mnt")
	users, _ := os.Readlink(proc + "/ns/user")
	status, _ := os.ReadFile(proc + "/status")
	var root unix.Stat_t
	_ = unix.Stat(proc+"/root", &root)
	seen := fmt.Sprintln(mounts, users, root.Dev, root.Ino)
	for line := range strings.Lines(string(status)) {
		switch field, _, _ := strings.Cut(line, ":"); field {
		case "Gid", "Groups", "CapEff", "NoNewPrivs", "Seccomp", "Seccomp_filters":
			seen += line
		}
	}
	return seen
}
