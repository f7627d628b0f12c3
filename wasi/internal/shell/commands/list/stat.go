package list

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/dates"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const (
	statLong = "  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\nDevice: 0,%d\tInode: %-11i Links: %h\n" +
		"Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z\n Birth: %w\n"
	statTerse = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"
)

func stat(p *proc.Proc) {
	opts, names := p.Parse("L,dereference c,format= printf= t,terse")
	meta.NeedOperands(p, names)
	how := opts.Last("c", "printf")
	for _, name := range names {
		info, err := p.Describe(name, opts.Has("L"))
		if name == "-" {
			info, err = p.Stdin.Stat()
		}
		if err != nil {
			p.Errorf("cannot statx %s: %v", proc.Quote(name), err)
			continue
		}
		s := statted{p, name, info}
		switch {
		case how == "c":
			s.print(opts.Value(how, ""), false)
			p.Stdout.Byte('\n')
		case how == "printf":
			s.print(opts.Value(how, ""), true)
		case opts.Has("t"):
			s.print(statTerse, false)
		default:
			p.Stdout.Print("  File: ", s.withTarget(func(name string) string { return name }), "\n")
			s.print(statLong, false)
		}
	}
}

type statted struct {
	*proc.Proc
	name string
	info vfs.Info
}

func (s statted) withTarget(quote func(string) string) string {
	if !meta.IsLink(s.info) {
		return quote(s.name)
	}
	target, err := s.Readlink(s.name)
	if err != nil {
		s.Errorf("cannot read symbolic link %s: %v", proc.Quote(s.name), err)
	}
	return quote(s.name) + " -> " + quote(target)
}

func (s statted) print(format string, escapes bool) {
	for format != "" {
		char := format[0]
		switch format = format[1:]; {
		case char == '%' && format != "":
			field, rest := meta.CutField(format)
			if rest == "" {
				s.Fatalf("%s: invalid directive", meta.Curly("%"+format))
			}
			s.directive(field, rest[0])
			format = rest[1:]
			continue
		case char == '\\' && escapes && format != "":
			char, format = s.escape(format)
		}
		s.Stdout.Byte(char)
	}
}

func (s statted) escape(text string) (char byte, rest string) {
	if char, rest, ok := meta.CutEscape(text); ok {
		return char, rest
	}
	switch text[0] {
	case 'e':
		return 0x1b, text[1:]
	case '"':
		return '"', text[1:]
	case 'x':
		for end := min(3, len(text)); end > 1; end-- {
			if n, err := strconv.ParseUint(text[1:end], 16, 8); err == nil {
				return byte(n), text[end:]
			}
		}
	}
	s.Warnf(`warning: unrecognized escape '\%s'`, text[:1])
	return text[0], text[1:]
}

func (s statted) directive(field meta.Field, letter byte) {
	text := func(text string) { field.Text(s.Stdout, text) }
	number := func(n int64) { field.Number(s.Stdout, "", strconv.FormatInt(n, 10)) }
	when := s.info.ModTime
	if letter|0x20 == 'x' {
		when = s.info.AccessTime
	}
	switch letter {
	case '%':
		text("%")
	case 'n':
		text(s.name)
	case 'N':
		text(s.withTarget(proc.Quote))
	case 'a':
		field.Number(s.Stdout, "0", strconv.FormatUint(uint64(meta.Bits(s.info.Mode)), 8))
	case 'A':
		text(meta.ModeText(s.info.Mode))
	case 'f':
		kind := [...]uint32{0x1, 0x2, 0x4, 0x8, 0xa}[strings.IndexByte("pcd-l", meta.Kind(s.info.Mode))]
		field.Number(s.Stdout, "0x", strconv.FormatUint(uint64(kind<<12|meta.Bits(s.info.Mode)), 16))
	case 'F':
		text(meta.KindText(s.info))
	case 's':
		number(s.info.Size)
	case 'b':
		number(meta.Blocks(s.info.Size, 512))
	case 'B':
		number(512)
	case 'o':
		number(4096)
	case 'h':
		number(int64(s.info.Links))
	case 'i':
		field.Number(s.Stdout, "", strconv.FormatUint(s.info.Inode, 10))
	case 'd', 'D':
		number(1)
	case 'r', 'R', 't', 'T', 'W':
		number(0)
	case 'm':
		text("/")
	case 'u', 'g':
		number(proc.UserID)
	case 'U', 'G':
		text(proc.User)
	case 'w':
		text("-")
	case 'x', 'y', 'z':
		text(dates.Format(meta.FullTime, when.In(s.Location())))
	case 'X', 'Y', 'Z':
		seconds := strconv.FormatInt(when.Unix(), 10)
		if field.Precision > 0 {
			seconds += fmt.Sprintf(".%09d", when.Nanosecond())[:1+min(field.Precision, 9)]
		}
		field.Number(s.Stdout, "", seconds)
	default:
		s.Stdout.Byte('?')
	}
}
