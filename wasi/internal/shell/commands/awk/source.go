package awk

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// nowhere is the position of what the command line does.
const nowhere = -1

// source is the text of a program, which may come from several files. A position is an offset in it.
type source struct {
	p      *proc.Proc
	text   string
	parts  []part
	warned map[string]bool
}

type part struct {
	name  string
	start int
}

func (s *source) add(name, text string) {
	s.parts = append(s.parts, part{name, len(s.text)})
	s.text += strings.TrimSuffix(text, "\n") + "\n"
}

// where returns what a message about a position starts with.
func (s *source) where(pos int) string {
	where := ""
	for _, part := range s.parts {
		if part.start <= pos {
			where = fmt.Sprintf("%s:%d: ", part.name, 1+strings.Count(s.text[part.start:pos], "\n"))
		}
	}
	return where
}

// pointAt refuses the program, and shows the line.
func (s *source) pointAt(pos int, message string) {
	start := strings.LastIndexByte(s.text[:pos], '\n') + 1
	line, _, _ := strings.Cut(s.text[start:], "\n")
	indent := []byte(s.text[start:pos])
	for i, c := range indent {
		if c != '\t' {
			indent[i] = ' '
		}
	}
	s.p.Warnf("%s%s", s.where(pos), line)
	s.p.Warnf("%s%s^ %s", s.where(pos), indent, message)
	s.p.Exit(1)
}

// refuse is pointAt for what is well formed, but has no meaning.
func (s *source) refuse(pos int, format string, args ...any) {
	s.p.Warnf("%serror: %s", s.where(pos), proc.Sprintf(format, args...))
	s.p.Exit(1)
}

func (s *source) warnOnce(pos int, format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !s.warned[message] {
		s.warned[message] = true
		s.p.Warnf("%swarning: %s", s.where(pos), message)
	}
}

// unescape returns what the inside of a string literal stands for.
func (s *source) unescape(pos int, text string) string {
	var out []byte
	for {
		plain, rest, _ := strings.Cut(text, `\`)
		if rest == "" {
			return string(out) + text
		}
		out, text = append(out, plain...), rest[1:]
		c := rest[0]
		if char, after, ok := meta.CutEscape(rest); ok {
			out, text = append(out, char), after
		} else if c == '"' {
			out = append(out, c)
		} else if n := min(span(text, hexDigits), 2); c == 'x' && n > 0 {
			code, _ := strconv.ParseUint(text[:n], 16, 8)
			out, text = append(out, byte(code)), text[n:]
		} else if c != '\n' {
			s.warnOnce(pos, "escape sequence `\\%s' treated as plain `%[1]s'", rest[:1])
			out = append(out, c)
		}
	}
}

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdefABCDEF"
)

// span counts the bytes at the start of text that are in set.
func span(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }
