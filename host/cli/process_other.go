//go:build !unix

package cli

import (
	"io/fs"
	"syscall"
)

// markerSignal cannot be sent here, so settling only waits.
const markerSignal = syscall.SIGALRM

func umask() *fs.FileMode { return nil }
