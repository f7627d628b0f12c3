package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// process is the parent's side of a worker.
type process struct {
	cmd     *exec.Cmd
	in, out *os.File
	conn    *wire.Conn
	waiting waiting
	stderr  lastWords
	gone    chan struct{} // closed once it has exited, when stderr can be read
}

// waiting says how to spend the time until the other side's next message.
type waiting struct {
	work func() bool // may be nil; does a little, and reports whether there may be more
}

// running counts this process's jobs in workers.
var running atomic.Int32

// hasCore reports whether waiting on a core would take it from no job.
func (*waiting) hasCore() bool { return 2*int(max(running.Load(), 1)) <= cores }

var cores = runtime.GOMAXPROCS(0)

// Start starts a worker from an executable that links this package. If that is "", it is this program.
func Start(executable string) (Worker, error) {
	p, err := start(executable)
	if err != nil {
		return nil, fmt.Errorf("%w to start: %w", ErrFailed, err)
	}
	return p, nil
}

func start(executable string) (p *process, err error) {
	if executable == "" {
		if executable, err = self(); err != nil {
			return nil, err
		}
	}
	p = &process{cmd: exec.Command(executable, marker), gone: make(chan struct{})}
	p.cmd.Args[0], p.cmd.Env, p.cmd.Dir = "cairn-worker", []string{}, string(os.PathSeparator)
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, grace

	in, childOut, err := newPipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	childIn, out, err := newPipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer childIn.Close()

	started := make(chan error)
	go func() {
		// Linux kills the worker when the thread that started it ends, and only a goroutine that is tied to
		// a thread can end it. So no other may have this one meanwhile.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.gone)
		release, err := launch(p.cmd, childIn, childOut)
		if started <- err; err == nil {
			_ = p.cmd.Wait() // ProcessState has it
			release()
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	p.in, p.out, p.conn = in, out, wire.NewConn(reader(in, &p.waiting), out)
	return p, nil
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // fails only if it has ended

// converse runs fn, and kills the worker when ctx ends.
func (p *process) converse(ctx context.Context, fn func() (wire.Result, error)) (wire.Result, error) {
	stop := context.AfterFunc(ctx, p.kill)
	killedForMemory := p.watchMemory()
	result, err := await(ctx, fn)
	if killedForMemory() && ctx.Err() == nil {
		result, err = wire.Result{Outcome: wire.OutOfMemory}, nil
	}
	if !stop() {
		p.kill() // before Alive is asked
		<-p.gone
	}
	if _, lost := errors.AsType[*broker.LostError](err); errors.Is(err, wire.ErrProtocol) {
		err = fmt.Errorf("%w: %w", ErrFailed, err)
	} else if lost {
		return p.autopsy()
	}
	return result, err
}

// watchMemory kills the worker if it is over its limit, until the returned function is called.
func (p *process) watchMemory() (stop func() (killed bool)) {
	const every = 20 * time.Millisecond
	stopping, killed := make(chan struct{}), make(chan bool, 1)
	go func() {
		defer close(killed)
		for tick := time.Tick(every); ; {
			select {
			case <-stopping:
				return
			case <-tick:
			}
			if overLimit(p.cmd.Process.Pid) {
				p.kill()
				killed <- true
				return
			}
		}
	}()
	return func() bool {
		close(stopping)
		return <-killed
	}
}

var errNoHello = errors.New("it never said that it was a worker")

// load is the parent's part, up to the first job.
func load(conn *wire.Conn, loading wire.Loading, code []byte) (wire.Result, error) {
	hello, err := conn.Expect(wire.Hello)
	if err != nil {
		return wire.Result{}, errNoHello
	}
	if hello.Count != wire.Version {
		return wire.Result{}, fmt.Errorf("%w: it speaks version %d and this program %d; build both with one version of cairn",
			ErrFailed, hello.Count, wire.Version)
	}
	err = conn.Send(wire.Pack(wire.Load, loading))
	for piece := range slices.Chunk(code, wire.MaxData) {
		err = cmp.Or(err, conn.Send(&wire.Message{Op: wire.Code, Data: piece}))
	}
	done, readErr := conn.Receive()
	if err = cmp.Or(err, readErr); err != nil {
		return wire.Result{}, &broker.LostError{Err: err}
	}
	return wire.ResultOf(done)
}

func (p *process) Load(ctx context.Context, loading wire.Loading, code []byte) (wire.Result, error) {
	result, err := p.converse(ctx, func() (wire.Result, error) { return load(p.conn, loading, code) })
	if errors.Is(err, errNoHello) {
		err = fmt.Errorf("%w to start: %s; if a package's init stops this program from being one, name a cairn executable as the worker",
			ErrFailed, p.epitaph())
	}
	return result, err
}

func (p *process) Run(ctx context.Context, job wire.Job, b *broker.Broker) (wire.Result, error) {
	running.Add(1)
	defer running.Add(-1)
	return p.converse(ctx, func() (wire.Result, error) {
		defer b.Close()
		p.waiting.work = b.ReadAhead
		defer func() { p.waiting.work = nil }()
		if err := p.conn.Send(wire.Pack(wire.Start, job)); err != nil {
			return wire.Result{}, &broker.LostError{Err: err}
		}
		return b.Serve(p.conn, p.gone)
	})
}

// outOfMemory is what Go says when it is refused memory. In some places it does not check, and faults.
var outOfMemory = []string{"out of memory", "cannot allocate memory", "pthread_create failed", "stack overflow", "SIGSEGV"}

// autopsy tells why a worker stopped talking.
func (p *process) autopsy() (wire.Result, error) {
	said := p.epitaph()
	if slices.ContainsFunc(outOfMemory, func(sign string) bool { return bytes.Contains(p.stderr, []byte(sign)) }) {
		return wire.Result{Outcome: wire.OutOfMemory}, nil
	}
	return wire.Result{}, fmt.Errorf("%w: %s", ErrFailed, said)
}

// epitaph waits for the worker to exit, and returns how it did and the start of what it said.
func (p *process) epitaph() string {
	const maxSaid = 300
	select {
	case <-p.gone:
	case <-time.After(grace):
		p.kill()
		<-p.gone
	}
	said, _, _ := strings.Cut(strings.TrimSpace(string(p.stderr)), "\n\n")
	if said == "" {
		return p.cmd.ProcessState.String()
	}
	return fmt.Sprintf("%v, saying %.*q", p.cmd.ProcessState, maxSaid, said)
}

func (p *process) Alive() bool {
	select {
	case <-p.gone:
		return false
	default:
		return !hasHungUp(p.in) // it may have died too lately to have been waited for
	}
}

func (p *process) Close() {
	p.kill()
	<-p.gone
	_, _ = p.in.Close(), p.out.Close() // nothing is waiting in either
}

const maxLastWords = 2 << 10

// lastWords keeps the start of a worker's own standard error. A NUL ends what other packages printed.
type lastWords []byte

func (w *lastWords) Write(p []byte) (int, error) {
	own := p
	if i := bytes.LastIndexByte(p, 0); i >= 0 {
		*w, own = (*w)[:0], p[i+1:]
	}
	*w = append(*w, own[:min(len(own), maxLastWords-len(*w))]...)
	return len(p), nil
}
