package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"
)

// Errors in writing to inv.out stay with it, and come out when it is flushed.

func (inv *invocation) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(inv.out, format, args...)
	return err
}

func (inv *invocation) printJSON(row any) error {
	e := json.NewEncoder(inv.out)
	e.SetEscapeHTML(false)
	return e.Encode(row)
}

// printText prints whole lines, which a terminal shows and does not obey.
func (inv *invocation) printText(text string) (err error) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); inv.stdoutIsTerminal {
			line = escape(strings.TrimSuffix(line, "\r"))
		}
		err = inv.printf("%s\n", line)
	}
	return err
}

// say prints a message on standard error.
func (inv *invocation) say(format string, args ...any) {
	lines := strings.Split(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n")
	lines = slices.Compact(lines) // a store that has failed says so at each step of closing
	for i := range lines {
		lines[i] = escape(lines[i])
	}
	_, _ = fmt.Fprintf(inv.stderr, "cairn: %s\n", strings.Join(lines, "\n")) // there is nowhere else to tell
}

// table prints rows in columns, under a header if a person is reading.
func (inv *invocation) table(header []string, rows [][]string) error {
	if inv.stdoutIsTerminal && header != nil && len(rows) > 0 {
		rows = append([][]string{header}, rows...)
	}
	w := tabwriter.NewWriter(inv.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t")); err != nil {
			return err
		}
	}
	return w.Flush()
}

func commandsTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// escape spells out whatever in a line a terminal would obey or garble. Tabs stay.
func escape(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, n := utf8.DecodeRuneInString(text)
		if r != '\t' && commandsTerminal(r) || r == utf8.RuneError && n == 1 {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(text[:n]), `"`))
		} else {
			b.WriteString(text[:n])
		}
		text = text[n:]
	}
	return b.String()
}

// quote returns a name as it is, unless it would break a line or a column or command a terminal.
// Then it is quoted as in Go.
func (inv *invocation) quote(name string) string {
	if strings.ContainsFunc(name, commandsTerminal) || inv.stdoutIsTerminal && !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}

// ANSI colours.
const (
	bold    = "1"
	red     = "1;31"
	green   = "32"
	blue    = "1;34"
	magenta = "35"
	cyan    = "36"
)

func (inv *invocation) paint(colour, text string) string {
	if !inv.stdoutIsTerminal || inv.getenv("NO_COLOR") != "" || inv.getenv("TERM") == "dumb" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// jsonPath is a path in a JSON row. JSON cannot hold one that is not UTF-8, so that is in base64 too.
type jsonPath struct {
	Path  string `json:"path"`
	Bytes []byte `json:"path_bytes,omitempty"`
}

func newJSONPath(path string) jsonPath { return jsonPath{path, unlessUTF8(path)} }

func unlessUTF8(text string) []byte {
	if utf8.ValidString(text) {
		return nil
	}
	return []byte(text)
}
