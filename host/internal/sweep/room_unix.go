//go:build linux || darwin

package sweep

import "syscall"

// Free returns the room on dir's disk, if the system says.
func Free(dir string) (bytes int64, known bool) {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return 0, false
	}
	return int64(disk.Bavail) * int64(disk.Bsize), true //nolint:unconvert // its type differs by system
}
