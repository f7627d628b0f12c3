package vfs

import "github.com/cairn/cairn/vfs/connector"

func DirConnector(dir string) (connector.Connector, error) { return newDirConnector(dir, "") }

func (ws *Workspaces) Options() *Options { return &ws.opts }
