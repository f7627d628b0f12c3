package vfs

import "github.com/cairn/cairn/vfs/connector"

func DirConnector(dir string) (connector.Connector, error) { return newDirConnector(dir, "") }

func (ws *Workspaces) Options() *Options { return &ws.opts }

// Nodes counts those of the files that are in memory.
func (w *Workspace) Nodes() int { return w.volume.roots[0].n.count() }

func (n *node) count() (sum int) {
	for _, kid := range n.kids {
		sum += 1 + kid.count()
	}
	return sum
}

var MaxAside = &maxAside
