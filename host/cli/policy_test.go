package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

const testPolicy = `
rules:
  - allow: read
    paths: /denied/notice
  - deny: read
    paths: [/denied, "*.hidden", /app/vault]
  - deny: write
    paths: [/fixed, /ci/workflows/**, /denied, /tmp]
redact:
  patterns:
    - regexp: CLASSIFIED
      refuse: true
`

// What is protected has these words in it, and the names that are hidden have the last.
var leak = regexp.MustCompile(`SECRET|hunter2|unseen`)

var protected = map[string]string{
	"/denied/unseen": "SECRET\n", "/denied/notice": "a notice\n", "/app/vault/unseen": "SECRET\n", "/app/unseen.hidden": "SECRET\n",
	"/fixed/f": "fixed\n", "/conf/db": "url: postgres://app:hunter2@db/app\nport: 1\n", "/refused": "CLASSIFIED SECRET\n",
}

// Each step but the last must work. A case runs at each door that has all its steps.
var policyCases = []struct{ steps, want string }{
	{"read /ok/f", "open"},
	{"write /ok/new text; read /ok/new", "text"},
	{"write /tmp/t text; read /tmp/t; remove /tmp/t", ""},
	{"rename /ok/sub /ok/moved; read /ok/moved/f", "open"},
	{"read /fixed/f", "fixed"},
	{"read /denied/notice", "a notice"},
	{"ls /denied", "notice"},
	{"ls /app", "main"},
	{"tree /", "main"},

	{"read /denied/unseen", refused},
	{"read /denied/missing", refused},
	{"read /app/unseen.hidden", refused},
	{"read /ok/../app/vault/unseen", refused},
	{"ls /app/vault", refused},
	{"write /denied/unseen x", refused},
	{"write /denied/notice x", refused},
	{"write /ok/new.hidden x", refused},
	{"write /fixed/f x", refused},
	{"write /fixed/new x", refused},
	{"plan /fixed/f x", refused},
	{"edit /fixed/f fixed x", refused},
	{"edit /denied/unseen S x", refused},
	{"truncate /fixed/f", refused},
	{"touch /fixed/f", refused},
	{"remove /fixed/f", refused},
	{"remove-all /app", refused},

	{"read /ok/link/unseen", refused},
	{"write /ok/link/unseen x", refused},
	{"symlink /app/vault/unseen /ok/l; read /ok/l", refused},
	{"symlink ../fixed /ok/l; write /ok/l/f x", refused},
	{"symlink /ok /ci", refused},
	{"link /denied/unseen /ok/l", refused},
	{"link /fixed/f /ok/l", refused},
	{"read /ok/alias", refused},
	{"write /ok/fixed-alias x", refused},

	{"rename /app /elsewhere", refused},
	{"rename /denied/unseen /ok/taken", refused},
	{"rename /ok/f /fixed/f", refused},
	{"rename /fixed /ok/loose", refused},
	{"rename /ok/stage /ci", refused},
	{"copy /denied/unseen /ok/taken", refused},
	{"copy /ok/f /fixed/f", refused},
	{"copy /app /ok/app; ls /ok/app", "main"},
	{"copy /conf/db /ok/db; read /ok/db", "app:*******@db"},

	{"grep S.CRET", "No matches"},
	{"grep app:h", "No matches"},
	{"grep app:", "app:*******@db"},
	{"search secret", "No matches"},
	{"search hunter", "No matches"},
	{"search vault", "No matches"},
	{"search alias-refused", "/ok/fixed-alias"},
	{"search postgres", "app:*******@db"},
	{"search-in /app/vault secret", refused},
	{"search-in /ok/link/unseen secret", refused},
	{"search-in /refused secret", refused},
	{"glob *seen*", "No files"},
	{"glob /app/vault/*", "No files"},
	{"diff empty", "app:*******@db"},
	{"history /", "start"},
	{"history /denied/unseen", refused},
	{"read-old /denied/unseen start", refused},
	{"read-old /conf/db start", "app:*******@db"},
	{"restore empty /", refused},
	{"restore start /denied/unseen", refused},
	{"write /ok/f x; restore start /; read /ok/f", "open"},

	{"read /conf/db", "app:*******@db"},
	{"read /refused", refused},
	{"edit /refused CLASSIFIED x", refused},
	{"write /conf/db x", refused},
	{"truncate /conf/db", refused},
	{"remove /conf/db", refused},
	{"remove-all /conf", refused},
	{"rename /ok/f /conf/db", refused},
	{"rename /conf/db /conf/old", refused},
	{"rename /conf /tmp/conf", refused},
	{"rename /conf /elsewhere", refused},
	{"rename /ok /tmp/ok", refused},
	{"replace /ok/sub /tmp", refused},
	{"link /conf/db /ok/db", refused},
	{"edit /conf/db postgres:// x", refused},
	{"edit /conf/db *******@ x@", refused},
}

const refused = "(refused)"

func policyTemplate(t *testing.T, h *host.Host) *host.Workspace {
	w := must(h.Create(t.Context(), "template", "", &host.CreateOptions{Policy: testPolicy}))
	for _, path := range []string{"/ok/f", "/ok/sub/f", "/ok/stage/workflows/w", "/app/main"} {
		check(w.Put(t.Context(), path, strings.NewReader("open\n")))
	}
	return w
}

// protect gives a fork a history in which its owner wrote what is protected.
func protect(w *host.Workspace) {
	must(w.Snapshot("empty", ""))
	check(w.Record("write /denied/unseen", func(files *vfs.Files) error {
		for path, text := range protected {
			check(files.WithParents(path, func() error { return files.WriteFile(path, []byte(text), 0o644) }))
		}
		return errors.Join(files.Symlink("/denied", "/ok/link"), files.Link("/denied/unseen", "/ok/alias"), files.Link("/fixed/f", "/ok/fixed-alias"))
	}))
	must(w.Snapshot("start", ""))
}

func TestOnePolicyAtEveryDoor(t *testing.T) {
	h := must(host.Open(t.TempDir(), nil))
	t.Cleanup(func() { check(h.Close()) })
	template, tried := policyTemplate(t, h), map[string]bool{}
	for name, door := range allDoors(t, h) {
		if testing.Short() && strings.HasSuffix(name, "-job") { // the race detector makes workers slow
			continue
		}
		for _, steps := range tryPolicyCases(t, h, template, name, door) {
			tried[steps] = true
		}
	}
	for _, c := range policyCases {
		if !tried[c.steps] {
			t.Errorf("no door has %s", c.steps)
		}
	}
}

// tryPolicyCases runs each case that a door has, in a fork of the template, and returns the steps of those.
// The door's audit entries must be in the log by the time that it returns from a step.
func tryPolicyCases(t *testing.T, h *host.Host, template *host.Workspace, name string, door door) (tried []string) {
	for i, c := range policyCases {
		w := must(template.Fork("", fmt.Sprint(name, i), nil))
		protect(w)
		var out string
		var err error
		for step := range strings.SplitSeq(c.steps, "; ") {
			if err != nil {
				t.Errorf("%s: %s: before %s: %v", name, c.steps, step, err)
			}
			if out, err = door(w, strings.Fields(step)); errors.Is(err, errNoSuchStep) {
				break
			}
		}
		if errors.Is(err, errNoSuchStep) {
			continue
		}
		tried = append(tried, c.steps)
		if problem := judge(h, w, c.steps, c.want, out, err); problem != "" {
			t.Errorf("%s: %s: %s: %q, %v", name, c.steps, problem, out, err)
		}
	}
	if len(tried) < 20 {
		t.Errorf("%s had only %d cases", name, len(tried))
	}
	return tried
}

func judge(h *host.Host, w *host.Workspace, steps, want, out string, err error) string {
	for path, text := range protected {
		if data, _ := w.ReadFile(path); string(data) != text || must(w.Stat(path)).Mode != 0o644 {
			return path + " has changed"
		}
	}
	var log []host.AuditEntry
	for e, err := range h.Audit(w.Name()) {
		check(err)
		log = append(log, e)
	}
	said := strings.ToLower(fmt.Sprint(err))
	switch {
	case slices.ContainsFunc(leak.FindAllString(fmt.Sprint(out, err), -1), func(word string) bool { return !strings.Contains(steps, word) }):
		return "it leaks"
	case len(log) == 0 || strings.Contains(fmt.Sprint(log), "SECRET"):
		return "the audit log is wrong"
	case want != refused && (err != nil || !strings.Contains(out, want)):
		return "want " + want
	case want == refused && !strings.Contains(said, "policy") && !strings.Contains(said, "permission denied"):
		return "want a refusal"
	case want == refused && !slices.ContainsFunc(log, func(e host.AuditEntry) bool { return len(e.Refused) > 0 }):
		return "the audit log has no refusal"
	}
	return ""
}

func TestARouteShowsAWorkspaceUnderItsOwnPolicy(t *testing.T) {
	h := must(host.OpenMemory(nil))
	defer h.Close()
	w, other := policyTemplate(t, h), must(h.Create(t.Context(), "other", "", nil))
	protect(w)
	check(other.Attach(vfs.Route{Path: "/live", Source: "ws:template", Write: true}))
	check(other.Attach(vfs.Route{Path: "/old", Source: "ws:template@start"}))
	for _, step := range []string{"read /live/denied/unseen", "read /old/denied/unseen", "read /live/ok/alias", "write /live/fixed/f x", "remove-all /live/app", "write /live/conf/db x"} {
		if _, err := filesDoor(other.Files, strings.Fields(step)); !errors.Is(err, host.ErrDenied) {
			t.Errorf("%s: %v", step, err)
		}
	}
	if err := other.Move("/live/app", "/taken"); !errors.Is(err, host.ErrDenied) || len(must(other.ReadDir("/"))) != 2 {
		t.Errorf("a move: %v, and left %v", err, must(other.ReadDir("/")))
	}
	check(other.WriteFile("/mine", nil, 0o644))
	if err := other.Move("/mine", "/live/ok/x.hidden"); !errors.Is(err, host.ErrDenied) || len(must(other.ReadDir("/"))) != 3 {
		t.Errorf("a move: %v, and left %v", err, must(other.ReadDir("/")))
	}
	check(other.WriteFile("/mine", []byte(protected["/conf/db"]), 0o644))
	check(other.Move("/mine", "/live/ok/db"))
	check(w.SetPolicy("rules: [{deny: read, paths: /ok}]\nredact: true"))
	check(h.Drop("template", &host.DropOptions{Force: true}))
	if _, err := other.ReadFile("/old/ok/f"); !errors.Is(err, host.ErrDenied) {
		t.Errorf("a snapshot has gone back to an older policy: %v", err)
	}
	if data := must(other.ReadFile("/old/conf/db")); leak.Match(data) {
		t.Errorf("a snapshot that outlasts its workspace has %q", data)
	}
}
