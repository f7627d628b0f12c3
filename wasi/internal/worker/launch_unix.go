//go:build unix && !linux

package worker

import (
	"os"
	"os/exec"
	"syscall"
)

// launch gives the worker a session of its own, so that Ctrl-C reaches only its parent, and a standard
// input that ends when the parent does.
func launch(cmd *exec.Cmd, in, out *os.File) (release func(), err error) {
	cmd.Args, cmd.ExtraFiles = append(cmd.Args, "3", "4"), []*os.File{in, out}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return func() {}, cmd.Start()
}
