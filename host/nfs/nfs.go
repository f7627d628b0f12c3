// Package nfs serves a workspace over NFS version 3 (RFC 1813), for macOS and for virtual machines. [Serve] is all
// that there is to call, and docs/nfs.md says how to mount it.
//
// NFS has no authentication: whoever can reach the listener can do all that the workspace's policy allows.
package nfs

// The wire types and their codecs are go-nfs's. Its server is not used: it misreads LINK, refuses an exclusive
// CREATE, calls every write stable and commits none, and reports most errors as EACCES or EIO. It also allocates
// whatever length a client declares, and neither its handlers nor its logger can be replaced for one server.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

const maxConnections = 32

// Options say what is served. A nil *Options serves the live files, to read and write.
type Options struct {
	Snapshot string // unless empty, serve this, read-only, and not the live files
	ReadOnly bool   // refuse every change, with EROFS
}

type server struct {
	Options
	w       *host.Workspace
	fs      vfs.FS
	export  uint64 // in every handle, since a workspace and its forks have the same inode numbers
	handles *handles
	open    *openFiles
	idle    time.Duration // after which an open file is closed

	moving    sync.RWMutex // held by a rename, and for reading by whoever looks for a file that has moved
	searching sync.Mutex
	cookies   recent[uint64, string] // the name that each stands for
	created   recent[uint64, uint64] // the verifier that each file was made with
}

// Serve answers the NFS and MOUNT protocols on l, a TCP listener, under the workspace's policy and in its audit log.
// When ctx ends it finishes the calls in progress, commits, closes l, and returns nil. If the workspace is dropped
// it returns ESTALE. The work is recorded as that of w's actor: see [host.Workspace.As].
func Serve(ctx context.Context, w *host.Workspace, l net.Listener, opts *Options) error {
	defer l.Close()
	s, err := newServer(w, *cmp.Or(opts, &Options{}))
	if err != nil {
		return err
	}
	return s.serve(ctx, l)
}

func (s *server) serve(ctx context.Context, l net.Listener) error {
	exposure, err := s.w.Expose(ctx, &host.ExposeOptions{Snapshot: s.Snapshot, ReadOnly: s.ReadOnly, Action: "nfs"})
	if err != nil {
		return err
	}
	s.fs = exposure.FS()

	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		defer l.Close()
		defer stop()
		ticker := time.NewTicker(s.idle / 2)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-exposure.Done():
				return
			case now := <-ticker.C:
				_ = s.open.closeUnused(now.Add(-s.idle)) // the client learns of it by the verifier
			}
		}
	})
	err = s.accept(ctx, l, &running)
	stop()
	running.Wait()
	err = cmp.Or(exposure.Err(), errors.Join(err, s.open.closeAll()))
	return errors.Join(err, exposure.CloseWithError(err))
}

func newServer(w *host.Workspace, opts Options) (*server, error) {
	s := &server{Options: opts, w: w, handles: newHandles(), open: newOpenFiles(), idle: maxIdle}
	s.cookies.limit, s.cookies.name = 4<<20, func(_ uint64, name string) string { return name }
	s.created.limit, s.created.name = 1<<20, func(_, _ uint64) string { return "" }
	if s.Snapshot != "" {
		snap, err := w.FindSnapshot(s.Snapshot)
		if err != nil {
			return nil, err
		}
		s.Snapshot, s.ReadOnly = snap.ID, true
	}
	s.export = xxhash.Sum64String(fmt.Sprintln(w.Name(), w.Created().UnixNano(), s.Snapshot))
	return s, nil
}

// accept closes at once a connection that is one too many. Its client will try again.
func (s *server) accept(ctx context.Context, l net.Listener, running *sync.WaitGroup) error {
	places := make(chan struct{}, maxConnections)
	for {
		conn, err := l.Accept()
		if passing, ok := err.(interface{ Temporary() bool }); ok && passing.Temporary() && ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, say
			continue
		} else if err != nil {
			select {
			case <-ctx.Done():
				return nil
			default:
				return err
			}
		}
		select {
		case places <- struct{}{}:
			running.Go(func() {
				s.converse(ctx, conn)
				<-places
				_ = conn.Close()
			})
		default:
			_ = conn.Close()
		}
	}
}
