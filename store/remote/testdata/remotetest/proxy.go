package remotetest

import (
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7/pkg/signer"
)

// Faults says what a proxy does to requests. A count of N picks every Nth request, or with a seed, one in N by chance;
// 0 picks none. Of Busy and the cuts, the first that picks a request has it.
type Faults struct {
	Seed           uint64
	Delay          time.Duration // before every request, or before those that Slow picks
	Slow           int
	Busy           int // answer 503 SlowDown
	CutBefore      int // cut the connection before the server has seen the request
	CutAfter       int // after the server has acted
	CutWithin      int // halfway through the answer's body, or before an answer that has none
	DropConditions int // remove If-Match and If-None-Match
}

// Counts is the traffic between a proxy and its clients. Bytes include headers.
type Counts struct {
	Requests int64
	Up, Down int64 // bytes from the clients, and to them
}

// Proxy stands before a server.
type Proxy struct {
	Server // whose Endpoint, URL and variables lead through the proxy. Its Client does not, and Close ends only the proxy.

	target, address    string
	transport          *http.Transport
	requests, up, down atomic.Int64

	mu     sync.Mutex
	online *http.Server
	socket net.Listener
	faults Faults
	seen   uint64 // requests since the faults were set
}

// Proxy starts a proxy on loopback, with no faults.
func (s *Server) Proxy() (*Proxy, error) {
	p := &Proxy{Server: *s, target: strings.TrimPrefix(s.Endpoint, "http://"), address: "127.0.0.1:0"}
	p.transport = &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: 5 * time.Second, DisableCompression: true}
	if err := p.SetOffline(false); err != nil {
		return nil, err
	}
	p.Endpoint = "http://" + p.address
	p.stop = func() {
		_ = p.SetOffline(true)
		p.transport.CloseIdleConnections()
	}
	return p, nil
}

// SetFaults replaces the faults, and counts for them from the next request.
func (p *Proxy) SetFaults(f Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults, p.seen = f, 0
}

// Reset returns the traffic since it was last called.
func (p *Proxy) Reset() Counts {
	return Counts{Requests: p.requests.Swap(0), Up: p.up.Swap(0), Down: p.down.Swap(0)}
}

// SetOffline cuts all connections and refuses new ones, or listens again at the same address.
func (p *Proxy) SetOffline(offline bool) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if offline && p.online != nil {
		_ = p.socket.Close() // which the server may not know of yet
		_ = p.online.Close()
		p.online = nil
	} else if !offline && p.online == nil {
		if p.socket, err = net.Listen("tcp", p.address); err != nil {
			return err
		}
		p.address, p.online = p.socket.Addr().String(), &http.Server{Handler: http.HandlerFunc(p.serve)}
		go p.online.Serve(listener{p.socket, p}) //nolint:errcheck // it ends when it is closed
	}
	return nil
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.requests.Add(1)
	p.mu.Lock()
	p.seen++
	f, nth := p.faults, p.seen
	p.mu.Unlock()
	random := rand.New(rand.NewPCG(f.Seed, nth))
	picks := func(n int) bool {
		return n > 0 && (f.Seed == 0 && nth%uint64(n) == 0 || f.Seed != 0 && random.IntN(n) == 0)
	}
	if f.Delay > 0 && (f.Slow == 0 || picks(f.Slow)) {
		select {
		case <-time.After(f.Delay):
		case <-r.Context().Done():
		}
	}
	if picks(f.Busy) {
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		return
	} else if picks(f.CutBefore) {
		panic(http.ErrAbortHandler)
	}
	out := r.Clone(r.Context()) // with the Host that was signed
	out.URL.Scheme, out.URL.Host, out.RequestURI = "http", p.target, ""
	if picks(f.DropConditions) && out.Header.Get("If-Match")+out.Header.Get("If-None-Match") != "" {
		out.Header.Del("If-Match")
		out.Header.Del("If-None-Match")
		out = signer.SignV4(*out, accessKey, p.secretKey, "", region) // they were signed too
	}
	// The transport may look for the body's end after the answer has begun.
	_ = http.NewResponseController(w).EnableFullDuplex()
	resp, err := p.transport.RoundTrip(out)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer resp.Body.Close()
	after, within := picks(f.CutAfter), picks(f.CutWithin)
	if after || within && resp.ContentLength == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), resp.Header)
	w.WriteHeader(resp.StatusCode)
	if within {
		_, _ = io.CopyN(w, resp.Body, max(resp.ContentLength/2, 0))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	if _, err := io.Copy(w, resp.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

type listener struct {
	net.Listener
	proxy *Proxy
}

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return counted{c, l.proxy}, err
}

type counted struct {
	net.Conn
	proxy *Proxy
}

func (c counted) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.proxy.up.Add(int64(n))
	return n, err
}

// Write counts first, so that a client that has its answer finds it counted.
func (c counted) Write(b []byte) (int, error) {
	c.proxy.down.Add(int64(len(b)))
	return c.Conn.Write(b)
}
