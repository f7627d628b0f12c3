package agent_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
)

type args = map[string]any

// A desk is an agent in a workspace that came from dir.
type desk struct {
	*testing.T
	host  *host.Host
	w     *host.Workspace
	agent *agent.Agent
	dir   string
}

// newDesk takes each file's path and then its bytes.
func newDesk(t *testing.T, files ...string) *desk {
	d := &desk{T: t, host: must(host.OpenMemory(nil)), dir: t.TempDir()}
	t.Cleanup(func() { check(d.host.Close()) })
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(d.dir, files[i])
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, []byte(files[i+1]), 0o755))
	}
	d.w = must(d.host.Create(t.Context(), "w", d.dir, nil))
	return d.with(nil)
}

func (d desk) with(opts *agent.Options) *desk {
	d.agent = must(agent.New(d.host, "w", opts))
	return &d
}

var outputs = func() map[string]*jsonschema.Resolved {
	all := map[string]*jsonschema.Resolved{}
	for _, tool := range agent.Tools() {
		var s jsonschema.Schema
		check(json.Unmarshal(tool.Output, &s))
		all[tool.Name] = must(s.Resolve(nil))
	}
	return all
}()

// call holds every result to its bound and its schema.
func (d *desk) call(tool string, a args) (result agent.Result, data args) {
	d.Helper()
	result = d.agent.Call(d.Context(), tool, must(json.Marshal(a)))
	if len(result.Text) > 32<<10 {
		d.Errorf("%s gave %d bytes", tool, len(result.Text))
	}
	if result.Err == nil {
		check(json.Unmarshal(must(json.Marshal(result.Data)), &data))
		if err := outputs[tool].Validate(data); err != nil {
			d.Errorf("%s: %v", tool, err)
		}
	}
	return result, data
}

func (d *desk) ok(tool string, a args, parts ...string) args {
	d.Helper()
	result, data := d.call(tool, a)
	if result.Err != nil {
		d.Errorf("%s %.200v: %s", tool, a, result.Text)
	}
	d.has(result.Text, parts)
	return data
}

func (d *desk) fails(tool string, a args, parts ...string) {
	d.Helper()
	result, _ := d.call(tool, a)
	if result.Err == nil {
		d.Errorf("%s %.200v worked: %s", tool, a, result.Text)
	}
	d.has(result.Text, parts)
}

// has takes a part that starts with "!" for one that must be absent.
func (d *desk) has(text string, parts []string) {
	d.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			d.Errorf("%q (absent: %v) in %.2000q", part, absent, text)
		}
	}
}

func (d *desk) holds(path, want string) {
	d.Helper()
	if got, err := d.w.ReadFile(path); err != nil || string(got) != want {
		d.Errorf("%s holds %.200q, %v; want %.200q", path, got, err, want)
	}
}

func edit(path, from, to string) args {
	return args{"file_path": path, "old_string": from, "new_string": to}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
