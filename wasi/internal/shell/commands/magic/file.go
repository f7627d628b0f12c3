// Package magic is the command file, which knows the common kinds of text, images and archives.
package magic

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Commands are by name.
var Commands = map[string]proc.Command{"file": file}

// headSize is how much of a file is looked at.
const headSize = 1 << 20

type kind struct {
	text, mime string
	charset    string // "" for binary
}

func file(p *proc.Proc) {
	opts, names := p.Parse("b,brief i,mime mime-type mime-encoding L,dereference h,no-dereference N,no-pad F,separator= E")
	meta.NeedOperands(p, names)
	widest := 0
	for _, name := range names {
		if !opts.Has("N") {
			widest = max(widest, meta.Cells(name))
		}
	}
	for _, name := range names {
		k, err := identify(p, name, opts.Last("L", "h") == "L")
		switch charset := cmp.Or(k.charset, "binary"); {
		case err != nil && opts.Has("E"):
			k.text, p.Status = proc.Sprintf("ERROR: cannot stat `%s' (%v)", name, err), 1
		case err != nil:
			k.text = proc.Sprintf("cannot open `%s' (%v)", name, err)
		case opts.Has("i") || opts.Has("mime-type") && opts.Has("mime-encoding"):
			k.text = k.mime + "; charset=" + charset
		case opts.Has("mime-type"):
			k.text = k.mime
		case opts.Has("mime-encoding"):
			k.text = charset
		}
		if !opts.Has("b") {
			padding := strings.Repeat(" ", max(widest-meta.Cells(name), 0))
			if name == "-" {
				name = "/dev/stdin"
			}
			p.Stdout.Print(name, opts.Value("F", ":"), padding, " ")
		}
		p.Stdout.Print(k.text, "\n")
	}
}

func identify(p *proc.Proc, name string, follow bool) (kind, error) {
	if name != "-" && !follow {
		if target, err := p.Readlink(name); err == nil {
			k := kind{text: "symbolic link to " + target, mime: "inode/symlink"}
			if _, err := p.Stat(name); err != nil {
				k.text = "broken " + k.text
			}
			return k, nil
		}
	}
	f, err := p.Open(name)
	if err != nil {
		return kind{}, err
	}
	defer f.Close()
	switch info, err := f.Stat(); {
	case err != nil:
		return kind{}, err
	case info.IsDir():
		return kind{text: "directory", mime: "inode/directory"}, nil
	case info.Mode&fs.ModeDevice != 0 && name != "-":
		return kind{text: "character special", mime: "inode/chardevice"}, nil
	}
	head, err := io.ReadAll(io.LimitReader(f, headSize))
	switch {
	case err != nil:
		return kind{}, err
	case len(head) == 0:
		return kind{text: "empty", mime: "inode/x-empty"}, nil
	case len(head) == 1:
		return kind{text: "very short file (no magic)", mime: "application/octet-stream"}, nil
	}
	k, isKnown := identifyBinary(sample(head))
	if k.mime == "application/gzip" {
		k.text += originalSize(f)
	}
	if asText, isText := identifyText(head); isText && isKnown {
		k.charset = asText.charset
	} else if isText {
		k = asText
	}
	return k, nil
}

func originalSize(f *proc.File) string {
	var size [4]byte
	if _, err := f.Seek(-int64(len(size)), io.SeekEnd); err != nil {
		return ""
	}
	if _, err := io.ReadFull(f, size[:]); err != nil {
		return ""
	}
	return fmt.Sprintf(", original size modulo 2^32 %d", binary.LittleEndian.Uint32(size[:]))
}
