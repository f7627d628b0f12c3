//go:build unix

package cli

import (
	"io/fs"
	"syscall"
)

// umask can only be read by setting it, so it is called before anything makes a file.
func umask() *fs.FileMode {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return new(fs.FileMode(mask))
}
