//go:build !(linux || darwin || freebsd)

package hoststat

import (
	"io/fs"
	"time"
)

// ChangeTime returns when the file, or what is known of it, last changed.
func ChangeTime(info fs.FileInfo) time.Time {
	return info.ModTime()
}
