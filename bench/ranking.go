package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/search"
)

var collections = flag.String("collections", os.Getenv("CAIRN_COLLECTIONS"),
	"a `directory` of test collections for the benchmark of ranking, as docs/search.md describes (default: $CAIRN_COLLECTIONS)")

const rankingDepth = 10

// A collection has documents and queries that are numbered from 1, and says which documents each query should find.
type collection struct {
	documents, queries []string
	relevant           map[int]map[int]bool
}

func ranking(b *bench) {
	if *collections == "" {
		fmt.Println("SKIPPED ranking: it needs a test collection; give -collections or CAIRN_COLLECTIONS, as docs/search.md describes")
		return
	}
	if _, err := exec.LookPath("sqlite3"); err != nil {
		check(fmt.Errorf("the peer is missing; install it with: apt-get install sqlite3 (Debian): %w", err))
	}
	found := false
	for _, dir := range must(os.ReadDir(*collections)) {
		if !dir.IsDir() {
			continue
		}
		c := readCollection(filepath.Join(*collections, dir.Name()))
		ours, theirs := c.nDCG(b.rankWithCairn(dir.Name(), c)), c.nDCG(b.rankWithSQLite(c))
		detail := fmt.Sprintf("nDCG@10 %.4f, FTS5 %.4f; %d documents, %d queries", ours, theirs, len(c.documents), len(c.relevant))
		b.atMost("ranking, "+dir.Name(), theirs/ours, 1, "FTS5/ours", detail)
		found = true
	}
	if !found {
		check(fmt.Errorf("%s has no directory with a collection in it", *collections))
	}
}

func readCollection(dir string) collection {
	read := func(part string) string {
		for _, e := range must(os.ReadDir(dir)) {
			if regexp.MustCompile("(?i)" + part).MatchString(e.Name()) {
				return string(must(os.ReadFile(filepath.Join(dir, e.Name()))))
			}
		}
		panic(failure{fmt.Errorf("%s has no file whose name matches %s", dir, part)})
	}
	c := collection{readSMART(read(`\.all`)), readSMART(read(`\.qry$`)), map[int]map[int]bool{}}
	for line := range strings.Lines(strings.ReplaceAll(read(`rel$`), ",", " ")) {
		var query, document int
		if f := strings.Fields(line); len(f) == 0 || len(f) > 2 && strings.HasPrefix(f[2], "-") { // a negative grade is not relevant
			continue
		}
		if must(fmt.Sscan(line, &query, &document)); query < 1 || query > len(c.queries) || document < 1 || document > len(c.documents) {
			check(fmt.Errorf("%s judges what it does not have: %s", dir, line))
		}
		if c.relevant[query] == nil {
			c.relevant[query] = map[int]bool{}
		}
		c.relevant[query][document] = true
	}
	return c
}

// readSMART returns the title and the text of each item. Cranfield's judgements count queries in order, whatever their ids.
func readSMART(file string) (items []string) {
	wanted := false
	for line := range strings.Lines(file) {
		switch mark := strings.TrimSpace(line); {
		case strings.HasPrefix(mark, ".I "):
			items, wanted = append(items, ""), false
		case len(mark) == 2 && mark[0] == '.':
			wanted = len(items) > 0 && (mark == ".T" || mark == ".W")
		case wanted:
			items[len(items)-1] += line
		}
	}
	return items
}

// nDCG takes the documents found for each query, best first. Every relevant one gains 1.
func (c collection) nDCG(found map[int][]int) (mean float64) {
	for query, relevant := range c.relevant {
		var got, ideal float64
		for i := range rankingDepth {
			gain := 1 / math.Log2(float64(i+2))
			if i < len(relevant) {
				ideal += gain
			}
			if i < len(found[query]) && relevant[found[query][i]] {
				got += gain
			}
		}
		mean += got / ideal / float64(len(c.relevant))
	}
	return mean
}

// rankWithCairn gives the files names that no query has, and no titles, so that both sides have only the same text.
func (b *bench) rankWithCairn(name string, c collection) map[int][]int {
	found := map[int][]int{}
	b.withHost("ranking-"+name, func(h *host.Host) {
		w, ids := must(h.Create(b.ctx, "w", "", nil)), map[string]int{}
		for i, text := range c.documents {
			path := fmt.Sprintf("/%09d", i+1)
			check(w.WriteFile(path, []byte(text), 0o644))
			ids[path] = i + 1
		}
		check(w.Sync())
		for query := range c.relevant {
			for _, hit := range must(search.Rank(b.ctx, w.Files, search.RankQuery{Text: c.queries[query-1], Limit: rankingDepth})).Hits {
				found[query] = append(found[query], ids[hit.Path])
			}
		}
	})
	return found
}

func (b *bench) rankWithSQLite(c collection) map[int][]int {
	var script strings.Builder
	script.WriteString("CREATE VIRTUAL TABLE d USING fts5(body, tokenize='porter unicode61');\n")
	for i, text := range c.documents {
		fmt.Fprintf(&script, "INSERT INTO d(rowid, body) VALUES(%d, '%s');\n", i+1, strings.ReplaceAll(text, "'", "''"))
	}
	word := regexp.MustCompile(`[\pL\pN]+`)
	for query := range c.relevant {
		match := strings.Join(word.FindAllString(c.queries[query-1], -1), `" OR "`)
		fmt.Fprintf(&script, "SELECT %d, rowid FROM d WHERE d MATCH '\"%s\"' ORDER BY bm25(d), rowid LIMIT %d;\n", query, match, rankingDepth)
	}
	cmd := b.command("sqlite3", "-bail", "-batch", "-init", os.DevNull, ":memory:")
	cmd.Stdin = strings.NewReader(script.String())
	found := map[int][]int{}
	for row := range strings.FieldsSeq(string(must(cmd.Output()))) {
		query, document, _ := strings.Cut(row, "|")
		n := must(strconv.Atoi(query))
		found[n] = append(found[n], must(strconv.Atoi(document)))
	}
	return found
}
