// Package confine takes from a worker process all that it does not need, as far as the system allows.
// docs/security.md says what holds where.
//
// It has two steps. [Begin] comes before the module is read, and leaves one folder for its native code.
// [Cell.Seal] comes before any of that code runs, and leaves no files at all.
package confine

import (
	"runtime/debug"
	"runtime/metrics"
)

const (
	// own is what the Go runtime and the worker may use besides the job's memory.
	own = 64 << 20
	// reserve is kept from linear memory, so that a guest is refused a page before the worker is.
	reserve = 24 << 20
)

// Options say what a worker keeps.
type Options struct {
	Memory   int64
	CacheDir string // may be empty
	Fill     bool   // CacheDir may be written
	Keep     []uintptr
}

// Begin confines this process for good.
func Begin(o Options) (*Cell, error) {
	// The heap is never unmapped, so the collector must start well short of the limit.
	debug.SetMemoryLimit(GoMemory() + (o.Memory+own)/2)
	return begin(o)
}

// GoMemory returns all that the Go runtime has mapped.
func GoMemory() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
