package agent

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/vfs/search"
)

const maxHits = 1000

type searchArgs struct {
	Query string   `json:"query,omitempty" jsonschema:"plain words, in any language"`
	Path  string   `json:"path,omitempty" jsonschema:"a file or a directory; the default is /"`
	Where []string `json:"where,omitempty" jsonschema:"conditions that a Markdown file's front matter must all meet, such as status=active, tags=ai or created>=2025-03-01"`
	Limit int      `json:"limit,omitempty" jsonschema:"the most files"`
}

type hit struct {
	Path    string  `json:"path"`
	Score   float64 `json:"score"`
	Line    int64   `json:"line" jsonschema:"counted from 1; 0 if the file has no text"`
	Snippet string  `json:"snippet"`
	Title   string  `json:"title,omitempty"`
	Summary string  `json:"summary,omitempty"`
}

type searchData struct {
	Hits     []hit    `json:"hits"`
	Warnings []string `json:"warnings,omitempty"`
	cut
}

func (c *call) search(args searchArgs) (text string, d searchData, err error) {
	switch {
	case args.Query == "" && len(args.Where) == 0:
		return "", d, invalid("give a query, or where, or both")
	case args.Limit < 1 || args.Limit > maxHits:
		return "", d, invalid("limit must be from 1 to %d", maxHits)
	}
	req := search.RankQuery{Text: args.Query, Where: args.Where, Limit: args.Limit, Embedder: c.embedder}
	if req.Path, err = c.dir(args.Path); err != nil {
		return "", d, err
	}
	ranking, err := c.Rank(c.ctx, "", req)
	if err != nil {
		return "", d, err
	}
	out := output[hit]{call: c}
	for _, w := range ranking.Warnings { // first, so that they outlast a cut
		warning := when(w.Path != "", clip(show(w.Path), 300)+": ") + clip(w.Text, 400)
		d.Warnings = append(d.Warnings, warning)
		_, _ = fmt.Fprintf(&out, "[Warning: %s]\n", warning) // it has room
	}
	for _, h := range ranking.Hits {
		row := hit{show(h.Path), h.Score, h.Line, h.Snippet, h.Title, h.Summary}
		shown := row.Path + when(h.Line > 0, fmt.Sprintf(":%d:%s", h.Line, h.Snippet))
		if about := overview(h.Title, h.Summary); about != "" {
			shown += "\n  " + about
		}
		out.add(row, shown)
	}
	switch text, d.Hits, d.cut = out.finish("give a lower limit"); {
	case ranking.More:
		d.Truncated = true
		text += fmt.Sprintf("[There are more than these %d. Raise limit, or narrow the search.]\n", len(ranking.Hits))
	case len(ranking.Hits) == 0:
		text += "No matches." + when(!search.Ignored(c.Unlogged(), req.Path), passedOver) + "\n"
	}
	return text, d, nil
}

func overview(title, summary string) string {
	return strings.Join([]string{title, summary}, when(title != "" && summary != "", " — "))
}
