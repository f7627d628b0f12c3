package shell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// A source is where statements came from.
type source struct {
	name   string
	before int // lines that precede what was parsed
}

// runText runs the lines before any syntax error, as bash would have.
func (s *shell) runText(from source, text string) {
	stmts, err := parse(text)
	if delimiter, ok := unclosedDocument(err); ok {
		text = strings.TrimSuffix(text, "\n") + "\n"
		line, _ := describe(err)
		s.say(fmt.Sprintf("%s: line %d: warning: here-document at line %d delimited by end-of-file (wanted `%s')\n",
			from.name, from.before+strings.Count(text, "\n"), from.before+line, delimiter))
		stmts, err = parse(plain(text) + delimiter)
	}
	if len(stmts) == 0 {
		s.status = 0
	}
	s.runParsed(from, stmts, err)
}

// runParsed reports whether there was no syntax error.
func (s *shell) runParsed(from source, stmts []*syntax.Stmt, err error) bool {
	defer func(outer source, line int) { s.source, s.line = outer, line }(s.source, s.line)
	s.source = from
	line, problem := describe(err)
	for len(stmts) > 0 && !s.isLeaving() {
		n := 1
		for n < len(stmts) && stmts[n].Pos().Line() <= stmts[n-1].End().Line() {
			n++
		}
		if err != nil && int(stmts[n-1].End().Line()) >= line {
			break
		}
		s.runLine(stmts[:n])
		stmts = stmts[n:]
	}
	if err != nil && !s.isLeaving() {
		s.line = from.before + line
		s.errorf("syntax error: %s", problem)
		s.status = 2
	}
	return err == nil
}

func describe(err error) (line int, problem string) {
	if bad, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(bad.Pos.Line()), bad.Text
	} else if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		return int(foreign.Pos.Line()), "bash has no " + foreign.Feature
	} else if err != nil {
		return 1, err.Error()
	}
	return 0, ""
}

func (s *shell) runLine(stmts []*syntax.Stmt) {
	defer func(tested int) {
		r := recover()
		if r == (aborting{}) && s.has(errExit) && !s.has(interactive) {
			r = exiting(1)
		}
		if r == (aborting{}) {
			s.status, s.tested = 1, tested
		} else if r != nil {
			panic(r)
		}
	}(s.tested)
	s.stmts(stmts)
}

// eval runs text as if it stood on the current line.
func (s *shell) eval(text string) {
	s.enter()
	defer s.leave()
	s.runText(source{s.source.name, max(s.line-1, 0)}, text)
}

// runInput runs standard input a line at a time, and leaves the rest for the commands to read.
func (s *shell) runInput() {
	from, prompts := s.source, s.has(interactive)
	var text strings.Builder
	for awaited := ""; ; { // the end of a here-document, before which there is no use in parsing
		if prompts {
			s.prompt(text.Len() > 0)
		}
		line, err := s.readLine(s.files.Get(0))
		s.checkSize(text.Len() + len(line))
		if text.WriteString(line); err != nil {
			break
		} else if !strings.Contains(line, awaited) {
			continue
		}
		stmts, err := parse(text.String())
		awaited, _ = unclosedDocument(err)
		if awaited = strings.TrimRightFunc(awaited, isDisguise); awaited != "" || syntax.IsIncomplete(err) || isContinued(line) {
			continue
		}
		if !s.runParsed(from, stmts, err) && !prompts {
			return
		}
		from.before += strings.Count(text.String(), "\n")
		text.Reset()
	}
	if text.Len() > 0 {
		s.runText(from, text.String())
	}
	if prompts {
		s.say("exit\n")
	}
}

func isContinued(line string) bool {
	line = strings.TrimRight(line, "\r\n")
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

func (s *shell) prompt(continued bool) {
	if continued {
		s.say(cmp.Or(s.text("PS2"), "> "))
		return
	}
	// A prompt can stay open for days.
	if err := s.client.Sync(); err != nil {
		s.errorf("the changes so far are not saved: %v", err)
	}
	s.tools.Store(nil)
	dir := s.dir
	if !proc.Printable(dir) {
		dir = proc.Quote(dir)
	}
	s.say(cmp.Or(s.text("PS1"), "cairn:"+dir+"$ "))
}

func (s *shell) readLine(in *proc.Stream) (string, error) {
	var line []byte
	for {
		c, err := in.NextByte(s.ctx)
		if err != nil {
			s.check()
			return string(line), err
		}
		if line = append(line, c); c == '\n' {
			return string(line), nil
		}
		s.checkSize(len(line))
	}
}

func (s *shell) readAll(in *proc.Stream) (string, error) {
	var text strings.Builder
	for buf := make([]byte, 512); ; {
		n, err := in.Read(s.ctx, buf)
		s.check()
		s.checkSize(text.Len() + n)
		if text.Write(buf[:n]); errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return text.String(), err
		}
		if n == len(buf) && n < 128<<10 {
			buf = make([]byte, 16*n)
		}
	}
}

func (s *shell) checkSize(n int) {
	if n > maxValue {
		s.exceed(tooLarge)
	}
}
