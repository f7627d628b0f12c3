package agent

import (
	"cmp"
	"context"
	"io"

	"github.com/cairn/cairn/host/internal/textfile"
)

const (
	maxGuide = 32 << 10

	defaultInstructions = "These tools work in a private workspace, whose root is /. " +
		"Nothing done here reaches the owner's own files until the owner applies it."
)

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
	return cmp.Or(text, defaultInstructions), err
}
