package agent

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/vfs"
)

// Limits on saved results.
const (
	maxSaved     = 8 << 20
	maxSavedAll  = 64 << 20
	savedFor     = 24 * time.Hour
	remarksSpace = 700 // of a budget, for what is said around the rows
)

var errFull = errors.New("the result is full")

// cut is in the data of each tool whose result can be too large.
type cut struct {
	Truncated bool   `json:"truncated" jsonschema:"there is more than is shown here"`
	SavedTo   string `json:"saved_to,omitempty" jsonschema:"a file with the text of the whole result"`
}

// An output gathers lines of text, and the rows that go with those that may be shown.
type output[Row any] struct {
	*call
	text  []byte
	rows  []Row
	ends  []int // where each row's text ends
	count int
	full  bool
}

// Write is for text that has no rows.
func (o *output[Row]) Write(p []byte) (int, error) {
	n := min(len(p), maxSaved-len(o.text))
	if o.text = append(o.text, p[:n]...); n < len(p) {
		o.full = true
		return n, errFull
	}
	return n, nil
}

// add reports whether there is room for more.
func (o *output[Row]) add(row Row, line string) bool {
	if o.full = o.full || len(o.text)+len(line) >= maxSaved; o.full {
		return false
	}
	if o.text, o.count = append(append(o.text, line...), '\n'), o.count+1; len(o.text) <= o.budget {
		o.rows, o.ends = append(o.rows, row), append(o.ends, len(o.text))
	}
	return true
}

// finish returns all the text if it fits, and otherwise its start and where the rest is. Narrow says how to ask
// for less.
func (o *output[Row]) finish(narrow string) (text string, rows []Row, c cut) {
	text, rows = strings.ToValidUTF8(string(o.text), "\ufffd"), append([]Row{}, o.rows...)
	if len(text) <= o.budget-remarksSpace {
		return text, rows, c
	}
	size := max(o.budget/4, o.budget-defaultResult) // a caller that has raised the limit wants it used
	preview := text[:min(size, len(text))]
	if end := strings.LastIndexByte(preview, '\n') + 1; end > size/2 {
		preview = preview[:end]
	} else {
		preview = clip(text, size) + "\n"
	}
	shown, _ := slices.BinarySearch(o.ends, len(preview)+1)
	remark, whole := fmt.Sprintf("[Cut after %d of %d lines. ", strings.Count(preview, "\n"), strings.Count(text, "\n")), "All are"
	if o.full {
		whole = fmt.Sprintf("There is more still; these first %d MiB are", maxSaved>>20)
	}
	path, err := o.save(text)
	if err == nil {
		remark += fmt.Sprintf("%s in %s, for read_file or grep. Or %s.]\n", whole, path, narrow)
	} else {
		remark += fmt.Sprintf("The rest could not be saved (%s), so %s.]\n", clip(err.Error(), 200), narrow)
	}
	return preview + remark, rows[:shown], cut{true, path}
}

func (c *call) save(text string) (path string, err error) {
	c.expire(int64(len(text)))
	path = inner.ResultsDir + "/" + strings.ToLower(rand.Text()[:10]) + ".txt"
	if err = c.WithParents(path, func() error { return c.WriteFile(path, []byte(text), 0o644) }); err == nil {
		err = c.workspace.Sync()
	}
	if err != nil {
		return "", err
	}
	return path, nil
}

// expire removes the saved results that are too old, or leave too little room for a new one.
func (c *call) expire(room int64) {
	files := c.Unlogged()
	dir, err := files.OpenFile(inner.ResultsDir, vfs.OpenDirectory|vfs.OpenNoFollow, 0)
	if err != nil {
		if room > 0 {
			_ = files.Unlink(inner.ResultsDir) // a symlink would lead them into the diff
		}
		return
	}
	defer dir.Close()
	infos, _ := dir.ReadDir(10_000) // the next time may do better
	slices.SortFunc(infos, func(a, b vfs.Info) int { return b.ModTime.Compare(a.ModTime) })
	for _, info := range infos {
		if room += info.Size; room > maxSavedAll || time.Since(info.ModTime) > savedFor {
			_ = files.In(dir).Unlink(info.Name)
		}
	}
}
