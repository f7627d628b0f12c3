package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

// An invocation is all that a verb may know of the process that asked for it.
type invocation struct {
	ctx                                context.Context
	args, env                          []string
	dir                                string
	stdin                              io.Reader
	stdout, stderr                     io.Writer
	stdinIsTerminal                    bool
	stdoutIsTerminal, stderrIsTerminal bool
	stdoutIsFile                       bool

	out      *bufio.Writer // over stdout
	storeDir string        // --store
	json     bool          // --json
	opened   *host.Host
}

func (inv *invocation) getenv(key string) string {
	for _, v := range slices.Backward(inv.env) {
		if k, value, _ := strings.Cut(v, "="); k == key || runtime.GOOS == "windows" && strings.EqualFold(k, key) {
			return value
		}
	}
	return ""
}

// hostPath resolves a path on the host. It does not clean it: "link/.." is the system's to resolve.
func (inv *invocation) hostPath(path string) string {
	switch {
	case path == "" || filepath.IsAbs(path):
		return path
	case !strings.Contains(path, "..") && !strings.HasSuffix(path, "/"):
		return filepath.Join(inv.dir, path)
	}
	return inv.dir + string(filepath.Separator) + path
}

func (inv *invocation) storePath() (string, error) {
	if dir := cmp.Or(inv.storeDir, inv.getenv("CAIRN_STORE")); dir != "" {
		return inv.hostPath(dir), nil
	}
	base, below := inv.getenv("XDG_DATA_HOME"), "cairn"
	switch {
	case filepath.IsAbs(base):
	case runtime.GOOS == "windows":
		base = inv.getenv("LocalAppData")
	case runtime.GOOS == "darwin":
		base, below = inv.getenv("HOME"), "Library/Application Support/cairn"
	default:
		base, below = inv.getenv("HOME"), ".local/share/cairn"
	}
	if base == "" {
		return "", errors.New("there is no home directory to keep the store in; give --store or set CAIRN_STORE")
	}
	return filepath.Join(base, below), nil
}

// host opens the store. Unless create is set, one that does not exist is stood in for by an empty one.
func (inv *invocation) host(create bool) (*host.Host, error) {
	if inv.opened != nil {
		return inv.opened, nil
	}
	dir, err := inv.storePath()
	if err != nil {
		return nil, err
	}
	switch exists, err := store.Exists(dir); {
	case err != nil:
		return nil, err
	case exists || create:
		return inv.openWaiting(dir)
	}
	inv.opened, err = host.OpenMemory(nil)
	return inv.opened, err
}

// lockWait is how long a verb waits for another to finish with the store.
const lockWait = 3 * time.Second

func (inv *invocation) openWaiting(dir string) (h *host.Host, err error) {
	for deadline := time.Now().Add(lockWait); ; {
		if inv.opened, err = host.Open(dir, nil); !errors.Is(err, store.ErrLocked) || time.Now().After(deadline) {
			return inv.opened, err
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-inv.ctx.Done():
			return nil, context.Cause(inv.ctx)
		}
	}
}

func (inv *invocation) close() error {
	if inv.opened == nil {
		return nil
	}
	return inv.opened.Close()
}

// workspace opens the store and a workspace to change.
func (inv *invocation) workspace(name string) (*host.Workspace, error) {
	if strings.Contains(name, "@") {
		return nil, hinted{errors.New(name + " is a snapshot, and a workspace is needed here"), `"cairn fork" makes one of it`}
	}
	h, err := inv.host(false)
	if err != nil {
		return nil, err
	}
	w, err := h.Workspace(name)
	return w, hintNames(err, "list")
}

// ref opens the store and the workspace of WS or WS@SNAPSHOT.
func (inv *invocation) ref(ref string) (w *host.Workspace, snapshot string, err error) {
	name, snapshot, isSnapshot := strings.Cut(ref, "@")
	if w, err = inv.workspace(name); err == nil && isSnapshot {
		_, err = w.FindSnapshot(snapshot)
		err = hintNames(err, "log "+name)
	}
	return w, snapshot, err
}

// files opens the store and the files of WS or WS@SNAPSHOT.
func (inv *invocation) files(ref string) (*vfs.Files, error) {
	if _, _, err := inv.ref(ref); err != nil {
		return nil, err
	}
	return inv.opened.Files(ref)
}

// inside gives a path in a workspace its leading slash. An empty one stays, to be refused.
func inside(path string) string {
	if path == "" || path[0] == '/' {
		return path
	}
	return "/" + path
}

// optional returns argument i, or "/" if there are not that many.
func optional(args []string, i int) string {
	if i < len(args) {
		return inside(args[i])
	}
	return "/"
}
