package broker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// Limits bound what a job does outside its worker.
type Limits struct{ OpenFiles, Output, Written, Created int64 }

// The errors of Limits, in their order.
var (
	ErrOpenFiles = errors.New("the job opened too many files")
	ErrOutput    = errors.New("the job printed too much")
	ErrWritten   = errors.New("the job wrote too much")
	ErrCreated   = errors.New("the job created too many files")
)

const (
	// grace is how long a guest that was refused a write has to say so and clean up.
	grace = 250 * time.Millisecond
	// maxRefusedOpens in a row show that a guest is not going to close anything.
	maxRefusedOpens = 1000

	// What the store spends, roughly, to replace a chunk and to commit.
	scatteredWriteCost = 4 << 10
	syncCost           = 16 << 10
)

// A meter counts what a job has used, and remembers the first limit that it met. A script shares its own with
// the modules that it runs.
type meter struct {
	limits Limits
	stop   context.CancelCauseFunc

	mu           sync.Mutex
	used         Limits
	timer        *time.Timer
	refusedOpens int
	overhead     int
	exceeded     error
}

// Exceeded returns the error of the limit that the job met, if any. A job can get over ErrOpenFiles,
// and no other.
func (b *Broker) Exceeded() error {
	b.meter.mu.Lock()
	defer b.meter.mu.Unlock()
	return b.meter.exceeded
}

func (m *meter) exceed(kind error, limit string) error {
	if m.exceeded == nil || errors.Is(m.exceeded, ErrOpenFiles) {
		m.exceeded = fmt.Errorf("%w: the limit is %s", kind, limit)
	}
	return m.exceeded
}

func (m *meter) full(kind error, limit string) error {
	if err := m.exceed(kind, limit); m.timer == nil {
		m.timer = time.AfterFunc(grace, func() { m.stop(err) })
	}
	return syscall.ENOSPC
}

func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
	}
}

// admitOpen takes the number of files that are open already.
func (m *meter) admitOpen(open int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if int64(open) < m.limits.OpenFiles {
		m.refusedOpens = 0
		return nil
	}
	err := m.exceed(ErrOpenFiles, humanize.Comma(m.limits.OpenFiles))
	if m.refusedOpens++; m.refusedOpens >= maxRefusedOpens {
		m.stop(err)
	}
	return syscall.EMFILE
}

// admitOutput returns how many of n bytes may be printed, and if not all, the error that ends the job.
func (m *meter) admitOutput(n int) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	room := min(int64(n), m.limits.Output-m.used.Output)
	if m.used.Output += room; room < int64(n) {
		return int(room), m.exceed(ErrOutput, humanize.IBytes(uint64(m.limits.Output)))
	}
	return n, nil
}

// admitWrite takes all of n bytes or none.
func (m *meter) admitWrite(n int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if int64(n) > m.limits.Written-m.used.Written {
		return m.full(ErrWritten, humanize.IBytes(uint64(m.limits.Written)))
	}
	m.used.Written += int64(n)
	return nil
}

// admitOverhead counts as written what a call costs the store beyond the guest's own bytes. The first MiB
// is free, so that a small limit means what it says.
func (m *meter) admitOverhead(n int) error {
	const free = 1 << 20
	m.mu.Lock()
	isFree := m.overhead+n <= free
	if isFree {
		m.overhead += n
	}
	m.mu.Unlock()
	if isFree {
		return nil
	}
	return m.admitWrite(n)
}

func (m *meter) mayCreate() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used.Created < m.limits.Created
}

// create counts n names, unless op fails to make them.
func (m *meter) create(n int64, op func() error) error {
	m.mu.Lock()
	if n > m.limits.Created-m.used.Created {
		defer m.mu.Unlock()
		return m.full(ErrCreated, humanize.Comma(m.limits.Created))
	}
	m.used.Created += n
	m.mu.Unlock()
	err := op()
	if err != nil {
		m.mu.Lock()
		m.used.Created -= n
		m.mu.Unlock()
	}
	return err
}
