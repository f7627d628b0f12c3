package worker

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// self is right even after the executable has been replaced or removed.
func self() (string, error) {
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err != nil {
		return exec.LookPath(os.Args[0]) //nolint:forbidigo // the executable is the same for every verb
	}
	return link, nil
}

func newPipe() (r, w *os.File, err error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, 256<<10) // only faster
	return os.NewFile(uintptr(fds[0]), "worker"), os.NewFile(uintptr(fds[1]), "worker"), nil
}

// launch gives the worker a session of its own, so that Ctrl-C reaches only its parent.
func launch(cmd *exec.Cmd, in, out *os.File) (release func(), err error) {
	cmd.Args, cmd.ExtraFiles = append(cmd.Args, "3", "4"), []*os.File{in, out}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return func() {}, cmd.Start()
}
