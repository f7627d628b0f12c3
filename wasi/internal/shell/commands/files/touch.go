package files

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/wasi/internal/shell/commands/dates"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func touch(p *proc.Proc) {
	opts, names := p.Parse("a m c,no-create h,no-dereference d,date= t= r,reference= time= f")
	follow, now := !opts.Has("h"), time.Now().In(p.Location())
	atime, mtime := now, now
	if name := opts.Value("r", ""); opts.Has("r") {
		info, err := p.Describe(name, follow)
		if err != nil {
			p.Fatalf("failed to get attributes of %s: %v", proc.Quote(name), err)
		}
		atime, mtime = info.AccessTime.In(now.Location()), info.ModTime.In(now.Location())
	}
	if how := opts.Last("d", "t"); how != "" {
		parse, text := dates.Parse, opts.Value(how, "")
		if how == "t" {
			parse = parseStamp
		}
		var err error
		if mtime, err = parse(text, mtime); err != nil {
			p.Fatalf("invalid date format %s", meta.Curly(text))
		}
		atime, _ = parse(text, atime)
	}
	word := meta.Choice(p, opts, "time", "atime access use mtime modify")
	onlyMtime := opts.Has("m") || strings.HasPrefix(word, "m")
	if onlyAtime := opts.Has("a") || word != "" && word[0] != 'm'; onlyAtime && !onlyMtime {
		mtime = time.Time{}
	} else if onlyMtime && !onlyAtime {
		atime = time.Time{}
	}
	if len(names) == 0 {
		meta.Usagef(p, "missing file operand")
	}
	for _, name := range names {
		err := p.Chtimes(name, atime, mtime, follow)
		if errors.Is(err, syscall.ENOENT) && opts.Has("c") {
			continue
		}
		if err != nil && follow && !opts.Has("c") {
			f, openErr := p.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
			if openErr == nil {
				info, _ := f.Stat()
				if f.Close(); !info.Mode.IsRegular() {
					continue
				}
				err = p.Chtimes(name, atime, mtime, true)
			} else if !errors.Is(openErr, syscall.EISDIR) {
				p.Errorf("cannot touch %s: %v", proc.Quote(name), openErr)
				continue
			}
		}
		if err != nil {
			p.Errorf("setting times of %s: %v", proc.Quote(name), err)
		}
	}
}

// parseStamp reads [[CC]YY]MMDDhhmm[.ss].
func parseStamp(text string, now time.Time) (time.Time, error) {
	text, seconds, found := strings.Cut(text, ".")
	if !found {
		seconds = "00"
	}
	layout := "200601021504:05"
	switch len(text) {
	case len("MMDDhhmm"):
		text = now.Format("2006") + text
	case len("YYMMDDhhmm"):
		layout = layout[2:]
	}
	return time.ParseInLocation(layout, text+":"+seconds, now.Location())
}
