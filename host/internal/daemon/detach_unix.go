//go:build unix

package daemon

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Detach makes cmd outlive this process and its terminal. It also keeps from cmd the descriptors that this
// process inherited: a pipe held open for that long would hang whoever waits for its end.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	entries, _ := os.ReadDir("/dev/fd")
	for _, e := range entries {
		if fd, _ := strconv.Atoi(e.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
