package daemon

import (
	"context"
	"errors"
	"sync"
)

var errClientGone = errors.New("the client has gone")

// Command is a request, as the server runs it.
type Command struct {
	Request
	Streams
	// PID is the client's, or 0 if the system does not say.
	PID int
	// Foreign says that the client is in another container or sandbox, or has other privileges.
	Foreign bool
}

// A session is the server's side of one command.
type session struct {
	*link
	gone    chan struct{} // closed when nothing more will be received
	streams [frameStderr + 1]stream
}

// A stream is one of the client's.
type stream struct {
	*session
	kind    byte
	busy    sync.Mutex
	answers chan frame
}

func newSession(l *link) *session {
	s := &session{link: l, gone: make(chan struct{})}
	for i := range s.streams {
		s.streams[i] = stream{session: s, kind: byte(i), answers: make(chan frame, 1)}
	}
	return s
}

// listen passes on what the client sends, until it goes. It waits for nothing else, so that is seen at once.
func (s *session) listen(cancel context.CancelCauseFunc) {
	defer close(s.gone)
	defer cancel(errClientGone)
	for {
		switch f, err := s.receive(); {
		case err != nil:
			return
		case f.kind == frameSignal:
			cancel(Signal(f.number))
		case f.kind > frameStderr:
			return
		default:
			select {
			case s.streams[f.kind].answers <- f:
			default:
				return // nothing was asked
			}
		}
	}
}

// ask is called with busy held. A client that has gone is an error and never the end of the input,
// so a part of that is not taken for the whole.
func (s *stream) ask(number int, data []byte) ([]byte, error) {
	if s.send(frame{s.kind, int32(number), data}) != nil {
		return nil, errClientGone
	}
	select {
	case f := <-s.answers:
		if err := f.failure(); err != nil {
			return nil, err
		}
		return f.data, nil
	case <-s.gone:
		return nil, errClientGone
	}
}

func (s *stream) Read(p []byte) (int, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	data, err := s.ask(min(len(p), maxPiece), nil)
	return copy(p, data), err
}

func (s *stream) Write(p []byte) (n int, err error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	for n < len(p) {
		piece := p[n:min(len(p), n+maxPiece)]
		if _, err := s.ask(0, piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}
