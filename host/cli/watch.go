package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
)

type eventRow struct {
	Status string `json:"status"`
	jsonPath
	IsDir bool `json:"is_dir"`
}

func watchVerb(inv *invocation) *cobra.Command {
	var q host.WatchOptions
	var once bool
	var timeout int64
	cmd := inv.reports("watch WS [GLOB]", "Print each path that changes, as it is committed", func(args []string) error {
		w, err := inv.workspace(args[0])
		if err != nil {
			return err
		}
		ctx := inv.ctx
		if q.Glob = optional(args, 1); timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(timeout), exit{statusTimeout, fmt.Errorf("stopped watching after %v", time.Duration(timeout))})
			defer cancel()
		}
		for e, err := range w.Watch(ctx, q) {
			if err == nil && inv.json {
				err = inv.printJSON(eventRow{string(e.Status), newJSONPath(e.Path), e.IsDir})
			} else if err == nil {
				err = inv.printf("%c\t%s\n", e.Status, inv.quote(strings.TrimSuffix(e.Path, "/")+map[bool]string{true: "/"}[e.IsDir]))
			}
			if err == nil {
				err = inv.out.Flush()
			}
			if err != nil || once {
				return err
			}
		}
		return nil
	})
	cmd.Flags().BoolVar(&q.Existing, "existing", false, "first print what matches already, as added")
	cmd.Flags().BoolVar(&once, "once", false, "end after the first path")
	cmd.Flags().Var(amount{&timeout, durations}, "timeout", "give up after this long, with status 124")
	cmd.Example = "  cairn watch team /reports/done.json --existing --once --timeout 10m"
	return cmd
}
