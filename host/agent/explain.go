package agent

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/vfs"
)

// Limits on the search for what a wrong path might have meant.
const (
	maxSuggestions = 3
	maxLookedAt    = 20_000
)

// explain words an error for a model.
func (c *call) explain(err error) string {
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok && len(e.Conflicts) > 0 {
		text := "nothing was changed, because of a conflict:"
		for _, conflict := range e.Conflicts[:min(len(e.Conflicts), 50)] {
			text += "\n" + show(tidy(conflict.Path)) + ": " + conflict.Reason
		}
		return text
	}
	text := strings.Replace(err.Error(), "change "+c.workspace.Name()+": ", "", 1)
	e, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return text
	}
	text = strings.Replace(text, e.Op+" "+e.Path, show(e.Path), 1)
	switch errno, _ := e.Err.(syscall.Errno); errno { //nolint:errorlint // one that is wrapped has said more
	case syscall.EISDIR:
		return text + "; ls lists it"
	case syscall.ENOENT:
		if near := c.nearest(path.Clean("/" + e.Path)); len(near) > 0 {
			return text + "; did you mean " + strings.Join(near, " or ") + "?"
		}
	}
	return text
}

// fold drops what people and models cannot see or often get wrong in a name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Mn, unicode.Cf):
			return -1
		case r == '’' || r == '‘':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
}

// nearest returns real paths whose names are like the wanted one's, those with the most alike directories first.
func (c *call) nearest(wanted string) (paths []string) {
	type candidate struct {
		path       string
		name, rest int // distances
	}
	var found []candidate
	wantedDir, wantedName := path.Split(fold(strings.ReplaceAll(wanted, `\`, "/")))
	allowed, left := min(3, max(1, len([]rune(wantedName))/3)), maxLookedAt
	for queue, seen := []string{path.Dir(wanted), "/"}, map[string]bool{}; len(queue) > 0 && left > 0 && c.ctx.Err() == nil; queue = queue[1:] {
		dir, err := c.Unlogged().OpenFile(queue[0], vfs.OpenDirectory, 0)
		if err != nil {
			continue
		}
		rest := sync.OnceValue(func() int { return distance(fold(queue[0]), path.Clean(wantedDir), 20) })
		for info, err := range vfs.Entries(dir.Handle()) {
			if left--; err != nil || left < 0 || seen[queue[0]] {
				break
			}
			at, name := path.Join(queue[0], info.Name), fold(info.Name)
			if info.IsDir() && info.Name != ".git" && info.Name != "node_modules" {
				queue = append(queue, at)
			}
			d := distance(name, wantedName, allowed)
			if stem := func(s string) string { return strings.TrimSuffix(s, path.Ext(s)) }; d > allowed && stem(name) == stem(wantedName) && stem(name) != "" {
				d = allowed
			}
			if d <= allowed && at != wanted {
				found = append(found, candidate{at, d, rest()})
			}
		}
		seen[queue[0]] = true
		_ = dir.Close()
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(3*a.name+min(a.rest, 5), 3*b.name+min(b.rest, 5)) })
	for _, f := range found[:min(len(found), maxSuggestions)] {
		if f.name+f.rest == 0 && !strings.EqualFold(f.path, wanted) && !strings.Contains(wanted, `\`) { // they may look the same
			return []string{show(f.path) + " (in JSON, " + strconv.QuoteToASCII(f.path) + ")"}
		}
		paths = append(paths, show(f.path))
	}
	return paths
}

// distance counts the characters to add, remove, replace or swap, up to one more than a limit.
func distance(from, to string, limit int) int {
	a, b := []rune(from), []rune(to)
	if max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(last[j], last[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		if slices.Min(row) > limit+1 {
			break
		}
	}
	return min(row[len(b)], limit+1)
}
