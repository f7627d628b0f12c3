package grep

import (
	"errors"
	"fmt"
	"strconv"
	"syscall"
	"time"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// rgOutput prints what rg has to say of each file, and of them all.
type rgOutput struct {
	p *proc.Proc
	o proc.Options
	s *scanner

	mode                         string // an option's name, or "" for lines
	showName, color, nul         bool
	asText, notesBinary, flushes bool
	style                        rgStyle

	found, printed bool
	started        time.Time
	total          rgStats

	name  string
	file  rgStats
	begun time.Time
	buf   []byte // what is about to be printed
}

type rgStats struct {
	searches, searchesWithMatch, bytesSearched, bytesPrinted, matchedLines, matches int64
	elapsed                                                                         time.Duration
}

func newRgOutput(p *proc.Proc, o proc.Options, s *scanner, patterns []string) *rgOutput {
	r := &rgOutput{
		p: p, o: o, s: s, mode: o.Last("l", "files-without-match", "c", "count-matches", "json"), started: time.Now(),
		nul: o.Has("0"), asText: o.Last("a", "binary") == "a", notesBinary: o.Has("binary") || len(o.Values("u")) > 2, flushes: o.Has("line-buffered"),
	}
	when := meta.Choice(p, o, "color", "auto never always ansi")
	r.color = when == "always" || when == "ansi" || o.Last("color", "p") == "p"
	switch {
	case o.Has("q"):
		r.mode = "q"
	case r.mode == "count-matches" && s.invert:
		r.mode = "c"
	case r.mode == "c" && !s.invert && (o.Has("o") || s.matcher != nil && s.matcher.multiline):
		r.mode = "count-matches"
	}
	if (r.mode == "count-matches" || r.mode == "json" || o.Has("stats")) && !s.invert {
		s.tally = func(text []byte) {
			for range s.matcher.all(text) {
				r.file.matches++
			}
		}
	}
	switch r.mode {
	case "":
		r.setStyle(patterns)
	case "json":
		s.show, s.numbered, s.offsets = r.jsonLine, !o.Has("N"), true
	case "q", "l", "files-without-match":
		if !o.Has("stats") {
			s.max = min(s.max, 1)
		}
	}
	return r
}

// rustReason words an error as rg does.
func rustReason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Sprintf("%s (os error %d)", proc.Reason(errno), int(errno))
	}
	return err.Error()
}

func (r *rgOutput) complain(format string, args ...any) {
	if r.p.Status = 2; !r.o.Has("no-messages") {
		r.p.Warnf(format, args...)
	}
}

func (r *rgOutput) fail(name string, err error) { r.complain("%s: %s", name, rustReason(err)) }

func (r *rgOutput) binaryMode(t target) binaryMode {
	switch {
	case r.asText:
		return binaryAsText
	case t.named || r.notesBinary:
		return binaryNoted
	}
	return binarySkipped
}

// send prints buf.
func (r *rgOutput) send() {
	r.p.Stdout.Bytes(r.buf)
	if r.file.bytesPrinted, r.buf = r.file.bytesPrinted+int64(len(r.buf)), r.buf[:0]; r.flushes {
		r.p.Stdout.Flush()
	}
}

func (r *rgOutput) put(texts ...string) {
	for _, text := range texts {
		r.buf = append(r.buf, text...)
	}
}

const (
	rgNameColor   = "\x1b[35m"
	rgNumberColor = "\x1b[32m"
	rgMatchColor  = "\x1b[1m\x1b[31m"
	rgNoColor     = "\x1b[0m"
)

func (r *rgOutput) startColor(color string) {
	if r.color {
		r.put(rgNoColor, color)
	}
}

func (r *rgOutput) endColor() { r.startColor("") }

// putName puts the file's name, and then end, unless names end in NULs.
func (r *rgOutput) putName(end string) {
	if r.nul {
		end = "\x00"
	}
	r.startColor(rgNameColor)
	r.put(r.name)
	r.endColor()
	r.put(end)
}

// list stands in for a search, under --files.
func (r *rgOutput) list(t target) {
	if r.found = true; r.mode == "q" {
		r.p.Exit(0)
	}
	r.begin(t)
	r.putName("\n")
	r.send()
}

func (r *rgOutput) begin(t target) bool {
	r.name, r.file, r.begun = t.name, rgStats{}, time.Now()
	if t.name == "-" && t.named {
		r.name = "<stdin>"
	}
	return true
}

func (r *rgOutput) end(res result) {
	r.file.elapsed, r.file.matchedLines = time.Since(r.begun), res.selected
	if !res.skipped {
		r.file.bytesSearched = res.size
	}
	if res.selected > 0 {
		r.file.searchesWithMatch = 1
	}
	found := res.selected > 0
	switch r.mode {
	case "":
		r.endLines(res)
	case "json":
		r.jsonEnd(res)
	case "q":
		if found && !r.o.Has("stats") {
			r.p.Exit(0)
		}
	case "l", "files-without-match":
		if found = found == (r.mode == "l") && !res.skipped; found {
			r.putName("\n")
		}
	default:
		if found = found && !res.skipped; found || r.o.Has("include-zero") && !res.skipped {
			r.putCount(res.selected)
		}
	}
	r.send()
	if r.found = r.found || found; r.mode != "json" || found {
		t, f := r.total, r.file
		r.total = rgStats{
			t.searches + 1, t.searchesWithMatch + f.searchesWithMatch, t.bytesSearched + f.bytesSearched, t.bytesPrinted + f.bytesPrinted,
			t.matchedLines + f.matchedLines, t.matches + f.matches, t.elapsed + f.elapsed,
		}
	}
}

func (r *rgOutput) putCount(n int64) {
	if r.mode == "count-matches" {
		n = r.file.matches
	}
	if r.showName {
		r.putName(":")
	}
	r.put(strconv.FormatInt(n, 10), "\n")
}

func (r *rgOutput) finish() {
	switch t := r.total; {
	case r.o.Has("files"):
	case r.o.Has("json"):
		r.jsonSummary()
	case r.o.Has("stats"):
		if r.mode != "" {
			t.bytesPrinted = 0
		}
		r.p.Stdout.Printf("\n%d matches\n%d matched lines\n%d files contained matches\n%d files searched\n%d bytes printed\n%d bytes searched\n",
			t.matches, t.matchedLines, t.searchesWithMatch, t.searches, t.bytesPrinted, t.bytesSearched)
		r.p.Stdout.Printf("%f seconds spent searching\n%f seconds\n", t.elapsed.Seconds(), time.Since(r.started).Seconds())
	}
}
