package tree

import (
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/cairn/cairn/store"
)

const (
	windowSize = 512 << 10 // what one goroutine decodes
	minStreak  = 64 << 10  // bytes read in order before reading ahead starts
	idleAfter  = time.Second
)

// windowSlots bounds the memory that all readers in the process hold ahead, as does a sixteenth of a store's budget.
// A reader that gets no slot decodes for itself.
var windowSlots = make(chan struct{}, max(64, 4*runtime.GOMAXPROCS(0)))

// maxDepth is how many windows keep every core busy for one reader.
var maxDepth = 2*runtime.GOMAXPROCS(0) + 1

var windowBuffers = sync.Pool{New: func() any { return new([windowSize]byte) }}

// Ahead notices reads in order, and then decodes ahead of them on every core.
// The zero value is ready, and it is safe for concurrent use.
type Ahead struct {
	mu      sync.Mutex
	of      store.Digest // the content being read
	next    int64        // where the last read ended
	streak  int64
	windows []*window // adjacent, in order
	idle    *time.Timer
	// waiting has the windows that nobody has begun. A goroutine takes the oldest, since Go runs the newest goroutine first.
	waiting chan *window
}

type window struct {
	content    Content
	store      *store.Store
	start, end int64
	buf        *[windowSize]byte
	err        error
	done       sync.WaitGroup
}

// Read fills p from c at off. The range must be inside c.
func (a *Ahead) Read(s *store.Store, c *Content, p []byte, off int64) error {
	if c.Height == 0 || !a.mu.TryLock() {
		return c.read(s, p, off)
	}
	buffered := len(a.windows) > 0 && a.windows[0].start <= off && off < a.windows[len(a.windows)-1].end
	if a.of != c.Ref || off != a.next && !buffered {
		a.drop(len(a.windows))
		a.of, a.streak = c.Ref, 0
	}
	streak := a.streak
	a.next, a.streak = off+int64(len(p)), streak+int64(len(p))
	if streak < minStreak || !buffered && len(p) >= maxDepth*windowSize { // windows would only add a copy to that
		a.mu.Unlock()
		return c.readWide(s, p, off)
	}
	defer a.mu.Unlock()
	// Reading further ahead is earned, so that a reader that stops early wastes little.
	depth := int(min(2+streak/windowSize, int64(maxDepth)))
	for len(p) > 0 {
		a.extend(s, c, off, depth)
		if len(a.windows) == 0 {
			return c.readWide(s, p, off)
		}
		w := a.windows[0]
		if off < w.end {
			if w.done.Wait(); w.err != nil {
				// The fault may lie past what was asked for.
				a.drop(len(a.windows))
				return c.read(s, p, off)
			}
			n := copy(p, w.buf[off-w.start:w.end-w.start])
			p, off = p[n:], off+int64(n)
		}
		if off >= w.end {
			a.drop(1)
		}
	}
	return nil
}

// extend starts windows until there are depth of them.
func (a *Ahead) extend(s *store.Store, c *Content, off int64, depth int) {
	for len(a.windows) < depth {
		if len(a.windows) > 0 {
			off = a.windows[len(a.windows)-1].end
		}
		if off >= c.Size || int64(len(windowSlots))*windowSize >= s.Memory()/16 {
			return
		}
		select {
		case windowSlots <- struct{}{}:
		default:
			return
		}
		w := &window{content: *c, store: s, start: off, end: c.boundary(s, off+windowSize), buf: windowBuffers.Get().(*[windowSize]byte)}
		if w.done.Add(1); a.waiting == nil {
			a.waiting = make(chan *window, cap(windowSlots))
		}
		a.waiting <- w
		go decodeNext(a.waiting)
		a.windows = append(a.windows, w)
		if a.idle == nil {
			a.idle = time.AfterFunc(idleAfter, a.Release)
		} else {
			a.idle.Reset(idleAfter)
		}
	}
}

func decodeNext(waiting <-chan *window) {
	w := <-waiting
	w.err = w.content.read(w.store, w.buf[:w.end-w.start], w.start)
	w.done.Done()
}

// Release gives back what was read ahead. It also happens by itself when reading pauses.
func (a *Ahead) Release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.drop(len(a.windows))
	if a.idle != nil {
		a.idle.Stop()
	}
}

func (a *Ahead) drop(n int) {
	for _, w := range a.windows[:n] {
		w.done.Wait()
		windowBuffers.Put(w.buf)
		<-windowSlots
	}
	a.windows = append(a.windows[:0], a.windows[n:]...)
}

// boundary moves off back to the start of its chunk, so that no chunk is decoded twice.
func (c *Content) boundary(s *store.Store, off int64) int64 {
	if off >= c.Size {
		return c.Size
	}
	// A fault here is reported by the read that meets it.
	chunk, start, err := c.extentAt(s, off)
	if err != nil || chunk.Digest.IsZero() || off-start >= windowSize/2 {
		return off
	}
	return start
}

// readWide is read, on every core if p is large.
func (c *Content) readWide(s *store.Store, p []byte, off int64) error {
	if len(p) < windowSize {
		return c.read(s, p, off)
	}
	errs := make([]error, min(runtime.GOMAXPROCS(0), len(p)/(windowSize/2)))
	var wg sync.WaitGroup
	content, start := *c, off
	for i := range errs {
		end := off + int64(len(p))
		if i < len(errs)-1 {
			end = c.boundary(s, off+int64(len(p)/len(errs)*(i+1)))
		}
		from := start
		wg.Go(func() { errs[i] = content.read(s, p[from-off:end-off], from) })
		start = end
	}
	wg.Wait()
	return errors.Join(errs...)
}
