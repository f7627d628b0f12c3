package agent

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/cairn/cairn/host/internal/textfile"
	"github.com/cairn/cairn/vfs/search"
)

const (
	modeContent = "content"
	modeFiles   = "files_with_matches"
	modeCount   = "count"

	maxMatches = 100_000
	maxContext = 100
	maxLine    = 500 // bytes shown of one
)

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"the text to find, within one line"`
	Path       string `json:"path,omitempty" jsonschema:"a file or a directory; the default is /"`
	Glob       string `json:"glob,omitempty" jsonschema:"search only the files that match this, such as *.py"`
	OutputMode string `json:"output_mode,omitempty" enum:"content files_with_matches count"`
	MaxCount   int    `json:"max_count,omitempty" jsonschema:"the most lines, or files, in all"`
	Regex      bool   `json:"regex,omitempty" jsonschema:"the pattern is a regular expression, in RE2 syntax"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema:"lines to show before and after each match"`
}

type match struct {
	Path    string `json:"path"`
	Line    int64  `json:"line,omitempty" jsonschema:"counted from 1"`
	Text    string `json:"text,omitempty" jsonschema:"of a long line, the part around the first match"`
	Context bool   `json:"context,omitempty" jsonschema:"it is near a match, and is not one"`
	Count   int64  `json:"count,omitempty"`
	Binary  bool   `json:"binary,omitempty"`
}

type grepData struct {
	Matches []match `json:"matches"`
	cut
}

func (c *call) query(args grepArgs) (q search.GrepQuery, err error) {
	switch {
	case args.Pattern == "":
		return q, invalid("the pattern is empty")
	case strings.Contains(args.Pattern, "\n"):
		return q, invalid("the pattern has a newline, and each line is searched alone")
	case args.MaxCount < 1 || args.MaxCount > maxMatches:
		return q, invalid("max_count must be from 1 to %d", maxMatches)
	case args.Context < 0 || args.Context > maxContext:
		return q, invalid("context must be from 0 to %d", maxContext)
	}
	q = search.GrepQuery{Pattern: args.Pattern, Literal: !args.Regex, IgnoreCase: args.IgnoreCase, CRLF: true}
	ascii := utf8.RuneCountInString(q.Pattern) == len(q.Pattern)
	q.Decoder = func(start []byte) transform.Transformer { return textfile.SearchDecoder(start, ascii) }
	if q.Path, err = c.dir(args.Path); err != nil {
		return q, err
	}
	switch q.GitIgnore = !search.Ignored(c.Unlogged(), q.Path); args.OutputMode {
	case modeContent:
		q.Before, q.After, q.MaxCount, q.FirstSpan = args.Context, args.Context, args.MaxCount+1, true
	case modeFiles:
		q.MaxCount = 1
	case modeCount:
		q.Count = true
	}
	if args.Glob == "" {
		return q, nil
	}
	// One with a slash may be meant from the root or from path.
	glob, negated := strings.CutPrefix(c.unhost(args.Glob), "!")
	not := when(negated, "!")
	if q.Globs = []string{not + glob}; strings.Contains(glob, "/") && q.Path != "/" {
		dir := regexp.MustCompile(`[*?\[\]{}\\]`).ReplaceAllString(strings.TrimSuffix(q.Path, "/"), `\$0`)
		q.Globs = append(q.Globs, not+dir+"/"+strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"))
	}
	return q, nil
}

func (c *call) grep(args grepArgs) (text string, d grepData, err error) {
	q, err := c.query(args)
	if err != nil {
		return "", d, err
	}
	out, found, more := output[match]{call: c}, 0, false
	var last search.Line
	var missed unavailable
	q.Unavailable = missed.note
	for line, err := range c.Grep(c.ctx, q) {
		if err != nil {
			return "", d, err
		}
		apart := line.Path != last.Path || line.Number != last.Number+1
		if more = found == args.MaxCount && (!line.Context || apart); more {
			break
		}
		if !line.Context {
			found++
		}
		m, shown := newMatch(line, args.OutputMode)
		if q.Before > 0 && apart && last.Path != "" {
			shown = "--\n" + shown
		}
		if last = line; !out.add(m, shown) {
			break
		}
	}
	switch text, d.Matches, d.cut = out.finish("give a narrower pattern, path or glob"); {
	case more:
		d.Truncated = true
		text += fmt.Sprintf("[Stopped at %d, and there are more. Raise max_count, or narrow the search.]\n", found)
	case found == 0:
		text = "No matches."
		if q.Literal && strings.ContainsAny(q.Pattern, `|\^$*+[`) {
			text += " The pattern was taken literally; set regex if it is a regular expression."
		}
		text += when(q.GitIgnore, passedOver) + "\n"
	}
	return text + string(missed), d, nil
}

func newMatch(line search.Line, mode string) (m match, shown string) {
	m = match{Path: show(line.Path), Count: line.Count, Binary: line.Binary}
	switch {
	case mode == modeFiles:
		return m, m.Path
	case mode == modeCount:
		return m, fmt.Sprintf("%s:%d", m.Path, m.Count)
	case line.Binary && line.Cut:
		return m, m.Path + ": the rest is binary, and was not searched"
	case line.Binary:
		return m, m.Path + ": it is binary, and matches"
	}
	m.Line, m.Context, m.Text = line.Number, line.Context, line.Text
	if len(m.Text) > maxLine {
		start := 0
		if len(line.Spans) > 0 {
			start = max(0, line.Spans[0][0]-maxLine/4)
		}
		if m.Text = clip(strings.ToValidUTF8(m.Text[start:min(len(m.Text), start+2*maxLine)], ""), maxLine); start > 0 {
			m.Text = "[...]" + m.Text
		}
	} else if !utf8.ValidString(m.Text) { // its file's start gave no sign of that
		m.Text = string(decodeLines([]byte(m.Text)))
	}
	m.Text = strings.Clone(m.Text) // or it would keep all of a long line
	if m.Context {
		return m, fmt.Sprintf("%s-%d-%s", m.Path, m.Line, m.Text)
	}
	return m, fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text)
}

// unavailable tells of the first thing that a search passed over for want of its source.
type unavailable string

func (u *unavailable) note(path string, err error) {
	if *u == "" {
		*u = unavailable(fmt.Sprintf("[Incomplete: %s was not searched, since %.200s.]\n", clip(show(path), 200), err))
	}
}
