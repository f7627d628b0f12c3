package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/cairn/cairn/host/internal/jsonlimit"
)

// decode takes what models send besides the schema: path for file_path and the reverse, null for what is left out,
// and a number, a truth value or a list in a string. An unknown name is an error, since it may be a precondition.
func decode(arguments json.RawMessage, s *jsonschema.Schema, into any) error {
	var given map[string]json.RawMessage
	switch {
	case len(arguments) > MaxArguments:
		return invalid("the arguments are over %d MiB", MaxArguments>>20)
	case !utf8.Valid(arguments): // JSON would put other characters in silently
		return invalid("the arguments are not UTF-8")
	case len(bytes.TrimSpace(arguments)) > 0:
		if err := jsonlimit.Check(arguments); err != nil {
			return invalid("the arguments are too long: %v", err)
		}
		if err := json.Unmarshal(arguments, &given); err != nil {
			if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
				return invalid("the arguments are not JSON: %v", err)
			}
			return invalid("the arguments must be a JSON object")
		}
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for name, other := range map[string]string{"path": "file_path", "file_path": "path"} {
		if value := given[name]; value != nil && s.Properties[name] == nil && s.Properties[other] != nil && (given[other] == nil || bytes.Equal(value, given[other])) {
			given[other] = value
			delete(given, name)
		}
	}
	for name := range given {
		if s.Properties[name] == nil {
			return invalid("there is no parameter %.60q; there are: %s", name, strings.Join(s.PropertyOrder, ", "))
		}
	}
	for field, target := range reflect.ValueOf(into).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if value := given[name]; value != nil {
			if err := decodeOne(name, value, s.Properties[name], target); err != nil {
				return err
			}
		} else if slices.Contains(s.Required, name) {
			return invalid("%s is missing", name)
		}
	}
	return nil
}

func decodeOne(name string, value json.RawMessage, s *jsonschema.Schema, target reflect.Value) error {
	var quoted string
	if s.Type != "string" && json.Unmarshal(value, &quoted) == nil {
		value = json.RawMessage(quoted)
		if err := jsonlimit.Check(value); err != nil {
			return invalid("%s is too long: %v", name, err)
		}
	}
	if s.Type == "integer" {
		if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == float64(int64(n)) {
			value = strconv.AppendInt(nil, int64(n), 10)
		}
	}
	if json.Unmarshal(value, target.Addr().Interface()) != nil {
		return invalid("%s must be of type %s", name, s.Type)
	}
	if s.Enum != nil && !slices.Contains(s.Enum, target.Interface()) {
		return invalid("%s must be one of %v", name, s.Enum)
	}
	return nil
}
