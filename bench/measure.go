package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
)

// times are the rounds of one side of a comparison. The sides take turns, so drift affects both.
type times []time.Duration

func (ts *times) add(fn func()) {
	start := time.Now()
	fn()
	*ts = append(*ts, time.Since(start))
}

func (ts *times) median() time.Duration { return slices.Sorted(slices.Values(*ts))[len(*ts)/2] }

func (ts *times) over(other times) float64 { return float64(ts.median()) / float64(other.median()) }

func (ts *times) millisecondsOver(other times) float64 {
	return float64(ts.median()-other.median()) / float64(time.Millisecond)
}

// rate shows the median as a speed.
func (ts *times) rate(bytes int64) string {
	return fmt.Sprintf("%.0f MB/s", float64(bytes)/ts.median().Seconds()/1e6)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// withHost opens a store afresh, so its caches are cold.
func (b *bench) withHost(name string, fn func(*host.Host)) {
	check(context.Cause(b.ctx))
	runtime.GC()
	h := must(host.Open(b.path(name), nil))
	defer func() { check(h.Close()) }()
	fn(h)
}

// command returns a program to run, with its output discarded.
func (b *bench) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, name, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

func (b *bench) output(name string, args ...string) string {
	return strings.TrimSpace(string(must(b.command(name, args...).Output())))
}

// diskUsed returns the blocks that a folder takes, in bytes.
func (b *bench) diskUsed(dir string) (n float64) {
	must(fmt.Sscan(b.output("du", "-sk", dir), &n))
	return n * kib
}

func (b *bench) goTree() string {
	return must(filepath.EvalSymlinks(filepath.Join(b.output("go", "env", "GOROOT"), "src")))
}

// build compiles one of this module's programs, and returns its path.
func (b *bench) build(pkg, name string, env ...string) string {
	cmd := b.command("go", "build", "-o", b.path(name), module+"/"+pkg)
	cmd.Env = append(os.Environ(), append(env, "CGO_ENABLED=0")...)
	check(cmd.Run())
	return b.path(name)
}
