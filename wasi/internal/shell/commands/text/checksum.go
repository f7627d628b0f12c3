package text

import (
	"encoding/hex"
	"errors"
	"hash"
	"strings"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

type summer struct {
	p    *proc.Proc
	opts proc.Options
	tag  string // the hash's name
	hash hash.Hash
}

func checksum(p *proc.Proc, tag string, h hash.Hash) {
	opts, names := p.Parse("b,binary c,check tag t,text z,zero ignore-missing quiet status strict w,warn")
	s := summer{p, opts, tag, h}
	if name := opts.Last("ignore-missing", "quiet", "status", "strict", "w"); name != "" && !opts.Has("c") {
		meta.Usagef(p, "the --%s option is meaningful only when verifying checksums", strings.Replace(name, "w", "warn", 1))
	}
	switch {
	case opts.Has("c") && opts.Has("z"):
		meta.Usagef(p, "the --zero option is not supported when verifying checksums")
	case opts.Has("c") && opts.Has("tag"):
		meta.Usagef(p, "the --tag option is meaningless when verifying checksums")
	case opts.Has("c") && opts.Has("b", "t"):
		meta.Usagef(p, "the --binary and --text options are meaningless when verifying checksums")
	}
	for _, name := range meta.OrStdin(names) {
		if opts.Has("c") {
			s.check(name)
		} else if sum, err := s.sum(name); err != nil {
			p.Errorf("%s: %v", proc.QuoteIfNeeded(name), err)
		} else {
			s.write(name, sum)
		}
	}
}

func (s *summer) sum(name string) (string, error) {
	s.hash.Reset()
	err := withFile(s.p, name, func(f *proc.File) error { return copyAll(s.hash, f) })
	return hex.EncodeToString(s.hash.Sum(nil)), err
}

// escapeName writes the backslash that starts a line whose name is escaped.
func (s *summer) escapeName(name string) string {
	s.p.Stdout.Byte('\\')
	return strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(name)
}

func (s *summer) write(name, sum string) {
	if strings.ContainsAny(name, "\\\n\r") && !s.opts.Has("z") {
		name = s.escapeName(name)
	}
	switch {
	case s.opts.Has("tag"):
		s.p.Stdout.Print(s.tag, " (", name, ") = ", sum)
	case s.opts.Last("b", "t") == "b":
		s.p.Stdout.Print(sum, " *", name)
	default:
		s.p.Stdout.Print(sum, "  ", name)
	}
	s.p.Stdout.Byte(meta.LineEnd(s.opts))
}

// parse reads a line that write could have made.
func (s *summer) parse(line string) (name, sum string, ok bool) {
	line, escaped := strings.CutPrefix(strings.TrimLeft(line, " \t"), `\`)
	if rest, tagged := strings.CutPrefix(line, s.tag); tagged {
		rest, opened := strings.CutPrefix(strings.TrimPrefix(rest, " "), "(")
		if i := strings.LastIndexByte(rest, ')'); opened && i >= 0 {
			name, sum = rest[:i], strings.TrimLeft(rest[i+1:], " \t=")
		}
	} else if i := strings.IndexAny(line, " \t"); i >= 0 {
		if sum, name = line[:i], line[i+1:]; len(name) > 1 && (name[0] == ' ' || name[0] == '*') {
			name = name[1:]
		}
	}
	if escaped {
		name = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(name)
	}
	raw, err := hex.DecodeString(sum)
	return name, strings.ToLower(sum), err == nil && len(raw) == s.hash.Size() && name != ""
}

func (s *summer) check(list string) {
	p, mode, shown := s.p, s.opts.Last("quiet", "status", "w"), proc.QuoteIfNeeded(list)
	if list == "-" {
		shown = "'standard input'"
	}
	var number, proper, improper, unread, wrong, right int
	report := func(count *int, name, result string) {
		if *count++; mode == "status" || mode == "quiet" && count == &right {
			return
		}
		if strings.Contains(name, "\n") {
			name = s.escapeName(name)
		}
		p.Stdout.Print(name, ": ", result, "\n")
	}
	next := lineReader(p, list, '\n')
	for text, more := next(); more; text, more = next() {
		line := strings.TrimSuffix(string(text), "\r")
		if number++; line == "" || line[0] == '#' {
			continue
		}
		name, want, ok := s.parse(line)
		if !ok || name == "-" && list == "-" {
			if improper++; mode == "w" {
				p.Warnf("%s: %d: improperly formatted %s checksum line", shown, number, s.tag)
			}
			continue
		}
		proper++
		switch got, err := s.sum(name); {
		case errors.Is(err, syscall.ENOENT) && s.opts.Has("ignore-missing"):
		case err != nil:
			p.Warnf("%s: %v", proc.QuoteIfNeeded(name), err)
			report(&unread, name, "FAILED open or read")
		case got != want:
			report(&wrong, name, "FAILED")
		default:
			report(&right, name, "OK")
		}
	}
	if right == 0 || unread+wrong > 0 || improper > 0 && s.opts.Has("strict") {
		p.Status = 1
	}
	if proper == 0 {
		p.Warnf("%s: no properly formatted checksum lines found", shown)
	} else if mode != "status" {
		s.warn(improper, "line is", "lines are", "improperly formatted")
		s.warn(unread, "listed file", "listed files", "could not be read")
		s.warn(wrong, "computed checksum", "computed checksums", "did NOT match")
		if right == 0 && s.opts.Has("ignore-missing") {
			p.Warnf("%s: no file was verified", shown)
		}
	}
}

func (s *summer) warn(n int, one, many, what string) {
	if n == 1 {
		many = one
	}
	if n > 0 {
		s.p.Warnf("WARNING: %d %s %s", n, many, what)
	}
}
