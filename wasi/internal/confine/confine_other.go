//go:build !linux

package confine

import (
	"io"
	"os"
	"time"
)

// Cell is a process that watches itself, since the system will not.
type Cell struct{ memory, start int64 }

const watchEvery = 20 * time.Millisecond

func begin(o Options) (*Cell, error) {
	c := &Cell{o.Memory, GoMemory()}
	go func() {
		for GoMemory()-c.start <= c.memory+own {
			time.Sleep(watchEvery)
		}
		_, _ = io.WriteString(os.Stderr, "out of memory")
		os.Exit(2)
	}()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // only the parent holds its other end
		os.Exit(2)
	}()
	return c, nil
}

// Seal returns how much linear memory a guest can have.
func (c *Cell) Seal() (int64, error) {
	return min(c.memory, c.memory+own-reserve-(GoMemory()-c.start)), nil
}
