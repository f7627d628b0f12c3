package httpapi

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/inner"
)

// The limits of a token that has none of its own.
const (
	defaultRate        = 500
	defaultConcurrency = 32
	defaultUpload      = 1 << 30
)

// patience is how long a client may send or take nothing in the middle of a request.
const patience = time.Minute

// A meter holds one token to its limits. Nothing waits in it, so a storm costs others only its refusals.
type meter struct {
	rate                    *rate.Limiter
	requests, jobs, streams places
	upload                  int64

	logging *rate.Limiter // of requests that were not admitted
	skipped atomic.Int64
}

type places struct {
	what  string
	limit int64
	taken atomic.Int64
}

func (p *places) take() (leave func(), err error) {
	if p.taken.Add(1) > p.limit {
		p.taken.Add(-1)
		return func() {}, fmt.Errorf("%w: this token may have %d %s at a time", inner.ErrThrottled, p.limit, p.what)
	}
	return sync.OnceFunc(func() { p.taken.Add(-1) }), nil
}

func (m *meter) admit() (leave func(), err error) {
	if !m.rate.Allow() {
		return func() {}, fmt.Errorf("%w: this token may make %v a second", inner.ErrThrottled, m.rate.Limit())
	}
	return m.requests.take()
}

// mayLog keeps a storm from filling the audit log. It returns how many were left out since it last agreed.
func (m *meter) mayLog() (ok bool, skipped int64) {
	if !m.logging.Allow() {
		m.skipped.Add(1)
		return false, 0
	}
	return true, m.skipped.Swap(0)
}

type meters struct {
	mu      sync.Mutex
	byToken map[string]*meter
	sweepAt int
}

// of takes nil for all who have no token.
func (ms *meters) of(t *host.Token) *meter {
	t = cmp.Or(t, &host.Token{})
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if m := ms.byToken[t.ID]; m != nil {
		return m
	}
	if len(ms.byToken) >= ms.sweepAt {
		busy := map[string]*meter{}
		for id, m := range ms.byToken {
			if m.requests.taken.Load()+m.streams.taken.Load()+m.skipped.Load() > 0 || m.rate.Tokens() < float64(m.rate.Burst()) {
				busy[id] = m
			}
		}
		ms.byToken, ms.sweepAt = busy, 1000+2*len(busy)
	}
	perSecond, atOnce := min(cmp.Or(t.Rate, defaultRate), 1<<28), min(cmp.Or(t.Concurrency, defaultConcurrency), 1<<28)
	m := &meter{
		rate: rate.NewLimiter(rate.Limit(perSecond), 2*int(perSecond)), logging: rate.NewLimiter(10, 100), upload: cmp.Or(t.MaxUpload, defaultUpload),
		requests: places{what: "requests", limit: atOnce},
		jobs:     places{what: "jobs", limit: max(1, atOnce/16)},
		streams:  places{what: "change streams", limit: 8 * atOnce},
	}
	ms.byToken[t.ID] = m
	return m
}

// patientBody gives each read a deadline of its own, so a long upload is not a stalled one.
type patientBody struct {
	io.ReadCloser
	control *http.ResponseController
	ended   atomic.Bool
}

func (b *patientBody) Read(p []byte) (int, error) {
	if b.ended.Load() {
		return 0, io.EOF
	}
	b.allow(patience)
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		b.ended.Store(true)
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

// allow sets no deadline once the body has ended, when the server would take it for a client that has gone.
func (b *patientBody) allow(wait time.Duration) {
	if !b.ended.Load() {
		_ = b.control.SetReadDeadline(time.Now().Add(wait)) // not every ResponseWriter can
	}
}

// response does the same for writes, and notes the status.
type response struct {
	http.ResponseWriter
	control *http.ResponseController
	status  int
}

func newResponse(w http.ResponseWriter) *response {
	r := &response{ResponseWriter: w, control: http.NewResponseController(w)}
	_ = r.control.SetWriteDeadline(time.Time{}) // the connection's last request left one
	return r
}

func (r *response) WriteHeader(status int) {
	if r.status == 0 {
		r.status = status
		r.ResponseWriter.WriteHeader(status)
	}
}

func (r *response) Write(p []byte) (int, error) {
	r.status = cmp.Or(r.status, http.StatusOK)
	_ = r.control.SetWriteDeadline(time.Now().Add(patience))
	return r.ResponseWriter.Write(p)
}

func (r *response) Flush() { _ = r.control.Flush() }
