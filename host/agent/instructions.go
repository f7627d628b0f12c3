package agent

import (
	"context"
	"io"
	"strings"

	"github.com/cairn/cairn/host/internal/textfile"
)

const maxGuide = 32 << 10

// Instructions returns the text of the guide, up to 32 KiB and under the policy, or without one a short default.
// If the guide cannot be read, it returns the default and the error.
func (a *Agent) Instructions(ctx context.Context) (text string, err error) {
	if a.opts.Guide != "" {
		c := &call{}
		err = a.view(ctx, "read the guide", c, func() error {
			f, err := c.Open(a.opts.Guide)
			if err != nil {
				return err
			}
			defer f.Close()
			data, err := io.ReadAll(io.LimitReader(f, 2*maxGuide+4))
			e := textfile.DetectStart(data, len(data) <= 2*maxGuide)
			text = clip(e.Decode(data[e.BOM:]), maxGuide)
			return err
		})
	}
	if text == "" {
		text = a.introduction(ctx)
	}
	return text, err
}

func (a *Agent) introduction(ctx context.Context) string {
	text := "These tools work in a private workspace, whose root is /. Its changes reach the owner's own files only when they are applied."
	if w, err := a.host.Workspace(a.workspace); err != nil || len(w.Routes()) == 0 {
		return text
	}
	var live []string
	c := &call{}
	_ = a.view(ctx, "list the routes", c, func() error { // without them, each result still says so
		for _, r := range c.workspace.Routes() {
			if _, err := c.Unlogged().Stat(r.Path); err == nil && r.Write && !strings.HasPrefix(r.Source, "mem:") {
				live = append(live, show(r.Path))
			}
		}
		return nil
	})
	if live != nil {
		text += " But these are shared, so a change in them takes effect at once and cannot be undone: " + strings.Join(live, ", ") + "."
	}
	return clip(text, maxGuide)
}
