package text

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func xxd(p *proc.Proc) {
	p.Args = slices.Clone(p.Args)
	for i, arg := range p.Args { // its long options have one dash
		if slices.Contains([]string{"-ps", "-plain", "-revert", "-bits", "-cols", "-len", "-seek", "-groupsize"}, arg) {
			p.Args[i] = arg[:2]
		}
	}
	opts, names := p.Parse("b c= g= l= p r s= u")
	meta.WantOperands(p, names, 0, 2)
	p.Trouble, names = 2, append(names, "-", "-")
	in := mustOpen(p, names[0])
	if opts.Has("r") {
		if name := opts.Last("b", "s"); name != "" {
			p.Fatalf("-%s is not supported with -r", name)
		}
		undump(p, in, names[1], opts.Has("p"), cmp.Or(int(xxdNumber(p, opts, "c", 0)), 16))
		return
	}
	offset := xxdNumber(p, opts, "s", 0)
	_, end, isRegular := span(in)
	if offset < 0 {
		offset += end
	}
	skipped, err := skipBytes(in, max(offset, 0))
	if mustUse(p, names[0], err); offset < 0 || skipped < offset && !isRegular {
		p.Trouble = 4
		p.Fatalf("Sorry, cannot seek.")
	}
	out := outputTo(p, names[1])
	mustUse(p, names[0], newHexDump(p, opts).write(out, io.LimitReader(in, xxdNumber(p, opts, "l", math.MaxInt64)), offset))
	out.Flush()
}

func xxdNumber(p *proc.Proc, opts proc.Options, name string, otherwise int64) int64 {
	if !opts.Has(name) {
		return otherwise
	}
	n, err := strconv.ParseInt(opts.Value(name, ""), 0, 64)
	if err != nil || n < 0 && name != "s" || n > maxRow && name == "c" {
		p.Fatalf("invalid number for -%s: '%s'", name, opts.Value(name, ""))
	}
	return n
}

type hexDump struct {
	plain, endless bool
	width, group   int // in bytes
	digitBits      int
	digits         string
}

func newHexDump(p *proc.Proc, opts proc.Options) hexDump {
	d := hexDump{plain: opts.Last("p", "b") == "p", width: 16, group: 2, digitBits: 4, digits: digits + "abcdef"}
	if d.plain {
		d.width, d.endless = 30, xxdNumber(p, opts, "c", 30) == 0
	} else if opts.Has("b") {
		d.width, d.group, d.digitBits = 6, 1, 1
	}
	if opts.Has("u") {
		d.digits = strings.ToUpper(d.digits)
	}
	d.width = cmp.Or(int(xxdNumber(p, opts, "c", 0)), d.width)
	d.group = cmp.Or(int(xxdNumber(p, opts, "g", int64(d.group))), d.width)
	return d
}

func (d hexDump) write(out *proc.Writer, in io.Reader, offset int64) error {
	r, row := bufio.NewReaderSize(in, 64<<10), make([]byte, d.width)
	for line := []byte(nil); ; offset += int64(d.width) {
		n, err := io.ReadFull(r, row)
		if n == 0 {
			if d.endless {
				out.Byte('\n')
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if line = line[:0]; !d.plain {
			line = append(appendDigits(line, uint64(offset), 16, 8), ':')
		}
		for i, c := range row {
			if !d.plain && i%d.group == 0 {
				line = append(line, ' ')
			}
			for shift := 8 - d.digitBits; shift >= 0; shift -= d.digitBits {
				if i < n {
					line = append(line, d.digits[c>>shift&(1<<d.digitBits-1)])
				} else if !d.plain {
					line = append(line, ' ')
				}
			}
		}
		if !d.plain {
			line = appendVisible(append(line, "  "...), row[:n])
		}
		if out.Bytes(line); !d.endless {
			out.Byte('\n')
		}
	}
}

func hexValue(c byte) int {
	if c-'0' < 10 {
		return int(c - '0')
	} else if c |= 0x20; c-'a' < 6 {
		return int(c-'a') + 10
	}
	return -1
}

// undump is -r. It patches a file, rather than replacing it.
func undump(p *proc.Proc, in *proc.File, name string, plain bool, width int) {
	out := p.Stdout
	if name != "-" {
		f, err := p.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
		mustUse(p, name, err)
		out = f.Buffer()
	}
	lines, at, high := in.Lines('\n'), int64(0), -1
	for line, _, ok := lines.Next(); ok; line, _, ok = lines.Next() {
		left := math.MaxInt
		if !plain {
			address, rest, _ := bytes.Cut(line, []byte{':'})
			to, err := strconv.ParseUint(string(bytes.TrimSpace(address)), 16, 63)
			if err != nil {
				continue
			}
			moveOutput(p, out, int64(to)-at)
			line, _, _ = bytes.Cut(bytes.TrimSpace(rest), []byte("  "))
			at, left, high = int64(to), width, -1
		}
		for _, c := range line {
			switch value := hexValue(c); {
			case value >= 0 && high >= 0 && left > 0:
				out.Byte(byte(high<<4 | value))
				at, left, high = at+1, left-1, -1
			case c != ' ' && c != '\t' && c != '\r':
				high = value
			}
		}
	}
	if out.Flush(); lines.Err() != nil {
		p.Fatalf("%v", lines.Err())
	}
}

// moveOutput seeks, or else writes zeros.
func moveOutput(p *proc.Proc, out *proc.Writer, by int64) {
	if by == 0 {
		return
	}
	out.Flush()
	if _, err := out.File().Seek(by, io.SeekCurrent); err != nil && by < 0 {
		p.Trouble = 5
		p.Fatalf("Sorry, cannot seek backwards.")
	} else if err != nil {
		out.Repeat(0, int(by))
	}
}
