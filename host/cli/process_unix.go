//go:build unix

package cli

import (
	"io/fs"
	"syscall"
)

// markerSignal is harmless, and has a higher number than those that end a command, so it is delivered after them.
const markerSignal = syscall.SIGWINCH

// umask can only be read by setting it, so it is called before anything makes a file.
func umask() *fs.FileMode {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return new(fs.FileMode(mask))
}
