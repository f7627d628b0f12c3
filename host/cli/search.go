package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/search"
	"github.com/cairn/cairn/vfs/search/embed"
)

// embedder returns nil unless the environment names an endpoint.
func (inv *invocation) embedder() (search.Embedder, error) {
	o := embed.Options{URL: inv.getenv("CAIRN_EMBED_URL"), Model: inv.getenv("CAIRN_EMBED_MODEL"), Key: inv.getenv("CAIRN_EMBED_KEY")}
	if o.URL == "" {
		return nil, nil
	}
	client, err := embed.New(o)
	if err != nil {
		return nil, hinted{err, "see CAIRN_EMBED_URL, CAIRN_EMBED_MODEL and CAIRN_EMBED_KEY"}
	}
	return client, nil
}

func searchVerb(inv *invocation) *cobra.Command {
	var req search.RankQuery
	var cmd *cobra.Command
	cmd = inv.reports("search REF [QUERY]...", "Find the files that best match some words, or whose front matter meets conditions", func(args []string) (err error) {
		if len(args) == 1 && len(req.Where) == 0 {
			return usageError(cmd, errors.New("give QUERY, or --where, or both"))
		} else if req.Limit < 1 {
			return usageError(cmd, errors.New("--limit must be 1 or more"))
		}
		req.Text, req.Path = strings.Join(args[1:], " "), inside(req.Path)
		if req.Embedder, err = inv.embedder(); err != nil {
			return err
		}
		ranking, err := inv.rank(args[0], req)
		if err != nil {
			return err
		}
		return inv.printRanking(ranking, len(args) == 1)
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&req.Where, "where", nil, "only Markdown files whose front matter meets `CONDITION`: KEY, or KEY=VALUE, or with != < <= > >=; may be repeated")
	flags.IntVar(&req.Limit, "limit", 10, "print at most `N` files")
	flags.StringVar(&req.Path, "path", "/", "search only `PATH`, even if git ignores it or it is a route to the host")
	cmd.Example = "  cairn search task-1 'retry with backoff'\n  cairn search notes --where status=active --where 'created>=2025-03-01'"
	return cmd
}

// rank searches under the policy, since text may be sent to an embeddings endpoint.
func (inv *invocation) rank(ref string, req search.RankQuery) (ranking search.Ranking, err error) {
	w, snapshot, err := inv.ref(ref)
	if err != nil {
		return ranking, err
	}
	ctx, end := inv.begin(w, "cli", "search")
	defer func() { end(err) }()
	err = w.View(ctx, "search", func(ctx context.Context, v *host.View) (err error) {
		ranking, err = v.Rank(ctx, snapshot, req)
		return err
	})
	return ranking, err
}

type hitRow struct {
	jsonPath
	Score   float64 `json:"score"`
	Line    int64   `json:"line"`
	Snippet string  `json:"snippet"`
	Title   string  `json:"title,omitempty"`
	Summary string  `json:"summary,omitempty"`
}

func (inv *invocation) printRanking(ranking search.Ranking, isListing bool) error {
	for _, w := range ranking.Warnings {
		if w.Path != "" {
			w.Text = inv.quote(w.Path) + ": " + w.Text
		}
		inv.say("%s", w.Text)
	}
	if len(ranking.Hits) == 0 {
		return errNoMatch
	}
	if ranking.More && isListing { // with words there nearly always are
		inv.say("more files than these %d match; raise --limit", len(ranking.Hits))
	}
	for _, hit := range ranking.Hits {
		if err := inv.printHit(hit); err != nil {
			return err
		}
	}
	return nil
}

func (inv *invocation) printHit(hit search.Hit) error {
	if inv.json {
		return inv.printJSON(hitRow{newJSONPath(hit.Path), hit.Score, hit.Line, hit.Snippet, hit.Title, hit.Summary})
	}
	text := inv.paint(magenta, inv.quote(hit.Path))
	if hit.Line > 0 {
		text += ":" + inv.paint(green, strconv.FormatInt(hit.Line, 10)) + ":" + escape(hit.Snippet)
	}
	if about := overview(hit.Title, hit.Summary); about != "" {
		text += "\n  " + about
	}
	return inv.printf("%s\n", text)
}

func overview(title, summary string) string {
	if title != "" && summary != "" {
		title += " — "
	}
	return escape(title + summary)
}
