package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/cairn/cairn/store"
)

const (
	checkEvery  = time.Second
	requestWait = 10 * time.Second
	// lastWait is how long a command that was cancelled is waited for, if nobody is left to see it end.
	lastWait = 3 * time.Second
)

// errStopped is why commands end when their server does.
var errStopped = errors.New("the process that holds the store is closing it")

// Config says how a store is served. The caller must hold that store.
type Config struct {
	Store   string
	Version string
	// Run carries out a command and returns its exit status.
	Run func(context.Context, Command) int
	// Health returns why the store takes no more writes, or nil.
	Health func() error
	// Idle is how long a store process stays without work. If it is 0, the server is a part of some other
	// program, and ends only when that closes it.
	Idle time.Duration
}

// Server answers the commands that name one store.
type Server struct {
	Config
	view     string
	ctx      context.Context
	end      context.CancelCauseFunc
	commands sync.WaitGroup

	mu       sync.Mutex
	socket   *socket
	working  int
	idle     *time.Timer
	stoppers []*link
}

// Listen starts to serve.
func Listen(c Config) (*Server, error) {
	socket, err := listen(c.Store)
	if err != nil {
		return nil, fmt.Errorf("listen for commands in %s: %w", c.Store, err)
	}
	s := &Server{Config: c, view: view(os.Getpid()), socket: socket}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rest()
	go s.accept(socket)
	go s.watch()
	return s, nil
}

// Done is closed when a store process should end.
func (s *Server) Done() <-chan struct{} { return s.ctx.Done() }

// Close cancels the commands in progress, and waits for them.
func (s *Server) Close() error {
	s.mu.Lock()
	s.end(errStopped)
	s.socket.close()
	s.mu.Unlock()
	s.commands.Wait()
	return nil
}

// Farewell tells those who asked the server to stop that its store has been closed, and how that went.
func (s *Server) Farewell(closing error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.stoppers {
		_ = l.send(answer(frameExit, nil, closing))
	}
}

// rest starts the time after which a store process without work ends. It is called with mu held.
func (s *Server) rest() {
	if s.Idle == 0 || s.working > 0 {
		return
	}
	if s.idle != nil {
		s.idle.Stop()
	}
	s.idle = time.AfterFunc(s.Idle, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.working == 0 {
			s.end(errStopped)
		}
	})
}

// check ends a store process whose store has gone, or has failed and can be opened afresh without harm to
// any command. It is called with mu held.
func (s *Server) check() error {
	err := s.Health()
	if s.Idle > 0 && (errors.Is(err, store.ErrMoved) || err != nil && s.working == 0) {
		s.end(err)
	}
	return err
}

// watch also puts back a socket that someone has removed, without which the store would be out of reach.
func (s *Server) watch() {
	for tick := time.Tick(checkEvery); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-tick:
		}
		s.mu.Lock()
		if !errors.Is(s.check(), store.ErrMoved) && s.ctx.Err() == nil && !s.socket.reachable() {
			if socket, err := listen(s.Store); err == nil {
				_ = s.socket.Close()
				s.socket = socket
				go s.accept(socket)
			}
		}
		s.mu.Unlock()
	}
}

func (s *Server) accept(socket *socket) {
	for {
		switch conn, err := socket.AcceptUnix(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // out of descriptors, most likely
		default:
			go s.serve(conn)
		}
	}
}

func (s *Server) serve(conn *net.UnixConn) {
	l := &link{conn: conn}
	var c Command
	var err error
	if c.PID, err = checkPeer(conn); err == nil {
		err = errors.Join(l.conn.SetReadDeadline(time.Now().Add(requestWait)), l.receiveJSON(&c.Request), l.conn.SetReadDeadline(time.Time{}))
	}
	if err != nil {
		_ = l.conn.Close()
		return
	}
	c.Foreign = view(c.PID) != s.view
	g := s.admit(l, c)
	taken := !g.Leaving && g.Refusal == ""
	if taken && c.Stop {
		return
	}
	defer l.conn.Close()
	if err := l.sendJSON(g); !taken {
		return
	} else if err == nil {
		s.run(l, c)
		return
	}
	s.finish()
	s.commands.Done()
}

// admit decides on a request. If it takes a command, that must be finished, and then counted done.
func (s *Server) admit(l *link, r Command) greeting {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.check()
	g, isOther := greeting{PID: os.Getpid()}, r.Version != s.Version
	holder := fmt.Sprintf("the store process (pid %d) is of another version of cairn, and has work in progress", g.PID)
	switch {
	case r.Stop && s.Idle == 0:
		g.Refusal = fmt.Sprintf("the store is held by a program (pid %d) and not by a store process; end that program instead", g.PID)
	case r.Stop && isOther && s.working > 0 && !r.Force:
		g.Refusal = holder + "; wait for that, or give --force"
	case r.Stop:
		s.stoppers = append(s.stoppers, l)
		_ = l.sendJSON(g) // before the process can exit
		s.end(errStopped)
	case s.ctx.Err() != nil:
		g.Leaving = true
	case (isOther || r.Foreign) && s.Idle > 0 && s.working == 0 && (r.Replace || r.Protocol != protocol):
		g.Leaving = true
		s.end(errStopped)
	case r.Protocol != protocol:
		g.Refusal = fmt.Sprintf("the store is held by a version of cairn (pid %d) that this one cannot talk to, and is in use; "+
			"wait for it, or use that version", g.PID)
	default:
		if isOther && s.Idle > 0 {
			g.Notice = holder + ", so that version runs this command"
		}
		s.working++
		s.commands.Add(1)
	}
	return g
}

func (s *Server) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.working--
	s.rest()
}

func (s *Server) run(l *link, c Command) {
	defer s.commands.Done()
	ctx, cancel := context.WithCancelCause(s.ctx)
	defer cancel(nil)
	session := newSession(l)
	go session.listen(cancel)
	// A client that is suspended must not hold up the end of the server.
	defer context.AfterFunc(s.ctx, func() { _ = l.conn.SetDeadline(time.Now().Add(lastWait)) })()

	c.Streams = Streams{&session.streams[frameStdin], &session.streams[frameStdout], &session.streams[frameStderr]}
	ended := make(chan int, 1)
	go func() { ended <- s.Run(ctx, c) }()
	select {
	case status := <-ended:
		s.finish() // first, so that the client's next command finds no work in progress
		_ = l.send(frame{kind: frameExit, number: int32(status)})
	case <-session.gone:
		select {
		case <-ended:
		case <-time.After(lastWait): // it is stuck on a host file, such as a named pipe
		}
		s.finish()
	}
}
