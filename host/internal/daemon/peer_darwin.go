package daemon

import "golang.org/x/sys/unix"

func peer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return 0, int(cred.Uid), nil
}

// view cannot tell one sandbox from another here.
func view(int) string { return "" }
