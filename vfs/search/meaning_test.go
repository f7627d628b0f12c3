package search_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/vfs/internal/embedtest"
	"github.com/cairn/cairn/vfs/search"
	"github.com/cairn/cairn/vfs/search/embed"
)

func byMeaning(server *embedtest.Server, model, text string) search.RankQuery {
	return search.RankQuery{Text: text, Embedder: must(embed.New(embed.Options{URL: server.URL, Model: model})), EmbedTime: time.Hour}
}

func TestMeaning(t *testing.T) {
	server := embedtest.New(t, embedtest.Options{Synonyms: [][]string{{"car", "automobile"}}})
	far := strings.Repeat("tea ", 370) + "\n\nautomobile repair, automobile\n"
	files := newFiles(t, "/near", far, "/twin", far, "/both", "car", "/other", "tea", "/binary", "car\x00")
	r := rank(files, byMeaning(server, "m", "car"))
	if !strings.HasPrefix(places(r), "/both:1 /near:3 /twin:3") || r.Warnings != nil || len(server.Texts()) != 5 {
		t.Errorf("%v, after sending %.20q", r, server.Texts())
	}
	check(files.Rename("/near", "/moved"))
	check(files.WriteFile("/other", []byte("coffee"), 0o644))
	if rank(files, byMeaning(server, "m", "van")); !slices.Equal(server.Texts()[5:], []string{"van", "coffee"}) {
		t.Errorf("it sent %.20q", server.Texts()[5:])
	}
	if rank(files, byMeaning(server, "another", "van")); len(server.Texts()) != 12 {
		t.Errorf("another model got %.20q", server.Texts()[7:])
	}
	server.Fail(http.StatusUnauthorized, -1)
	r = rank(files, byMeaning(server, "m", "car"))
	if !slices.Equal(r.Hits, rank(files, search.RankQuery{Text: "car"}).Hits) || !strings.Contains(fmt.Sprint(r.Warnings), "words alone") {
		t.Error(r)
	}
}

func TestEachSearchEmbedsMore(t *testing.T) {
	server := embedtest.New(t, embedtest.Options{})
	files := newFiles(t)
	for i := range 70 {
		check(files.WriteFile(fmt.Sprint("/", i), fmt.Append(nil, "note ", i), 0o644))
	}
	req := byMeaning(server, "m", "69")
	req.EmbedTime = time.Nanosecond
	for _, want := range []string{": 38;", ": 6;", "[]"} {
		if r := rank(files, req); !strings.Contains(fmt.Sprint(r.Warnings), want) || r.Hits[0].Path != "/69" {
			t.Error(r)
		}
	}
	if server.Requests() != 6 {
		t.Errorf("%d requests", server.Requests())
	}
}

func TestARefusedTextHoldsUpNoOther(t *testing.T) {
	for limit, want := range map[int]string{100: "refused", 500: "[]"} {
		server := embedtest.New(t, embedtest.Options{MaxBytes: limit, Synonyms: [][]string{{"car", "automobile"}}})
		files := newFiles(t, "/long", strings.Repeat("tea ", 300), "/short", "automobile")
		r := rank(files, byMeaning(server, "m", "car"))
		sent := server.Requests()
		if again := rank(files, byMeaning(server, "m", "car")); r.Hits[0].Path != "/short" || server.Requests() != sent+1 ||
			!strings.Contains(fmt.Sprint(r.Warnings), want) || !slices.Equal(r.Warnings, again.Warnings) {
			t.Errorf("%v, and then %v", r, again)
		}
	}
}
