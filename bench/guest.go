package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/wasi"
)

const module = "github.com/cairn/cairn"

// A guest is one module, and what stock wazero has made of it.
type guest struct {
	code     []byte
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

func (b *bench) compileGuest() *guest {
	if b.guest == nil {
		g := &guest{runtime: wazero.NewRuntime(b.ctx)}
		g.code = must(os.ReadFile(b.build("wasi/internal/guests/work", "work.wasm", "GOOS=wasip1", "GOARCH=wasm")))
		wasi_snapshot_preview1.MustInstantiate(b.ctx, g.runtime)
		g.compiled, b.guest = must(g.runtime.CompileModule(b.ctx, g.code)), g
	}
	return b.guest
}

// race times the guest's work in cairn and under stock wazero, after a round that is not counted. It has the
// files of the host directory src, or if that is "", a new and empty directory each time.
func (b *bench) race(work, src string, rounds int) (ours, theirs times, detail string) {
	g := b.compileGuest()
	b.withHost("guest-"+work, func(h *host.Host) {
		w, dir := must(h.Create(b.ctx, "w", src, nil)), src
		for round := range rounds + 1 {
			if src == "" {
				w, dir = must(h.Create(b.ctx, fmt.Sprint("w", round), "", nil)), must(os.MkdirTemp(b.dir, work))
			}
			var got, want bytes.Buffer
			config := wazero.NewModuleConfig().WithName("").WithArgs("work", work).WithStdout(&want).WithStderr(os.Stderr).
				WithSysWalltime().WithSysNanotime().WithSysNanosleep().WithRandSource(rand.Reader).
				WithFSConfig(wazero.NewFSConfig().WithDirMount(dir, "/"))
			theirs.add(func() { check(must(g.runtime.InstantiateModule(b.ctx, g.compiled, config)).Close(b.ctx)) })
			ours.add(func() {
				check(w.Run(b.ctx, wasi.Job{Module: g.code, Args: []string{work}, Stdout: &got, Stderr: os.Stderr}))
			})
			if got.String() != want.String() {
				check(fmt.Errorf("%s gives %q, and under stock wazero %q", work, &got, &want))
			}
		}
	})
	ours, theirs = ours[1:], theirs[1:]
	return ours, theirs, fmt.Sprintf("%v; stock wazero %v", ours.median().Round(10*time.Microsecond), theirs.median().Round(10*time.Microsecond))
}

func guestComputes(b *bench) {
	ours, theirs, detail := b.race("compute", "", 9)
	b.atMost("A CPU-bound guest, with a timeout", ours.over(theirs), 1.1, "of stock", detail)
}

func guestStarts(b *bench) {
	ours, theirs, detail := b.race("nothing", b.goTree()+"/net", 301)
	b.atMost("Start a guest on a warm worker", ours.millisecondsOver(theirs), 2, "ms more", detail)
}

func guestWalks(b *bench) {
	ours, theirs, detail := b.race("walk", b.goTree(), 7)
	b.atMost("A guest reads the Go tree", ours.over(theirs), 1.5, "of stock", detail)
}

func guestCreates(b *bench) {
	ours, theirs, detail := b.race("create", "", 9)
	b.atMost("A guest creates 5,000 files", ours.over(theirs), 1.5, "of stock", detail)
}
