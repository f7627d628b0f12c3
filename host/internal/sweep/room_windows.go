package sweep

import "golang.org/x/sys/windows"

// Free returns the room on dir's disk, if the system says.
func Free(dir string) (bytes int64, known bool) {
	var free uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil || windows.GetDiskFreeSpaceEx(path, &free, nil, nil) != nil {
		return 0, false
	}
	return int64(free), true
}
