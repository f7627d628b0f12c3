//go:build !linux && !darwin

package daemon

import "os"

// peer cannot ask, so the permissions of the socket's folder are all that guards it.
func peer(int) (pid, uid int, err error) { return 0, os.Geteuid(), nil }

// view cannot tell one sandbox from another here.
func view(int) string { return "" }
