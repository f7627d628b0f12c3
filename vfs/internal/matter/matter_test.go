package matter

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

const plain = "---\ntitle: Plan\nstatus: active\ntags: [a, b]\n---\nBody\n"

func show(fields []Field) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, f.Key+"="+f.Value)
	}
	return strings.Join(parts, "|")
}

// Each edit of plain must leave its fields and body alone, and warn as given.
var edits = [][3]string{
	{"", "", ""},
	{"\n", "\r\n", ""},
	{"\n", "\r", ""},
	{"\n", " \t\n", ""},
	{"---\nt", "\uFEFF\n \n---\nt", ""},
	{"---\nB", "...\nB", ""},
	{"---\nB", " ---\nB", ""},
	{" [a, b]", "\n- a\n- b", ""},
	{" [a, b]", "\n\t- a\n\t- b", ""},
	{" [a, b]", "\n  - #a\n  - '#b'", ""},
	{"[a, b]", "a, b", ""},
	{"[a, b]", "a，b", ""},
	{"[a, b]", "#a #b", ""},
	{"[a, b]", "#a, #b # why", ""},
	{"[a, b]", "[#a, #b]", ""},
	{"status", "Status", ""},
	{": ", ":\t", ""},
	{"active", "'active' # why", ""},
	{"\nstatus", "\n\n# why\nstatus", ""},
	{"---\ntitle: Plan\nstatus: active\ntags: [a, b]\n---", "+++\ntitle = \"\"\"\nPlan\"\"\"\nStatus = 'active' # why\ntags = [\n\"a\",\n\"b\",\n]\n+++", ""},
	{": active", ":active", "line 3: write a colon"},
	{": active", "：active", "line 3: write a colon"},
	{": active", ":\u00a0active", "line 3: write a colon"},
	{": active", " = active", "line 3: write a colon"},
	{"active", "“active”", "line 3: curly"},
	{"active", `"active`, `line 3: the value of "status" is not YAML`},
	{"active", "active #later", "line 3: # starts"},
	{"b]", "b", `line 4: the value of "tags"`},
	{" [a, b]", "\n  - a\n - b", `line 4: the value of "tags"`},
	{"status", " status", "line 3: the key is not indented"},
	{"status", "oops\nstatus", "line 3: expected key"},
	{"title", "oops\ntitle", "line 2: expected key"},
	{"---\nB", "--\nB", "line 5: write ---"},
	{"---\nt", "—\nt", "line 1: write ---"},
	{"---\nB", "B", "line 1: the front matter has no closing"},
}

func TestAsPeopleTypeIt(t *testing.T) {
	for _, e := range edits {
		text := strings.ReplaceAll(plain, e[0], e[1])
		m := Parse([]byte(text))
		if show(m.Fields) != "title=Plan|status=active|tags=a|tags=b" || m.Title != "Plan" || strings.TrimSpace(text[m.Body:]) != "Body" ||
			!strings.HasPrefix(m.Warning, e[2]) || e[2] == "" && m.Warning != "" {
			t.Errorf("%q: %+v", text, m)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ text, title, summary, fields, warning string }{
		{text: ""},
		{text: "---"},
		{text: "\uFEFF# One #\n", title: "One"},
		{text: "```sh\n# no\n```\n<!--\n# no\n-->\n#tag\n\nC#\n===\n", title: "C#"},
		{text: "---\n\nSome prose.\n\n---\n## Two\n", title: "Two"},
		{text: "---\n\n# Head\n\nNote: this is prose.\n", title: "Head"},
		{text: "---\n---\n# Empty\n", title: "Empty"},
		{text: "---\nv: 1.10\nn: ~\nl: []\na:\n  B: [x, {c: 007}]\n---", fields: "v=1.10|n=|l=|a.b=x|a.b.c=007"},
		{text: "---\ndescription: |\n  ---\n  a: #b\n  ---\n---", summary: "--- a: #b ---", fields: "description=---\na: #b\n---"},
		{text: "---\nog:title: x\n---", fields: "og:title=x"},
		{text: "---\n{\"a\": 1}\n---", fields: "a=1"},
		{text: "---\na: &d {x: 1, y: 2}\nb:\n  <<: *d\n  x: 3\n---", fields: "a.x=1|a.y=2|b.x=3|b.y=2"},
		{"---\ntitle: Go: a tour\na: 1\n---", "Go: a tour", "", "title=Go: a tour|a=1", `line 2: the value of "title" has a colon`},
		{"---\ntitle: Bug #12\n---", "Bug #12", "", "title=Bug #12", "line 2: # starts"},
		{"---\ntitle:Go: a tour\n---", "Go: a tour", "", "title=Go: a tour", "line 2: write a colon"},
		{"---\na: !urgent\n---", "", "", "a=!urgent", "line 2: ! starts"},
		{"```markdown\n---\na: 1\n---\n```", "", "", "", "line 1: front matter within a code block"},
		{"---\na: 1\nA: 2\n---", "", "", "a=1|a=2", `line 3: "a" is also on line 2`},
		{"---\na: 1\n\n# Head\n\nProse.\n\nNote: x\n\n---\n", "Head", "", "a=1", "line 1: the front matter has no closing"},
		{"---\na: 1\n--- x\nb: 2\n---", "", "", "a=1|b=2", "line 3: expected"},
		{"+++\na = {b = 1}\n[t]\nc = 2\n+++", "", "", "t.c=2", `line 2: the value of "a" is left out`},
	} {
		m := Parse([]byte(c.text))
		if m.Title != c.title || m.Summary != c.summary || show(m.Fields) != c.fields ||
			!strings.HasPrefix(m.Warning, c.warning) || c.warning == "" && m.Warning != "" {
			t.Errorf("%q: %+v", c.text, m)
		}
	}
}

func TestLimits(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 7 {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 30))
	}
	for name, text := range map[string]string{
		"aliases": laughs,
		"cycle":   "a: &a [*a, *a, *a]\n",
		"merges":  "a: &a {<<: [*a, *a, *a]}\n",
		"deep":    "a: " + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "\n",
		"wide":    "a: &a " + strings.Repeat("x", 30000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]\n",
		"long":    strings.Repeat("key: "+strings.Repeat("x", 100)+"\n", 1000),
	} {
		text := []byte("---\ntitle: " + strings.Repeat("é", 500) + "\n" + text + "---\n")
		m := Parse(text)
		if checkBounds(t, text, m); m.Warning == "" || utf8.RuneCountInString(m.Title) != maxTitle {
			t.Errorf("%s: title %q, warning %q", name, m.Title, m.Warning)
		}
	}
}

func checkBounds(t *testing.T, text []byte, m Matter) {
	size := 0
	for _, f := range m.Fields {
		if size += len(f.Key) + len(f.Value); f.Key == "" {
			t.Errorf("%q has no key", f.Value)
		}
	}
	if m.Body < 0 || m.Body > min(len(text), MaxSize) || len(m.Fields) > maxFields || size > maxBytes {
		t.Errorf("body at %d, %d fields of %d bytes", m.Body, len(m.Fields), size)
	}
	for _, s := range []string{m.Title, m.Summary, m.Warning} {
		if !utf8.ValidString(s) || strings.ContainsAny(s, "\r\n\x1b") || utf8.RuneCountInString(s) > 600 {
			t.Errorf("not one short line: %q", s)
		}
	}
}

func TestIsMarkdown(t *testing.T) {
	for name, want := range map[string]bool{"a/B.MD": true, "a.markdown": true, "md": false, "a.md/b": false} {
		if IsMarkdown(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
