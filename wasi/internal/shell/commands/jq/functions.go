package jq

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"github.com/cairn/cairn/wasi/internal/shell/commands/dates"
)

// failure is an error that a program can catch.
type failure string

func (f failure) Error() string { return string(f) }

// result is as gojq takes it from a function.
func result(v any, err error) any {
	if err != nil {
		return err
	}
	return v
}

// functions returns what the prelude and the rewritten program call. An editor passes through variables as if it were a
// value.
func (j *jq) functions() []gojq.CompilerOption {
	o := j.orders
	with := func(name string, arity int, f func(v any, args []any) any) gojq.CompilerOption {
		return gojq.WithFunction(hidden(name), arity, arity, f)
	}
	return []gojq.CompilerOption{
		with("_fail", 1, func(v any, a []any) any { return failure(fmt.Sprint(o.describe(v), " ", a[0])) }),
		with("_indexable", 1, func(v any, a []any) any { return indexable(v, a[0]) }),
		with("_sliceable", 0, func(v any, _ []any) any { return result(v, indexError(v, map[string]any(nil))) }),
		with("_is_object", 0, func(v any, _ []any) any { return o.isObject(v) }),
		with("_keys_unsorted", 0, func(v any, _ []any) any { return values(o.keys(v.(map[string]any))) }),
		with("_object", 1, func(_ any, a []any) any { return o.construct(a[0].([]any)) }),
		with("_operate", 3, func(_ any, a []any) any { return j.operate(a[0].(string), a[1], a[2]) }),
		with("_add_objects", 0, func(v any, _ []any) any { return o.addObjects(v.([]any)) }),

		with("_editor", 0, func(v any, _ []any) any { return &editor{orders: o, root: v} }),
		with("_resume", 1, func(v any, a []any) any { return a[0].(*editor).resume(v) }),
		with("_take", 2, func(_ any, a []any) any { return result(a[0].(*editor).take(a[1].([]any))) }),
		with("_put", 2, func(v any, a []any) any { return result(nil, a[0].(*editor).replace(a[1].([]any), v.([]any))) }),
		with("_edited", 1, func(_ any, a []any) any { e := a[0].(*editor); return result(o.without(e.root, e.deleted)) }),
		with("_grow", 2, func(v any, a []any) any { return j.grow(a[0].(*editor), v, a[1]) }),
		with("_setpath", 2, func(v any, a []any) any { return o.setPath(v, a[0], a[1]) }),
		with("_delpaths", 1, func(v any, a []any) any { return result(o.without(v, a[0])) }),

		with("_tojson", 0, func(v any, _ []any) any { return result(j.toJSON(v)) }),
		with("_tostring", 0, func(v any, _ []any) any { return result(j.toString(v)) }),
		with("_fromjson", 0, func(v any, _ []any) any { return result(o.fromJSON(v)) }),
		with("_tonumber", 0, func(v any, _ []any) any { return o.toNumber(v) }),
		with("_spelled", 0, func(v any, _ []any) any { return spelled(v) }),

		with("_test", 2, func(v any, a []any) any { return j.test(v, a[0], a[1]) }),
		with("_matches", 2, func(v any, a []any) any { return j.matches(v, a[0], a[1]) }),
		with("_cut", 2, func(v any, a []any) any { return j.cut(v, a[0], a[1]) }),

		with("_zone_offset", 0, j.zoneOffset),
		with("_strftime", 2, j.strftime),

		with("_input", 0, func(any, []any) any { return j.inputs.demand() }),
		gojq.WithIterFunction(hidden("_inputs"), 0, 0, func(any, []any) gojq.Iter { return j.inputs }),
		with("input_filename", 0, func(any, []any) any { return j.inputs.filename() }),
		with("input_line_number", 0, func(any, []any) any { return j.inputs.line() }),
		with("debug", 0, func(v any, _ []any) any { j.Stderr(j.message([]any{"DEBUG:", v}) + "\n"); return v }),
		with("stderr", 0, func(v any, _ []any) any { j.Stderr(j.message(v)); return v }),
	}
}

func values(texts []string) []any {
	array := make([]any, len(texts))
	for i, text := range texts {
		array[i] = text
	}
	return array
}

// indexable returns v if key suits it. An object as a key takes a slice, which must not share what is updated in place.
func indexable(v, key any) any {
	if array, ok := v.([]any); ok && gojq.TypeOf(key) == "object" {
		return slices.Clone(array)
	}
	return result(v, indexError(v, key))
}

// isObject fails unless v can be iterated over.
func (o *orders) isObject(v any) any {
	switch v.(type) {
	case map[string]any:
		return true
	case []any:
		return false
	}
	return failure("Cannot iterate over " + o.describe(v))
}

func (o *orders) construct(pairs []any) any {
	for pair := range slices.Chunk(pairs, 2) {
		if _, ok := pair[0].(string); !ok {
			return failure("Cannot use " + o.describe(pair[0]) + " as object key")
		}
	}
	return o.object(pairs...)
}

func (o *orders) setPath(v, path, value any) any {
	keys, ok := path.([]any)
	if !ok {
		return errNotPath
	}
	e := editor{orders: o, root: v}
	err := e.put(keys, value)
	return result(e.root, err)
}

// maxText is how long a repeated string may be, or the JSON of a value, which can hold another very many times.
const maxText = 1 << 28

func (j *jq) toJSON(v any) (string, error) {
	e := encoder{orders: j.orders, spill: func(e *encoder) error {
		if j.Check(); len(e.buf) > maxText {
			return failure("String too long")
		}
		return nil
	}}
	err := e.value(v, 0)
	return string(e.buf), err
}

func (j *jq) toString(v any) (string, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	return j.toJSON(v)
}

// message is toString for standard error.
func (j *jq) message(v any) string {
	text, err := j.toString(v)
	if err != nil {
		return j.orders.describe(v)
	}
	return text
}

func (o *orders) fromJSON(v any) (any, error) {
	text, ok := v.(string)
	if !ok {
		return nil, failure(o.describe(v) + " only strings can be parsed")
	}
	d := decoder{orders: o, text: text}
	v, ok, err := d.next()
	switch {
	case err != nil:
	case !ok:
		err = failure("Expected JSON value")
	case d.skip():
		err = failure("Unexpected extra JSON values")
	default:
		return v, nil
	}
	return nil, failure(fmt.Sprintf("%v (while parsing '%s')", err, text))
}

// toNumber keeps the digits of an integer, but not the spelling of a fraction.
func (o *orders) toNumber(v any) any {
	n := v
	if _, ok := v.(string); ok {
		var err error
		if n, err = o.fromJSON(v); err != nil {
			return err
		}
		if spelling, ok := n.(json.Number); ok && strings.ContainsAny(string(spelling), ".eE") {
			n, _ = gojq.ToFloat64(n)
		}
	}
	if gojq.TypeOf(n) != "number" {
		return failure(o.describe(v) + " cannot be parsed as a number")
	}
	return n
}

// spelled fixes the spelling of a number, or of those in an array, before gojq prints them its own way.
func spelled(v any) any {
	spell := func(v any) any {
		if f, ok := v.(float64); ok && !math.IsNaN(f) {
			return json.Number(appendFloat(nil, f))
		}
		return v
	}
	array, ok := v.([]any)
	if !ok {
		return spell(v)
	}
	array = slices.Clone(array)
	for i, element := range array {
		array[i] = spell(element)
	}
	return array
}

func instant(v any) (time.Time, bool) {
	seconds, ok := gojq.ToInt(v)
	return time.Unix(int64(seconds), 0).UTC(), ok
}

func (j *jq) zoneOffset(v any, _ []any) any {
	t, ok := instant(v)
	if !ok {
		return failure("localtime() requires numeric inputs")
	}
	_, offset := t.In(j.zone()).Zone()
	return offset
}

func (j *jq) strftime(v any, args []any) any {
	t, ok := instant(v)
	format, isText := args[0].(string)
	switch {
	case !ok:
		return failure("strftime/1 requires parsed datetime inputs")
	case !isText:
		return failure("strftime/1 requires a string format")
	case args[1] == true:
		t = t.In(j.zone())
	}
	return dates.Format(format, t)
}
