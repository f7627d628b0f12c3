//go:build !linux && !darwin && !windows

package sweep

// Free returns the room on dir's disk, if the system says.
func Free(string) (bytes int64, known bool) { return 0, false }
