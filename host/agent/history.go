package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/patch"
)

const maxHistory = 2000

type point struct {
	ID      string   `json:"id"`
	Kind    string   `json:"kind" jsonschema:"snapshot, or checkpoint for the automatic one that each change leaves"`
	Time    string   `json:"time" jsonschema:"in RFC 3339"`
	Label   string   `json:"label,omitempty"`
	Message string   `json:"message,omitempty"`
	Actor   string   `json:"actor,omitempty"`
	Paths   []string `json:"paths,omitempty" jsonschema:"the first few that it changed"`
	Undone  bool     `json:"undone,omitempty"`
}

func newPoint(s vfs.Snapshot) point {
	p := point{ID: s.ID, Kind: "snapshot", Time: s.Time.UTC().Format(time.RFC3339), Label: s.Label, Message: clip(s.Message, 300)}
	if c := s.Checkpoint; c != nil {
		p.Kind, p.Actor, p.Undone = "checkpoint", c.Actor, c.UndoneBy != ""
		for _, path := range c.Paths[:min(len(c.Paths), 5)] {
			p.Paths = append(p.Paths, clip(show(path), 200))
		}
	}
	return p
}

func (p point) String() string {
	parts := []string{p.ID, p.Time, cmp.Or(show(p.Actor), p.Kind), p.Label, show(p.Message)}
	if len(p.Paths) > 1 || len(p.Paths) == 1 && !strings.Contains(p.Message, p.Paths[0]) {
		parts = append(parts, "["+strings.Join(p.Paths, ", ")+"]")
	}
	if p.Undone {
		parts = append(parts, "(undone)")
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "  ")
}

type snapshotArgs struct {
	Label   string `json:"label,omitempty" jsonschema:"a name for it, of letters, digits, _, - and ."`
	Message string `json:"message,omitempty"`
}

func (c *call) snapshot(args snapshotArgs) (string, point, error) {
	snap, err := c.Snapshot(args.Label, args.Message)
	return strings.TrimSpace("Took snapshot "+snap.ID+" "+snap.Label) + "\n", newPoint(snap), err
}

type restoreArgs struct {
	Snapshot string `json:"snapshot" jsonschema:"a label, an id, an id and ^ for the moment before a change, or 'base' for the start"`
	Path     string `json:"path,omitempty" jsonschema:"only this file or directory"`
}

func (c *call) restore(args restoreArgs) (string, fileData, error) {
	at, err := c.dir(args.Path)
	if err == nil {
		err = c.Restore(c.ctx, strings.TrimPrefix(args.Snapshot, "@"), at)
	}
	return fmt.Sprintf("Restored %s as of %.140s\n", clip(show(at), 500), args.Snapshot), fileData{Path: show(at)}, withHistory(err)
}

func withHistory(err error) error {
	if _, ofPath := errors.AsType[*fs.PathError](err); errors.Is(err, fs.ErrNotExist) && !ofPath {
		return fmt.Errorf("%w; history lists the snapshots", err)
	}
	return err
}

func (c *call) undo(struct{}) (string, point, error) {
	undone, err := c.Undo(c.ctx)
	p := newPoint(undone)
	p.Undone = false // the text says so
	return "Undid " + p.String() + "\n", p, err
}

type historyArgs struct {
	Path  string `json:"path,omitempty" jsonschema:"only what changed this file or directory"`
	Limit int    `json:"limit,omitempty" jsonschema:"the most to list"`
}

type historyData struct {
	History []point `json:"history"`
	cut
}

func (c *call) history(args historyArgs) (text string, d historyData, err error) {
	at, err := c.dir(args.Path)
	if err != nil {
		return "", d, err
	}
	if args.Limit < 1 || args.Limit > maxHistory {
		return "", d, invalid("limit must be from 1 to %d", maxHistory)
	}
	snaps, err := c.Log(c.ctx, at)
	if len(snaps) == 0 && err == nil {
		_, err = c.Lstat(at)
	}
	out := output[point]{call: c}
	for _, snap := range snaps[:min(len(snaps), args.Limit)] {
		p := newPoint(snap)
		out.add(p, p.String())
	}
	if text, d.History, d.cut = out.finish("give a path or a lower limit"); len(snaps) > args.Limit {
		d.Truncated = true
		text += fmt.Sprintf("[%d more are older. Raise limit to see them.]\n", len(snaps)-args.Limit)
	}
	return cmp.Or(text, "There are no snapshots or changes yet.\n"), d, err
}

type diffArgs struct {
	From      string `json:"from,omitempty" jsonschema:"a snapshot, named as for restore; the default is 'base'"`
	To        string `json:"to,omitempty" jsonschema:"a snapshot; the default is the files as they are now"`
	Path      string `json:"path,omitempty" jsonschema:"only this file or directory"`
	NamesOnly bool   `json:"names_only,omitempty" jsonschema:"list the paths, without the patch"`
}

type change struct {
	Status string `json:"status" jsonschema:"A, M, D or R"`
	Path   string `json:"path"`
	From   string `json:"from,omitempty"`
}

type diffData struct {
	Changes []change `json:"changes"`
	Patch   string   `json:"patch,omitempty"`
	cut
}

func (c *call) listChanges(changes []vfs.Change) *output[change] {
	out := &output[change]{call: c}
	for _, ch := range changes {
		row := change{string(ch.Status()), show(ch.Path), show(ch.From)}
		if !out.add(row, row.Status+" "+strings.TrimPrefix(row.From+" -> ", " -> ")+row.Path) {
			break
		}
	}
	return out
}

func (c *call) changesIn(given, from, to string) ([]vfs.Change, error) {
	at, err := c.dir(given)
	if err != nil {
		return nil, err
	}
	changes, err := c.Diff(c.ctx, strings.TrimPrefix(from, "@"), strings.TrimPrefix(to, "@"), at)
	if len(changes) == 0 && err == nil { // a wrong path must not pass for one that is unchanged
		_, err = c.Lstat(at)
	}
	return changes, withHistory(err)
}

func (c *call) diff(args diffArgs) (text string, d diffData, err error) {
	changes, err := c.changesIn(args.Path, args.From, args.To)
	if err != nil {
		return "", d, err
	}
	names := c.listChanges(changes)
	if args.NamesOnly || len(changes) == 0 {
		text, d.Changes, d.cut = names.finish("give a path")
		return cmp.Or(text, "Nothing has changed.\n"), d, nil
	}
	out := &output[change]{call: c}
	if err := patch.Write(c.ctx, out, changes, &patch.Options{OmitBinary: true}); err != nil && !errors.Is(err, errFull) {
		return "", d, err
	}
	out.text = decodeLines(out.text)
	d.Patch, _, d.cut = out.finish("give a path, or names_only")
	d.Changes, d.Truncated = append([]change{}, names.rows...), d.Truncated || len(names.rows) < len(changes)
	return d.Patch, d, nil
}

type applyArgs struct {
	Path   string `json:"path,omitempty" jsonschema:"only the changes to this file or directory"`
	DryRun bool   `json:"dry_run,omitempty" jsonschema:"list what would be written, and write nothing"`
}

func (c *call) apply(args applyArgs) (text string, d diffData, err error) {
	at, err := c.dir(args.Path)
	if err != nil {
		return "", d, err
	}
	written, held, err := c.Apply(c.ctx, at, args.DryRun)
	if text, d.Changes, d.cut = c.listChanges(written).finish("use diff"); held > 0 {
		text += "Some changes, such as any under .git, are held back for the owner.\n"
	}
	return cmp.Or(when(args.DryRun, "Would write "), "Wrote ") + plural(len(written), "change", "changes") + "\n" + text, d, err
}
