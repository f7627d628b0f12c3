package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/search"
)

const (
	childFlag = "child"
	hugeSize  = 10 * gib
)

func residentMemory(b *bench) {
	const work = "Import, read and grep 10 GiB"
	if runtime.GOOS != "linux" {
		fmt.Printf("skipped %s: it reads /proc\n", work)
		return
	}
	b.writeText(b.path("huge"), hugeSize)
	peak, detail, _ := strings.Cut(b.output(must(os.Executable()), "-"+childFlag, "-dir", b.dir), "\n")
	var kibs float64
	must(fmt.Sscanf(peak, "%f kB", &kibs))
	b.atMost(work, kibs/kib, 400, "MiB peak", detail)
	check(errors.Join(os.Remove(b.path("huge")), os.RemoveAll(b.path("huge-store"))))
}

// measuredChild does the work in a process of its own, and prints its peak resident memory and the times.
func measuredChild(b *bench) {
	var took times
	lines := 0
	b.withHost("huge-store", func(h *host.Host) {
		w := must(h.Create(b.ctx, "w", "", nil))
		took.add(func() { check(w.Import(b.ctx, b.path("huge"), "/", nil)) })
		f := must(w.Open("/huge"))
		defer f.Close()
		took.add(func() { readAll(f, hugeSize) })
		took.add(func() {
			for _, err := range search.Grep(b.ctx, w.Files, search.Query{Pattern: `^func \(.*Close`}) {
				check(err)
				lines++
			}
		})
	})
	_, peak, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), "VmHWM:")
	peak, _, _ = strings.Cut(peak, "\n")
	for i := range took {
		took[i] = took[i].Round(100 * time.Millisecond)
	}
	fmt.Printf("%s\nimport %v, read %v, grep %v for %d lines\n", peak, took[0], took[1], took[2], lines)
}
