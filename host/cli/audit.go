package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
)

const shownPaths = 3

var (
	auditOutcomes = []string{"ok", "refused", "conflict", "not-found", "throttled", "cancelled", "exit", "error", "unfinished"}
	auditDoors    = []string{"mcp", "http", "cli", "fuse", "nfs", "go"}
)

// An auditFilter passes what meets all its parts that are set.
type auditFilter struct {
	since, until                           moment
	id, actor, door, action, outcome, path string
	refused, wrote                         bool
}

func (f *auditFilter) passes(e *host.AuditEntry) bool {
	for _, pair := range [][2]string{{f.id, e.ID}, {f.door, e.Door}, {f.action, e.Action}, {f.outcome, e.Outcome}, {f.actor, e.Actor}} {
		// "run" takes "run python", and a token all who share it.
		if want, got := pair[0], pair[1]; want != "" && want != got && !strings.HasPrefix(got, want+" ") && !strings.HasPrefix(got, want+"/") && !strings.HasSuffix(got, "/"+want) {
			return false
		}
	}
	paths := slices.Concat(e.Read, e.Wrote, e.Refused)
	switch {
	case e.Time.Before(f.since.Time) || !f.until.IsZero() && e.Time.After(f.until.Time):
		return false
	case f.refused && len(e.Refused) == 0 && e.Outcome != "refused" || f.wrote && len(e.Wrote) == 0:
		return false
	case f.refused:
		paths = e.Refused
	case f.wrote:
		paths = e.Wrote
	}
	above := func(dir string) bool { return strings.HasPrefix(f.path, dir+"/") } // it went with its directory
	return f.path == "" || !f.refused && slices.ContainsFunc(e.Wrote, above) || slices.ContainsFunc(paths, func(path string) bool { return doublestar.MatchUnvalidated(f.path, path) })
}

func auditVerb(inv *invocation) *cobra.Command {
	f := auditFilter{since: moment{inv: inv}, until: moment{inv: inv}}
	var last int64
	cmd := inv.reports("audit [WS]", "List the tool calls, requests and jobs in a workspace, oldest first", func(args []string) error {
		if f.path = strings.TrimSuffix(f.path, "/"); f.path != "" {
			if !strings.Contains(f.path, "/") {
				f.path = "**/" + f.path
			}
			if f.path = inside(f.path) + "/**"; !doublestar.ValidatePattern(f.path) {
				return errors.New("--path has a [ or a { that is not closed")
			}
		}
		if f.outcome != "" && !slices.Contains(auditOutcomes, strings.Fields(f.outcome + " .")[0]) || f.door != "" && !slices.Contains(auditDoors, f.door) {
			return fmt.Errorf("--outcome takes one of %v, and --door one of %v", auditOutcomes, auditDoors)
		}
		return inv.printAudit(optional(args, 0), &f, int(last))
	})
	flags := cmd.Flags()
	flags.Var(&f.since, "since", "only from this time, such as 2026-01-31, or this long ago, such as 2h")
	flags.Var(&f.until, "until", "only up to this time, or this long ago")
	flags.StringVar(&f.path, "path", "", "only those that used a path at or below `GLOB`")
	flags.BoolVar(&f.refused, "refused", false, "only those that were refused something")
	flags.BoolVar(&f.wrote, "wrote", false, "only those that wrote something")
	flags.StringVar(&f.action, "action", "", "only the tool or operation `NAME`, such as write_file or run")
	flags.StringVar(&f.outcome, "outcome", "", "only those that ended as `WORD`: "+strings.Join(auditOutcomes, ", "))
	flags.StringVar(&f.actor, "actor", "", "only those of the actor `NAME`")
	flags.StringVar(&f.door, "door", "", "only those that came by `NAME`: "+strings.Join(auditDoors, ", "))
	flags.StringVar(&f.id, "id", "", "only the request with this `ID`")
	flags.Var(amount{&last, counts}, "last", "only the newest N of those")
	cmd.Long = cmd.Short + ".\nWithout WS, it lists the requests that named no workspace, or were not admitted to one. --json has every path."
	cmd.Example = "  cairn audit task-1 --refused\n  cairn audit task-1 --since 1h --wrote --path '*.go'"
	return cmd
}

func (inv *invocation) printAudit(name string, f *auditFilter, last int) error {
	h, err := inv.host(false)
	if err != nil {
		return err
	}
	var newest []host.AuditEntry
	empty := true
	for e, err := range h.Audit(name) {
		switch empty = false; {
		case err != nil:
			return err
		case !f.passes(&e):
		case last > 0:
			newest = append(newest[max(0, len(newest)-last+1):], e)
		default:
			if err := inv.printEntry(&e); err != nil {
				return err
			}
		}
	}
	for _, e := range newest {
		err = inv.printEntry(&e)
	}
	if empty && name != "" { // a log outlasts its workspace, so only now is a missing one a mistake
		_, err = inv.workspace(name)
	}
	return err
}

func (inv *invocation) printEntry(e *host.AuditEntry) error {
	if e.Time = inv.local(e.Time); inv.json {
		return inv.printJSON(e)
	}
	parts := []string{showTime(e.Time), inv.quote(e.ID), e.Door, inv.quote(cmp.Or(e.Actor, "-")), inv.quote(e.Action), e.Outcome, e.Duration.Round(10 * time.Microsecond).String()}
	for i, paths := range [][]string{e.Refused, e.Wrote, e.Read} {
		var shown []string
		for _, path := range paths[:min(len(paths), shownPaths)] {
			shown = append(shown, inv.quote(path))
		}
		if more := len(paths) - len(shown); more > 0 {
			shown = append(shown, fmt.Sprintf("and %d more", more))
		}
		if shown != nil {
			parts = append(parts, []string{"refused ", "wrote ", "read "}[i]+strings.Join(shown, ", "))
		}
	}
	if e.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("(%d before it have no entry)", e.Skipped))
	}
	return inv.printf("%s\n", strings.Join(parts, "  "))
}
