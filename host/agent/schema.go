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
	"sync"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

// Tool describes one to a model.
type Tool struct {
	Name, Title, Description string
	Input, Output            json.RawMessage // JSON Schemas of its arguments, and of a Result's Data

	ReadOnly    bool // it changes nothing
	Destructive bool // it can replace or remove what is there
	Idempotent  bool // a second call like it changes nothing more
	OpenWorld   bool // it reaches outside the workspace
}

type definition struct {
	Tool
	optIn    bool
	describe func() Tool
	run      func(*call, json.RawMessage) (Result, error)
}

func optIn(d *definition) *definition {
	d.optIn = true
	return d
}

// define takes the schemas from the handler's types, where a field without omitempty is required.
func define[In, Out any](t Tool, defaults In, handler func(*call, In) (string, Out, error)) *definition {
	input := sync.OnceValue(func() *jsonschema.Schema { return inputSchema(defaults) })
	return &definition{
		Tool: t,
		describe: sync.OnceValue(func() Tool {
			t.Input, _ = json.Marshal(input())
			t.Output, _ = json.Marshal(schemaOf[Out]())
			return t
		}),
		run: func(c *call, arguments json.RawMessage) (Result, error) {
			in := defaults
			if err := decode(arguments, input(), &in); err != nil {
				return Result{}, err
			}
			text, out, err := handler(c, in)
			return Result{Text: text, Data: out, Image: c.image}, err
		},
	}
}

// schemaOf gives each property one type, since some APIs take no list of them, and leaves objects open to later
// additions.
func schemaOf[T any]() *jsonschema.Schema {
	s, _ := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[plan](): planSchema()}})
	var simplify func(*jsonschema.Schema)
	simplify = func(s *jsonschema.Schema) {
		if len(s.Types) > 0 {
			s.Type, s.Types = s.Types[len(s.Types)-1], nil
		}
		if s.AdditionalProperties = nil; s.Items != nil {
			simplify(s.Items)
		}
		for _, property := range s.Properties {
			simplify(property)
		}
	}
	simplify(s)
	return s
}

func inputSchema[In any](defaults In) *jsonschema.Schema {
	s := schemaOf[In]()
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	for field, value := range reflect.ValueOf(defaults).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !value.IsZero() {
			s.Properties[name].Default, _ = json.Marshal(value.Interface())
		}
		for choice := range strings.FieldsSeq(field.Tag.Get("enum")) {
			s.Properties[name].Enum = append(s.Properties[name].Enum, choice)
		}
	}
	return s
}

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
