package postgres

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/names"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

const suffix = ".json"

var errNotUnique = network.Invalid("the key is null in a row, or the same in two: it cannot name the rows")

// A row is its file. The zero value is nothing.
type row struct {
	connector.Entry
	data []byte
}

func nameOf[Text string | []byte](key []Text) string {
	parts := make([]string, len(key))
	for i, part := range key {
		if len(key) == 1 {
			parts[i] = names.Escape(string(part), "")
		} else {
			parts[i] = names.Escape(string(part), ",")
		}
	}
	return names.Fit(strings.Join(parts, ","), suffix)
}

// parseName undoes nameOf. It returns nil for a name that is too short to have all of its key.
func parseName(name string, columns int) (key []string, ok bool) {
	stem, ok := strings.CutSuffix(name, suffix)
	if _, whole, _ := names.Unescape(stem); !ok || !whole {
		return nil, ok
	}
	for _, part := range strings.SplitN(stem, ",", columns) {
		text, _, err := names.Unescape(part)
		if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return nil, false
		}
		key = append(key, text)
	}
	return key, len(key) == columns && nameOf(key) == name
}

// errName is for a name that no row has, nor can be given.
func (t *table) errName() error {
	parts := make([]string, len(t.key))
	for i, c := range t.key {
		parts[i] = "<" + c.name + ">"
	}
	return network.Invalid("a row's name must be %s%s, with the key as the server spells it", strings.Join(parts, ","), suffix)
}

// render takes a result of selectRows.
func (t *table) render(values [][]byte) (row, error) {
	key, values := values[:len(t.key)], values[len(t.key):]
	if slices.ContainsFunc(key, func(part []byte) bool { return part == nil }) {
		return row{}, errNotUnique
	}
	var b bytes.Buffer
	separator := "{\n  "
	for i, value := range values {
		b.WriteString(separator + t.columns[i].json + ": ")
		if separator = ",\n  "; value == nil {
			b.WriteString("null")
		} else if value = bytes.TrimSpace(value); !worthIndenting(value) || json.Indent(&b, value, "  ", "  ") != nil {
			b.Write(value)
		}
	}
	b.WriteString("\n}\n")
	hash := sha256.Sum256(b.Bytes())
	return row{connector.Entry{Name: nameOf(key), Size: int64(b.Len()), Version: hex.EncodeToString(hash[:16])}, b.Bytes()}, nil
}

// worthIndenting refuses scalars, and what is so deep that its indentation would dwarf it.
func worthIndenting(value []byte) bool {
	if len(value) == 0 || value[0] != '{' && value[0] != '[' {
		return false
	}
	depth, added, quoted := 0, 0, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			added += 4 * depth
		case c == '}' || c == ']':
			depth--
		case c == ',':
			added += 2 * depth
		}
	}
	return added <= 4*len(value)+4096
}

// parse returns a file's values by column.
func (t *table) parse(data []byte) (values map[string]json.RawMessage, err error) {
	switch err := json.Unmarshal(data, &values).(type) { //nolint:errorlint // it is not wrapped
	case *json.SyntaxError:
		return nil, network.Invalid("a row must be JSON: line %d: %v", 1+bytes.Count(data[:max(0, err.Offset-1)], []byte("\n")), err)
	default:
		if err != nil || values == nil {
			return nil, network.Invalid("a row must be a JSON object")
		}
	}
	for name := range values {
		if !slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name }) {
			return nil, network.Invalid("the table has no column %.100q", name)
		}
	}
	return values, nil
}

func sameJSON(a, b []byte) bool {
	var x, y bytes.Buffer
	return json.Compact(&x, a) == nil && json.Compact(&y, b) == nil && bytes.Equal(x.Bytes(), y.Bytes())
}
