package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/host"
)

// An invocation is all that a verb may know of the process that asked for it.
type invocation struct {
	ctx                                context.Context
	args, env                          []string
	dir                                string
	umask                              *fs.FileMode
	stdin                              io.Reader
	stdout, stderr                     io.Writer
	stdinIsTerminal, stdinIsNull       bool
	stdoutIsTerminal, stderrIsTerminal bool
	stdoutIsFile                       bool
	client                             *client // nil unless that process is another

	out       *bufio.Writer // over stdout
	storeDir  string        // --store
	actor     string        // --actor
	inPlace   bool          // --no-daemon
	json      bool          // --json
	zone      *time.Location
	opened    *host.Host
	using     []func() // each ends the use of a workspace
	forwarded error    // how the command ended in the store process
}

type client struct {
	pid     int
	foreign bool // see daemon.Command
}

func (inv *invocation) lookupEnv(key string) (string, bool) {
	for _, v := range slices.Backward(inv.env) {
		if k, value, _ := strings.Cut(v, "="); k == key || runtime.GOOS == "windows" && strings.EqualFold(k, key) {
			return value, true
		}
	}
	return "", false
}

func (inv *invocation) getenv(key string) string {
	value, _ := inv.lookupEnv(key)
	return value
}

func (inv *invocation) actorName() string { return cmp.Or(inv.actor, inv.getenv("CAIRN_ACTOR")) }

func (inv *invocation) home() string { return cmp.Or(inv.getenv("HOME"), inv.getenv("USERPROFILE")) }

// expandHome is for a "~" that no shell has seen: one within an argument, or from an MCP client.
func expandHome(path, home string) string {
	if home != "" && strings.HasPrefix(path+"/", "~/") {
		return home + path[1:]
	}
	return path
}

// absolute resolves a path on the host. It does not clean it: "link/.." is the system's to resolve.
func (inv *invocation) absolute(path string) string {
	switch {
	case path == "" || filepath.IsAbs(path):
		return path
	case !strings.Contains(path, "..") && !strings.HasSuffix(path, "/"):
		return filepath.Join(inv.dir, path)
	}
	return inv.dir + string(filepath.Separator) + path
}

// physical resolves a path up to its last "..", as the system does. Cleaning it is then harmless.
func physical(path string) string {
	i := strings.LastIndex(filepath.ToSlash(path)+"/", "/../")
	if i < 0 {
		return path
	}
	head, err := filepath.EvalSymlinks(path[:i+len("/..")])
	if err != nil {
		return path
	}
	return head + path[i+len("/.."):]
}

// ownPaths mean something else to each process, and stand for these in its folder of /proc.
var ownPaths = map[string]string{"/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/fd": "fd", "/proc/self": "."}

const runInPlace = "run it with --no-daemon, once that process has ended"

// refuseForeign is for a verb that uses the host's files or network, which may not be its client's.
func (inv *invocation) refuseForeign() error {
	if inv.client == nil || !inv.client.foreign {
		return nil
	}
	return hinted{errors.New("the process that holds the store is in another container or sandbox than this command, or has other privileges"), runInPlace}
}

// hostPath returns the path by which this process reaches what the invocation means by one.
func (inv *invocation) hostPath(path string) (string, error) {
	if path = physical(inv.absolute(path)); inv.client == nil || path == "" {
		return path, nil
	}
	if err := inv.refuseForeign(); err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		return "", &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist} // the working directory is gone
	}
	for own, entry := range ownPaths {
		if rest, ok := strings.CutPrefix(path+"/", own+"/"); ok && inv.client.pid == 0 {
			return "", hinted{fmt.Errorf("the process that holds the store cannot open this one's %s", path), runInPlace}
		} else if ok {
			return strings.TrimSuffix(fmt.Sprintf("/proc/%d/%s/%s", inv.client.pid, entry, rest), "/"), nil
		}
	}
	return path, nil
}

// local returns t in the invocation's time zone.
func (inv *invocation) local(t time.Time) time.Time {
	if inv.zone == nil {
		inv.zone = inv.findZone()
	}
	return t.In(inv.zone)
}

// findZone reads TZ as package time does.
func (inv *invocation) findZone() *time.Location {
	if inv.client == nil || runtime.GOOS == "windows" {
		return time.Local
	}
	name, isSet := inv.lookupEnv("TZ")
	if name = strings.TrimPrefix(name, ":"); !isSet {
		name = "/etc/localtime"
	}
	zone, err := time.LoadLocation(name)
	if filepath.IsAbs(name) {
		data, _ := os.ReadFile(name)
		zone, err = time.LoadLocationFromTZData(name, data)
	}
	if err != nil {
		return time.UTC
	}
	return zone
}
