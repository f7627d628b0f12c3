//go:build !linux

package remotetest

import "os/exec"

func endWithParent(*exec.Cmd) {}
