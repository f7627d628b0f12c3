package agent

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Tool describes a tool to a model.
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
