package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/cairn/cairn/vfs/source"
)

const (
	progressDelay = 300 * time.Millisecond // quick verbs show nothing
	progressEvery = 100 * time.Millisecond
	unknownTotal  = -1
)

// progress draws a bar on a terminal. Drawing is best done or not at all, so its errors are dropped.
type progress struct {
	inv    *invocation
	hidden bool
	what   string
	total  int64
	next   time.Time
	bar    *progressbar.ProgressBar
}

func (inv *invocation) progress(what string, total int64) *progress {
	if total == 0 {
		total = unknownTotal
	}
	return &progress{inv: inv, hidden: !inv.stderrIsTerminal, what: what, total: total, next: time.Now().Add(progressDelay)}
}

func (p *progress) update(files, bytes int64) {
	if p.hidden || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(progressEvery)
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total, progressbar.OptionSetWriter(p.inv.stderr),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
			progressbar.OptionShowTotalBytes(p.total > 0), progressbar.OptionSetWidth(12),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetDescription(p.what))
	}
	if files > 0 {
		p.bar.Describe(fmt.Sprintf("%s, %d files", p.what, files))
	}
	_ = p.bar.Set64(bytes)
}

// clear takes the bar off the screen, until the next update.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// options adds p, warnings, and what the invocation has of its own, to those of an import or an export.
func (p *progress) options(opts source.Options) *source.Options {
	opts.Progress, opts.Umask, opts.Zone = p.update, p.inv.umask, p.inv.local(time.Now()).Location()
	opts.Warn = func(path string, cause error) {
		p.clear()
		p.inv.say("%s: %v", p.inv.quote(path), cause)
	}
	return &opts
}

// reader counts what is read from r, and stops when the invocation does.
func (p *progress) reader(r io.Reader) io.Reader { return &progressReader{r: r, progress: p} }

type progressReader struct {
	r        io.Reader
	progress *progress
	bytes    int64
}

func (r *progressReader) Read(p []byte) (int, error) {
	if ctx := r.progress.inv.ctx; ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	n, err := r.r.Read(p)
	r.bytes += int64(n)
	r.progress.update(0, r.bytes)
	return n, err
}
