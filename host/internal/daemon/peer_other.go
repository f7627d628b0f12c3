//go:build !linux && !darwin

package daemon

import "os"

// peer cannot ask, so the permissions of the socket's folder are all that guards it.
func peer(int) (pid, uid int, err error) { return 0, os.Geteuid(), nil }

// View is the same for two processes to which a path means the same file.
func View() string { return "" }
