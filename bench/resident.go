package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

func hasProc(work string) bool {
	if runtime.GOOS != "linux" {
		fmt.Printf("skipped %s: it reads /proc\n", work)
	}
	return runtime.GOOS == "linux"
}

// procMiB returns a figure from one of a process's files, or 0 if the process has ended.
func procMiB(path, field string) float64 {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	var kibs float64
	_, _ = fmt.Sscan(rest, &kibs)
	return kibs / kib
}

// peakOfAll runs fn, and returns the most that all processes of an executable had resident together, in MiB.
// A page that they share is counted once.
func peakOfAll(executable string, fn func()) float64 {
	stop, result := make(chan struct{}), make(chan float64, 1)
	go func() {
		for peak := 0.0; ; {
			select {
			case <-stop:
				result <- peak
				return
			case <-time.After(5 * time.Millisecond):
			}
			sum := 0.0
			links, _ := filepath.Glob("/proc/[0-9]*/exe")
			for _, link := range links {
				if target, _ := os.Readlink(link); target == executable {
					sum += procMiB(filepath.Dir(link)+"/smaps_rollup", "Pss")
				}
			}
			peak = max(peak, sum)
		}
	}()
	func() {
		defer close(stop)
		fn()
	}()
	return <-result
}
