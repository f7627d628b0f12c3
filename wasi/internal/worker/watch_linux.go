package worker

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// overLimit reports whether a process has more writable memory than RLIMIT_DATA allows. It can, once: Go
// maps its heap over addresses that it has reserved, and Linux does not count that as growing until after.
func overLimit(pid int) bool {
	const stack = 1 << 20 // which statm counts too
	var limit unix.Rlimit
	var pages [6]uint64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), &pages[0], &pages[1], &pages[2], &pages[3], &pages[4], &pages[5])
	data := pages[5] * uint64(os.Getpagesize())
	return data > stack && unix.Prlimit(pid, unix.RLIMIT_DATA, nil, &limit) == nil && data-stack > limit.Cur
}
