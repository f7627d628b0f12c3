package search_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/words"
	"github.com/cairn/cairn/vfs/search"
)

func rank(files *vfs.Files, req search.RankQuery) search.Ranking {
	return must(search.Rank(context.Background(), files, req))
}

// places gives each hit as PATH:LINE.
func places(r search.Ranking) string {
	var all []string
	for _, hit := range r.Hits {
		all = append(all, fmt.Sprint(hit.Path, ":", hit.Line))
	}
	return strings.Join(all, " ")
}

func TestRank(t *testing.T) {
	files := newFiles(t,
		"/销售/华东区.md", "# 概况\n\n华东区Q1销售报表已经完成。\n",
		"/销售/华东区二.md", "# 概况\n\n华东区Q2销售报表已经完成。\n",
		"/销售/华南区.md", "# 概况\n\n华南区Q1销售报表已经完成。\n",
		"/销售/人事.md", "# 概况\n\n华东区Q1招聘计划已经完成。\n",
		"/附件/销售报表.xlsx", "PK\x03\x04\x00zipped",
		"/ja.txt", "\n東京都のデータベース\n", "/ko.txt", "분기별 보고서를 작성\n", "/th.txt", "รายงานการขาย\n",
		"/src/client.go", "package x\n\n// retry once\nfunc retryWithBackoff() {}\n", "/src/backoff.go", "\npackage x\n",
		"/titled.md", "# Walrus\n\nsome more text\n", "/plain.txt", "# Walrus\n\nsome more text\n",
		"/filler.txt", "how is the the the it\n", "/wide.txt", inUTF16("one\r\nRésumé\r\n"), "/empty-nest", "",
		"/.gitignore", "built/\n", "/built/out", "quokka\n", "/.git/config", "quokka\n",
	)
	for _, c := range []struct{ text, path, want string }{
		{"华东区 Q1 销售报表", "", "/销售/华东区.md:3 ..."},
		{"销售报表.xlsx", "", "/附件/销售报表.xlsx:0 ..."},
		{"附件", "", "/附件/销售报表.xlsx:0"},
		{"zipped", "", ""},
		{"聘", "", "/销售/人事.md:3"},
		{"ﾃﾞｰﾀ", "", "/ja.txt:2"}, {"보고서", "", "/ko.txt:1"}, {"การขาย", "", "/th.txt:1"},
		{"how is the retrying backoff", "", "/src/client.go:4 /src/backoff.go:2"},
		{"backoff", "", "/src/backoff.go:2 /src/client.go:4"},
		{"retry_with_backoff", "src/client.go", "/src/client.go:4"},
		{"walrus", "", "/titled.md:1 /plain.txt:1"},
		{"the", "", "/filler.txt:1"},
		{"resume", "", "/wide.txt:2"},
		{"nest", "", "/empty-nest:0"},
		{"quokka", "", ""}, {"quokka", "built", "/built/out:1"}, {"quokka", "/.git", "/.git/config:1"},
		{"\"(*\xff\x00", "", ""}, {strings.Repeat("quokka ", 1<<16), "", ""},
	} {
		req := search.RankQuery{Text: c.text, Path: c.path}
		first := rank(files, req)
		if start, more := strings.CutSuffix(c.want, "..."); !strings.HasPrefix(places(first), start) || !more && places(first) != start {
			t.Errorf("%.40q: %s", c.text, places(first))
		}
		if again := rank(files, req); !reflect.DeepEqual(first, again) {
			t.Errorf("%.40q: %v, and then %v", c.text, first, again)
		}
	}
	for _, req := range []search.RankQuery{{Limit: -1}, {Where: []string{"=x"}}, {Decoding: search.Decoding{Name: "x"}}} {
		if _, err := search.Rank(t.Context(), files, req); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%v: %v", req, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := search.Rank(ctx, files, search.RankQuery{Text: "walrus"}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestRankLongTexts(t *testing.T) {
	files := newFiles(t, "/line", "red "+strings.Repeat("é ", 5000)+"red fox"+strings.Repeat(" é", 5000), "/log", strings.Repeat("x\n", 1<<19)+"late")
	if s := rank(files, search.RankQuery{Text: "red fox"}).Hits[0].Snippet; !strings.Contains(s, "é red fox é") || len(s) > 250 || !strings.HasPrefix(s, "…") {
		t.Error(s)
	}
	if r := rank(files, search.RankQuery{Text: "late"}); len(r.Hits) > 0 || !strings.Contains(fmt.Sprint(r.Warnings), "first 1 MiB") {
		t.Error(r)
	}
}

func TestRankDropsACollision(t *testing.T) {
	for n, seen := 0, map[uint64]string{}; ; n++ {
		word := fmt.Sprint(n)
		short := words.ParseQuery(word).Terms[0] >> 37
		if other, ok := seen[short]; ok {
			if got := places(rank(newFiles(t, "/a", other, "/b", "and "+word), search.RankQuery{Text: word, Limit: 1})); got != "/b:1" {
				t.Error(got)
			}
			return
		}
		seen[short] = word
	}
}

// frozenOpens counts the files that are opened to be ranked.
type frozenOpens struct {
	vfs.FS
	names chan string
}

func (o frozenOpens) Open(dir vfs.Handle, name string, flag int, perm fs.FileMode) (vfs.Handle, error) {
	if flag&vfs.OpenFrozen != 0 {
		o.names <- name
	}
	return o.FS.Open(dir, name, flag, perm)
}

// noise takes room in a store, and has no words.
func noise(seed uint64) []byte {
	r, text := rand.New(rand.NewPCG(seed, 0)), make([]byte, 2000)
	for i := range text {
		text[i] = '!' + byte(r.IntN(15))
	}
	return text
}

func TestRankKeepsWhatItLearnsByContent(t *testing.T) {
	dir := t.TempDir()
	s := must(store.Open(dir, nil))
	w := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil))
	for i := range 200 {
		check(w.WriteFile(fmt.Sprint("/f", i), fmt.Appendf(nil, "%s item%d", noise(uint64(i)), i), 0o644))
	}
	check(w.WriteFile("/note", []byte("otter"), 0o644))
	reopen := func(name string) *vfs.Workspace {
		check(errors.Join(w.Sync(), s.Close()))
		s = must(store.Open(dir, nil))
		return must(vfs.NewWorkspaces(s, nil).Open(name))
	}
	w = reopen("w") // objects make room for records once they are in tables
	old := must(w.Snapshot("", "")).Tree.Files()
	for _, word := range []string{"heron", "stork"} { // neither is committed
		check(w.WriteFile("/note", []byte(word), 0o644))
		if got := places(rank(w.Files, search.RankQuery{Text: word})); got != "/note:1" || len(rank(w.Files, search.RankQuery{Text: "otter"}).Hits) > 0 {
			t.Errorf("%s: %s", word, got)
		}
	}
	if r := rank(old, search.RankQuery{Text: "otter stork"}); r.Hits[0].Snippet != "otter" {
		t.Error(r)
	}
	check(w.Rename("/f7", "/moved"))
	must(w.Fork("", "fork", nil))
	o := frozenOpens{reopen("fork").Unwrap(), make(chan string, 1000)}
	if got := places(rank(vfs.NewFiles(o), search.RankQuery{Text: "item7", Limit: 1})); got != "/moved:1" || len(o.names) != 1 {
		t.Errorf("%s, after opening %d", got, len(o.names))
	}
	check(s.Close())
}

func TestWhere(t *testing.T) {
	notes := []string{
		"/a.md", "---\ntitle: Alpha\nsummary: The first\nstatus: active\ntags: [ai, go]\ncreated: 2025-03-01\n---\n\nowls\n",
		"/b.md", "\ufeff---\r\nStatus: Active\r\ntags:\r\n  - ai\r\ncreated: 2025/4/2\r\n---\r\n# Beta\r\nbats\r\n",
		"/c.md", "---\nstatus: done\ntags: [ai]\ncreated: 2024-01-01\n---\nowls\n",
		"/d.md", "---\nstatus: [active\n---\nmoths\n",
	}
	files := newFiles(t, append(notes, "/a.txt", notes[1])...)
	for _, c := range []struct{ text, where, want string }{
		{"", "status=active tags=ai created>=2025-03-01", "/a.md:9 /b.md:7"},
		{"owl", "tags=ai created>2024-06-01", "/a.md:9"},
		{"", "tags status!=active", "/c.md:6"},
		{"bats", "status=done", ""},
	} {
		r := rank(files, search.RankQuery{Text: c.text, Where: strings.Fields(c.where)})
		if places(r) != c.want || len(r.Warnings) != 1 || r.Warnings[0].Path != "/d.md" {
			t.Errorf("%v: %v", c, r)
		}
	}
	r := rank(files, search.RankQuery{Where: []string{"tags"}, Limit: 1})
	if r.Hits[0] != (search.Hit{Path: "/a.md", Line: 9, Snippet: "owls", Title: "Alpha", Summary: "The first"}) || !r.More {
		t.Error(r)
	}
	if len(rank(files, search.RankQuery{Text: "owls"}).Warnings) != 0 || len(rank(files, search.RankQuery{Text: "moths"}).Warnings) != 1 {
		t.Error("without conditions, warnings are for hits")
	}
	for i := range 200 {
		check(files.WriteFile(fmt.Sprintf("/e%03d.md", i), []byte(notes[7]), 0o644))
	}
	if w := rank(files, search.RankQuery{Where: []string{"tags"}}).Warnings; len(w) != 11 || w[9].Path != "/e008.md" || !strings.Contains(w[10].Text, "191 more") {
		t.Error(w)
	}
}

func TestAMisspelledRequestIsExplained(t *testing.T) {
	files := newFiles(t, "/a.md", "---\nStatus: active\ntags: [ai]\ncreated: 2025-03-01\n---\n🚀\n")
	for where, want := range map[string]string{
		"status:active": "has the key", "stauts=active": "has the key", "tags contains ai": "has the key", "status~=act": "has the key",
		"status=active,tags=ai": "one plain value", "status=active AND tags=ai": "one plain value", "tags=[ai]": "one plain value",
		"status=act*": "one plain value", "status=active|done": "one plain value",
		"status=done": "[]", "created=March 2, 2025": "[]", "draft!=true": "[]",
	} {
		if got := fmt.Sprint(rank(files, search.RankQuery{Where: []string{where}}).Warnings); !strings.Contains(got, want) {
			t.Errorf("%s: %s", where, got)
		}
	}
	if r := rank(files, search.RankQuery{Text: "🚀"}); !strings.Contains(fmt.Sprint(r.Warnings), "grep finds symbols") {
		t.Error(r)
	}
}

func TestFrontMatterThatANULHidesIsWarnedOf(t *testing.T) {
	files := newFiles(t, "/a.md", "---\nstatus: active\n---\ntext\x00\n", "/._a.md", "\x00\x05\x16\x07", "/b.md", "---\nstatus: active\n---\n")
	for range 2 {
		if r := rank(files, search.RankQuery{Where: []string{"status=active"}}); len(r.Hits) != 1 || len(r.Warnings) != 1 || r.Warnings[0].Path != "/a.md" {
			t.Error(r)
		}
	}
}
