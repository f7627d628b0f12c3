package host

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/text/transform"

	"github.com/cairn/cairn/host/internal/audit"
	"github.com/cairn/cairn/host/internal/textfile"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/search"
)

// Decoding reads text as the agent tools do, whatever its encoding and its line ends.
func Decoding() search.Decoding {
	return search.Decoding{Name: textfile.DecoderName, Decoder: func(start []byte) transform.Transformer { return textfile.SearchDecoder(start, true) }}
}

// Rank is [search.Rank], of a snapshot unless that is empty, and by default with [Decoding]. It enters a route to
// outside data only if the path names it or lies within. The log gets where it began, and the files that it names.
func (v *View) Rank(ctx context.Context, snapshot string, req search.RankQuery) (search.Ranking, error) {
	files := v.quiet
	if snapshot == "" {
		req.Skip = append(v.outsideRoutes(), req.Skip...)
	} else {
		snap, err := v.w.FindSnapshot(snapshot)
		if err != nil {
			return search.Ranking{}, err
		}
		files = vfs.NewFiles(v.still().Wrap(snap.Tree.Files().Unwrap()))
	}
	if req.Decoding.Decoder == nil {
		req.Decoding = Decoding()
	}
	top, err := vfs.NewFiles(v.call.trail.Watch(files.Unwrap())).Open(cmp.Or(req.Path, "/"))
	if err != nil {
		return search.Ranking{}, err
	}
	defer top.Close()
	ranking, err := search.Rank(ctx, files, req)
	for _, hit := range ranking.Hits {
		v.call.trail.Note(audit.Read, hit.Path)
	}
	for _, warning := range ranking.Warnings {
		if warning.Path != "" {
			v.call.trail.Note(audit.Read, warning.Path)
		}
	}
	return ranking, err
}

func (v *View) outsideRoutes() (paths []string) {
	for _, r := range v.w.Routes() {
		if !strings.HasPrefix(r.Source, "ws:") && !strings.HasPrefix(r.Source, "mem:") {
			paths = append(paths, r.Path)
		}
	}
	return paths
}
