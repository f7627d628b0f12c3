package agent

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/host/internal/textfile"
	"github.com/cairn/cairn/vfs"
)

const (
	maxImage    = 5 << 20
	maxReadMany = 50
	headerSpace = 260 // besides the path
	leastPage   = 64
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

type readArgs struct {
	FilePath   string `json:"file_path" jsonschema:"the file's path, from /"`
	Offset     int64  `json:"offset,omitempty" jsonschema:"lines to skip; a negative number counts from the end"`
	Limit      int64  `json:"limit,omitempty" jsonschema:"the most lines to show"`
	ByteOffset *int64 `json:"byte_offset,omitempty" jsonschema:"start here instead, as an earlier result says to for a very long line"`
}

type readData struct {
	Path           string `json:"path"`
	Version        string `json:"version"`
	Size           int64  `json:"size"`
	Content        string `json:"content" jsonschema:"the text shown, without line numbers"`
	StartLine      int64  `json:"start_line,omitempty" jsonschema:"counted from 1"`
	EndLine        int64  `json:"end_line,omitempty"`
	TotalLines     int64  `json:"total_lines"`
	NextOffset     int64  `json:"next_offset,omitempty" jsonschema:"the offset of the next line, if there is one"`
	NextByteOffset int64  `json:"next_byte_offset,omitempty" jsonschema:"where the last line goes on, if it was cut"`
	Encoding       string `json:"encoding,omitempty"`
	LineEnds       string `json:"line_ends,omitempty" jsonschema:"CRLF or CR, if they are not plain newlines"`
	MIMEType       string `json:"mime_type,omitempty" jsonschema:"set if it is not text"`
}

func (c *call) readFile(args readArgs) (string, readData, error) {
	path, err := c.path(args.FilePath)
	if err != nil {
		return "", readData{}, err
	}
	if args.Limit < 1 || args.ByteOffset != nil && *args.ByteOffset < 0 {
		return "", readData{}, invalid("limit must be 1 or more, and byte_offset 0 or more")
	}
	return c.read(path, args, c.budget, true)
}

func (c *call) read(path string, args readArgs, budget int, images bool) (text string, d readData, err error) {
	if strings.HasPrefix(path, inner.ResultsDir) {
		c.expire(0)
	}
	f, err := c.OpenFile(path, vfs.OpenFrozen, 0)
	if err != nil {
		return "", d, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil && info.IsDir() {
		err = &fs.PathError{Op: "read", Path: path, Err: syscall.EISDIR}
	}
	if d = (readData{Path: show(path), Size: info.Size}); err == nil {
		d.Version, err = vfs.Version(f.Handle())
	}
	if err != nil {
		return "", d, err
	}
	head, err := readPart(f, 0, min(info.Size, textfile.HeadSize))
	if err != nil {
		return "", d, err
	}
	e := textfile.DetectStart(head, int64(len(head)) == info.Size)
	if kind := http.DetectContentType(head); args.ByteOffset == nil && (e.IsBinary(head) || kind == "application/pdf") || slices.Contains(imageTypes, kind) && e.IsBinary(head) {
		d.MIMEType = kind
		text, err = c.readBinary(f, &d, images)
		return text, d, err
	}
	t, err := openText(f, info.Size, e, head)
	if err != nil {
		return "", d, err
	}
	body, err := c.page(t, args, budget-headerSpace-len(clip(d.Path, 500)), &d)
	return d.header() + body, d, err
}

func (c *call) readBinary(f *vfs.File, d *readData, images bool) (string, error) {
	text := fmt.Sprintf("%s: %s, %d bytes, version %s. ", clip(d.Path, 500), d.MIMEType, d.Size, d.Version)
	switch {
	case !slices.Contains(imageTypes, d.MIMEType):
		return text + "It is not text; byte_offset=0 shows it as if it were.\n", nil
	case d.Size > maxImage:
		return text + fmt.Sprintf("An image is shown only up to %d MiB.\n", maxImage>>20), nil
	case !images:
		return text + "read_file shows it.\n", nil
	}
	data, err := readPart(f, 0, d.Size)
	c.image = &Image{d.MIMEType, data}
	return strings.TrimSpace(text) + "\n", err
}

// start returns where a read begins.
func (c *call) start(t *text, args readArgs, lines int64) (at vfs.Position, err error) {
	limit := vfs.Position{Offset: math.MaxInt64, Line: args.Offset}
	switch {
	case args.ByteOffset != nil && *args.ByteOffset >= t.size:
		return at, invalid("byte_offset is %d, and the text ends at %d", *args.ByteOffset, t.size)
	case args.ByteOffset != nil && *args.ByteOffset > 0:
		limit = vfs.Position{Offset: *args.ByteOffset, Line: math.MaxInt64}
		around, _ := readPart(t, max(0, limit.Offset-3), min(limit.Offset, 3)+1) // the read itself will meet any fault
		for i := len(around) - 1; t.encoding.IsUTF8() && i >= 0 && around[i] >= utf8.RuneSelf; i-- {
			if around[i] >= 0xc2 && !utf8.FullRune(around[i:len(around)-1]) {
				limit.Offset -= int64(len(around) - 1 - i)
				break
			}
		}
	case args.Offset >= lines:
		return at, invalid("offset is %d, and the file has %s", args.Offset, plural(lines, "line", "lines"))
	case args.Offset < 0:
		limit.Line = max(0, lines+args.Offset)
	}
	at, err = t.locate(c.ctx, limit)
	at.Offset = max(at.Offset, int64(t.encoding.BOM))
	return at, err
}

// page returns numbered lines. It cuts one only if that is the first, so that the next page can start with it.
func (c *call) page(t *text, args readArgs, room int, d *readData) (_ string, err error) {
	if d.TotalLines, err = t.lines(c.ctx); err != nil || d.TotalLines == 0 {
		return "", err
	}
	at, err := c.start(t, args, d.TotalLines)
	if err != nil {
		return "", err
	}
	room = max(room, leastPage)
	data, err := t.window(at.Offset, room, args.Limit)
	if err != nil {
		return "", err
	}
	d.StartLine, d.EndLine, d.Encoding, d.LineEnds = at.Line+1, at.Line, cmp.Or(t.name, t.encoding.String()), t.ends
	numbered, plain := make([]byte, 0, min(room, 2*len(data))), make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		whole, prefix := line[len(line)-1] == '\n' || at.Offset+int64(len(line)) >= t.size, numberOf(d.EndLine+1)
		text, used := t.encoding.DecodeSome(line, room-len(numbered)-len(prefix)-1, whole)
		if whole = whole && used == len(line); !whole && len(plain) > 0 {
			break
		}
		plain, at.Offset, d.EndLine = append(plain, text...), at.Offset+int64(used), d.EndLine+1
		text, crlf := strings.CutSuffix(text, "\r\n")
		if crlf {
			d.LineEnds = "CRLF"
		}
		if numbered = append(append(append(numbered, prefix...), strings.TrimSuffix(text, "\n")...), '\n'); !whole {
			d.NextByteOffset = at.Offset
		}
		if !whole || d.EndLine-at.Line == args.Limit {
			break
		}
	}
	if d.Content = string(plain); d.EndLine < d.TotalLines {
		d.NextOffset = d.EndLine
	}
	return string(numbered), nil
}

func numberOf(line int64) string {
	digits := strconv.FormatInt(line, 10)
	return "      "[min(6, len(digits)):] + digits + "\t"
}

func (d *readData) header() string {
	text := fmt.Sprintf("%s: lines %d-%d of %d", clip(d.Path, 500), d.StartLine, d.EndLine, d.TotalLines)
	switch {
	case d.TotalLines == 0:
		text = clip(d.Path, 500) + ": empty"
	case d.NextByteOffset > 0:
		text += fmt.Sprintf("; the line is cut, and goes on at byte_offset=%d", d.NextByteOffset)
	case d.NextOffset > 0:
		text += fmt.Sprintf("; next offset=%d", d.NextOffset)
	}
	if d.Encoding != "" && d.Encoding != "UTF-8" {
		text += "; read as " + d.Encoding
	}
	if d.LineEnds != "" {
		text += "; " + d.LineEnds + " line ends"
	}
	return text + "; version " + d.Version + "\n"
}

type readManyArgs struct {
	Paths []string `json:"paths" jsonschema:"the files' paths"`
}

type readManyData struct {
	Files []fileOrError `json:"files"`
}

type fileOrError struct {
	readData
	Error string `json:"error,omitempty"`
}

// readMany takes the smallest first, so that what they do not use goes to the others.
func (c *call) readMany(args readManyArgs) (string, readManyData, error) {
	n := len(args.Paths)
	if most := min(maxReadMany, c.budget/512); n == 0 || n > most {
		return "", readManyData{}, invalid("paths must have 1 to %d, and has %d", most, n)
	}
	paths, errs, sizes, order := make([]string, n), make([]error, n), make([]int64, n), make([]int, n)
	for i := range n {
		paths[i], errs[i] = c.path(args.Paths[i])
		info, _ := c.Unlogged().Stat(paths[i])
		sizes[i], order[i] = info.Size, i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[a], sizes[b]) })
	texts, files, left := make([]string, n), make([]fileOrError, n), c.budget-n
	for done, i := range order {
		share := left / (n - done)
		if errs[i] == nil {
			texts[i], files[i].readData, errs[i] = c.read(paths[i], readArgs{Limit: math.MaxInt64}, share, false)
		}
		if errs[i] != nil {
			files[i] = fileOrError{readData{Path: show(paths[i])}, clip(c.explain(errs[i]), share-10)}
			texts[i] = "Error: " + files[i].Error + "\n"
		}
		left -= len(texts[i])
	}
	return clip(strings.Join(texts, "\n"), c.budget), readManyData{files}, c.ctx.Err()
}
