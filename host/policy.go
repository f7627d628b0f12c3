package host

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/host/internal/policy"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

// ErrDenied is the cause of whatever a policy refuses. It is [fs.ErrPermission].
var ErrDenied = policy.ErrDenied

// settings are what a workspace keeps for this package.
type settings struct {
	Policy  string `json:"policy,omitempty"`
	Key     string `json:"key,omitempty"`     // see policy.Guard
	Archive []byte `json:"archive,omitempty"` // the one that it came from; a path need not be UTF-8
}

func parseSettings(text string) (s settings, err error) {
	if json.Unmarshal([]byte(cmp.Or(text, "{}")), &s) != nil {
		err = fmt.Errorf("%w: a workspace's settings", store.ErrDamaged)
	}
	return s, err
}

// withPolicy returns s as it is stored, for a workspace that came from dir or from none.
func (s settings) withPolicy(text, dir string) (string, error) {
	if _, err := os.Lstat(dir + dir); err == nil { // a project in /app may have an app of its own
		dir = ""
	}
	if text != "" && strings.TrimSpace(text) == "" {
		return "", invalid(`the policy is empty; one that allows everything is "rules: []"`)
	}
	if _, err := policy.ParseFor(text, dir); err != nil {
		return "", invalid("the policy: " + err.Error())
	}
	if s.Policy = text; text != "" {
		s.Key = cmp.Or(s.Key, rand.Text())
	} else if s.Key == "" && s.Archive == nil {
		return "", nil
	}
	data, err := json.Marshal(s)
	return string(data), err
}

// ReadPolicy returns the text of a policy file, in any encoding and of up to 64 KiB, or an error that gives the line of its mistake.
// An empty one is refused, since a command that failed leaves that. docs/policy.md describes it.
func ReadPolicy(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, 4*(policy.MaxSize+2))) // too much even in UTF-32, after its byte-order mark
	if err != nil {
		return "", err
	}
	text := policy.Text(data)
	_, err = settings{}.withPolicy(cmp.Or(text, "\n"), "")
	return text, err
}

// Policy returns the text of the workspace's policy, or "" if it has none.
func (w *Workspace) Policy() (string, error) {
	s, err := parseSettings(w.Settings())
	return s.Policy, err
}

// SetPolicy durably replaces the policy, or with "", removes it. It binds every [View] and job that starts later.
func (w *Workspace) SetPolicy(text string) error {
	s, err := parseSettings(w.Settings())
	if err != nil {
		return err
	}
	stored, err := s.withPolicy(text, w.Source().Dir)
	if err != nil || stored == w.Settings() {
		return err
	}
	if err := w.Workspace.SetSettings(stored); err != nil {
		return err
	}
	return cmp.Or(w.RemoveAll(inner.ResultsDir), w.Sync()) // they were made under the old one
}

// SetSettings is refused with [errors.ErrUnsupported], since a Host keeps the policy there. Use SetPolicy.
func (w *Workspace) SetSettings(string) error {
	return fmt.Errorf("%w: the settings of %s hold its policy; use SetPolicy", errors.ErrUnsupported, w.Name())
}

// guards keeps parsed policies by their settings.
type guards struct {
	mu     sync.Mutex
	parsed map[string]policy.Guard
}

func (g *guards) of(text string) (guard policy.Guard, err error) {
	if text == "" {
		return guard, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if guard, ok := g.parsed[text]; ok {
		return guard, nil
	}
	s, err := parseSettings(text)
	if err != nil {
		return guard, err
	}
	if guard.Policy, err = policy.Parse(s.Policy); err != nil {
		return guard, invalid("the policy: " + err.Error())
	}
	if g.parsed == nil || len(g.parsed) == 256 {
		g.parsed = map[string]policy.Guard{}
	}
	guard.Key = []byte(s.Key)
	g.parsed[text] = guard
	return guard, nil
}

// wrap is for routes: a workspace shows others only what it shows its own agents.
func (g *guards) wrap(fsys vfs.FS, settings string) (vfs.FS, error) {
	guard, err := g.of(settings)
	return guard.Wrap(fsys), err
}
