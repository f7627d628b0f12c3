//go:build darwin || freebsd

package hoststat

import (
	"io/fs"
	"syscall"
	"time"
)

// ChangeTime returns when the file, or what is known of it, last changed.
func ChangeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
