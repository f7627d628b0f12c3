package text

import (
	"encoding/base64"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func base64Command(p *proc.Proc) {
	opts, names := p.Parse("d,decode i,ignore-garbage w,wrap=")
	meta.WantOperands(p, names, 0, 1)
	w := wrapper{out: p.Stdout, width: number(p, opts, "w", "wrap size", 0, 76)}
	f := mustOpen(p, meta.OrStdin(names)[0])
	var err error
	if opts.Has("d") {
		err = decodeBase64(p, f, opts.Has("i"))
	} else {
		err = encodeBase64(&w, f)
	}
	if err != nil {
		p.Fatalf("read error: %v", err)
	}
}

func encodeBase64(w *wrapper, f *proc.File) error {
	var held, encoded []byte
	err := chunks(f, func(chunk []byte) bool {
		held = append(held, chunk...)
		whole := len(held) - len(held)%3
		encoded = base64.StdEncoding.AppendEncode(encoded[:0], held[:whole])
		w.write(encoded)
		held = append(held[:0], held[whole:]...)
		return true
	})
	if w.write(base64.StdEncoding.AppendEncode(nil, held)); w.column > 0 {
		w.out.Byte('\n')
	}
	return err
}

// wrapper ends a line after every width bytes, unless that is 0.
type wrapper struct {
	out           *proc.Writer
	width, column int
}

func (w *wrapper) write(text []byte) {
	if w.width > 0 {
		for n := w.width - w.column; n <= len(text); n = w.width {
			writeLine(w.out, text[:n], '\n')
			text, w.column = text[n:], 0
		}
		w.column += len(text)
	}
	w.out.Bytes(text)
}

// decodeBase64 writes all that comes before a fault, so that text without its padding is still of use. Package base64
// would not, nor go on after padding.
func decodeBase64(p *proc.Proc, f *proc.File, ignoresGarbage bool) error {
	var values [256]byte // from 1
	for i, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") {
		values[c] = byte(i + 1)
	}
	var bits, place uint // place is within a group of four
	padded := false
	err := chunks(f, func(chunk []byte) bool {
		decoded := chunk[:0]
		for _, c := range chunk {
			switch value := values[c]; {
			case value > 0 && !padded:
				if bits = bits<<6 | uint(value-1); place > 0 {
					decoded = append(decoded, byte(bits>>(6-2*place)))
				}
			case c == '=' && place >= 2:
				padded = place == 2
			case c == '\n' || ignoresGarbage && value == 0 && c != '=':
				continue
			default:
				p.Stdout.Bytes(decoded)
				p.Fatalf("invalid input")
			}
			place = (place + 1) % 4
		}
		p.Stdout.Bytes(decoded)
		return true
	})
	if err == nil && place != 0 {
		p.Fatalf("invalid input")
	}
	return err
}
