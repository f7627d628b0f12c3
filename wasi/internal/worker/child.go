package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"

	"github.com/cairn/cairn/wasi/internal/confine"
	"github.com/cairn/cairn/wasi/internal/engine"
	"github.com/cairn/cairn/wasi/internal/memory"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// marker is the first argument of a program that was started to be a worker. Its two pipes follow.
const marker = "--be-a-cairn-worker"

// Any program that links this package can be a worker. Its main never runs, nor its own init, nor that
// of any package that imports cairn.
func init() {
	if len(os.Args) != 4 || os.Args[1] != marker {
		return
	}
	go func() { // init is tied to the main thread, which makes scheduling slower
		if err := be(pipe(os.Args[2]), pipe(os.Args[3])); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}()
	select {}
}

func pipe(number string) *os.File {
	fd, _ := strconv.ParseUint(number, 10, 64)
	return os.NewFile(uintptr(fd), "parent")
}

const (
	// heavy is how much the Go heap may grow in compiling or in a job before a new worker would do better.
	heavy = 32 << 20
	// maxGarbage is how much a job's calls may leave before it is collected.
	maxGarbage = 4 << 20
)

func be(in, out *os.File) error {
	_, _ = io.WriteString(os.Stderr, "\x00") // see lastWords
	conn := wire.NewConn(reader(in, &waiting{}), out)
	if err := conn.Send(&wire.Message{Op: wire.Hello, Count: wire.Version}); err != nil {
		return err
	}
	loading, err := wire.Unpack[wire.Loading](conn, wire.Load)
	if err != nil {
		return err
	}
	before := confine.GoMemory()
	cell, err := confine.Begin(confine.Options{
		Memory: loading.Memory, CacheDir: string(loading.CacheDir), Fill: loading.Fill, Keep: []uintptr{in.Fd(), out.Fd()},
	})
	if err != nil {
		return fmt.Errorf("confine the worker: %w", err)
	}
	if loading.Lean && !loading.Shell {
		debug.SetGCPercent(20)
	}
	code := make([]byte, 0, loading.Size)
	for len(code) < cap(code) {
		piece, err := conn.Expect(wire.Code)
		if err != nil {
			return err
		}
		code = append(code, piece.Data...)
	}
	var module *engine.Module
	var result wire.Result
	if !loading.Shell {
		module, result = engine.Load(context.Background(), code, loading, false)
	}
	room, err := cell.Seal()
	if err != nil {
		return fmt.Errorf("confine the worker: %w", err)
	}
	if result.Heavy = confine.GoMemory()-before > heavy; result.Heavy {
		debug.FreeOSMemory()
	}
	if err := conn.Send(result.Message()); err != nil || result.Outcome != wire.Exited {
		return err
	}
	if loading.Shell {
		return runScripts(conn)
	}
	return runJobs(newCollector(conn), module, max(room, 0))
}

func runJobs(c *collector, module *engine.Module, room int64) error {
	for loaded := confine.GoMemory(); ; {
		job, err := wire.Unpack[wire.Job](c.Conn, wire.Start)
		if err != nil {
			return err
		}
		mem := memory.New(room)
		result, err := module.Run(context.Background(), job, mem, c)
		if err != nil {
			return err
		}
		result.Heavy = mem.Refused() || confine.GoMemory()-loaded > heavy
		if err := c.Send(result.Message()); err != nil {
			return err
		}
		mem.Free()
		c.collect()
	}
}

// A collector runs the garbage collector within a guest's calls and between jobs. The runtime cannot
// interrupt a guest, so a collection that it began by itself would spin until the guest's next call.
type collector struct {
	*wire.Conn
	calls     int
	allocated [1]metrics.Sample
	collected uint64
}

func newCollector(conn *wire.Conn) *collector {
	c := &collector{Conn: conn}
	c.allocated[0].Name = "/gc/heap/allocs:bytes"
	metrics.Read(c.allocated[:])
	c.collected = c.allocated[0].Value.Uint64()
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(confine.GoMemory() + heavy/2) // for garbage that no call makes, such as exceptions
	return c
}

func (c *collector) Call(request *wire.Message) (*wire.Message, error) {
	if c.calls++; c.calls%1024 == 0 {
		c.collect()
	}
	return c.Conn.Call(request)
}

func (c *collector) collect() {
	metrics.Read(c.allocated[:])
	if now := c.allocated[0].Value.Uint64(); now-c.collected > maxGarbage {
		runtime.GC()
		c.collected = now
	}
}
