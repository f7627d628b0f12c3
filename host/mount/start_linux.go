package mount

import (
	"errors"
	"os"
	"strings"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/mount/internal/fusefs"
	"github.com/cairn/cairn/vfs"
)

// These bound the memory of a mount. They are variables for tests to lower.
var (
	maxNodes = 200_000
	maxOpen  = 65_536
)

// A lockKey is what is mounted.
type lockKey struct {
	host *host.Host
	ref  string
}

// start sets the Mount's dir and unmount. What it returns is closed when the kernel has let go.
func (m *Mount) start(h *host.Host, w *host.Workspace, ref, dir string, o Options) (served <-chan struct{}, err error) {
	if dir, err = resolve(dir); err != nil {
		return nil, err
	}
	if err := checkPlace(dir, h, w, o.Job != ""); err != nil {
		return nil, err
	}
	made, err := prepare(dir)
	if err != nil {
		return nil, err
	}
	tidy := func() {
		if made {
			_ = os.Remove(dir) // unless someone has put it to use
		}
	}
	defer func() {
		if err != nil {
			tidy()
		}
	}()
	fd, err := attach(dir, ref, m.exposure.ReadOnly(), o.AllowOther)
	if err != nil {
		return nil, err
	}
	config := fusefs.Config{
		Exposure: m.exposure, StoreDir: h.Dir(), Report: o.Report, MaxNodes: maxNodes, MaxOpen: maxOpen, LockKey: lockKey{h, ref},
		Routes:  func() []vfs.Route { return nil },
		InRoute: func(routes []vfs.Route) bool { return routeOver(dir, routes) != nil },
	}
	if !strings.Contains(ref, "@") {
		config.Routes, config.Workspace = w.Routes, w.Workspace
	}
	server, err := fusefs.Serve(fd, config)
	if err != nil {
		return nil, errors.Join(err, detach(dir, true))
	}
	point := mounted{dir: dir, server: server}
	m.dir, m.unmount = dir, func() error {
		defer tidy()
		return errors.Join(point.unmount(), server.Close())
	}
	if point.device, err = server.Greet(dir); err != nil {
		return nil, errors.Join(err, detach(dir, true), server.Close())
	}
	return server.Done(), nil
}
