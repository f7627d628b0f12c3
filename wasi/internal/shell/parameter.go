package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// A value is what a parameter holds: one text, or a list, or nothing.
type value struct {
	ref
	texts []string
	list  byte // '@' or '*' for one
}

func (v value) isNull() bool { return len(v.texts) == 0 || len(v.texts) == 1 && v.texts[0] == "" }

func (s *shell) value(r ref) value {
	if r = s.resolve(r); r.all() != 0 {
		return value{r, s.variable(r.name).values(), r.all()}
	}
	if text, ok := s.get(r); ok {
		return value{r, []string{text}, 0}
	}
	return value{ref: r}
}

// parameter is $name, or anything in ${}.
func (e *expansion) parameter(node *syntax.ParamExp, at place) {
	if node.Param == nil {
		e.abortf("%s: bad substitution", show(&syntax.Word{Parts: []syntax.WordPart{node}}))
	}
	r := ref{node.Param.Value, node.Index}
	var v value
	switch {
	case node.Length && e.resolve(r).all() != 0:
		e.addResult(strconv.Itoa(e.variable(e.resolve(r).name).count()), at)
		return
	case node.Excl:
		v = e.indirect(node, r)
	default:
		v = e.value(r)
	}
	if node.Exp != nil && node.Exp.Op <= syntax.AssignUnsetOrNull {
		if e.conditional(node.Exp, &v, at) {
			return
		}
	} else if v.texts == nil && v.list == 0 && e.has(noUnset) {
		e.fatalf("%s: unbound variable", e.nameOf(v.ref))
	}
	if v.texts == nil && v.list == 0 && (node.Exp == nil || node.Exp.Op != syntax.OtherParamOps) {
		v.texts = []string{""}
	}
	switch {
	case node.Length:
		v.texts = []string{strconv.Itoa(utf8.RuneCountInString(v.texts[0]))}
	case node.Slice != nil:
		v.texts = e.slice(v, node.Slice)
	case node.Repl != nil:
		v.texts = mapped(v.texts, e.replacer(node.Repl))
	case node.Exp != nil && node.Exp.Op > syntax.AssignUnsetOrNull:
		v.texts = e.transform(v, node.Exp)
	}
	if v.list != 0 {
		e.addList(v.texts, v.list, at)
	} else {
		e.addResult(strings.Join(v.texts, ""), at)
	}
}

func (s *shell) nameOf(r ref) string {
	if r.subscript != nil {
		return r.name + "[" + s.subscriptText(r.subscript) + "]"
	} else if !syntax.ValidName(r.name) {
		return "$" + r.name
	}
	return r.name
}

// indirect is all that starts with "${!".
func (s *shell) indirect(node *syntax.ParamExp, r ref) value {
	switch {
	case node.Names != 0:
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.vars)), func(name string) bool {
			return !strings.HasPrefix(name, r.name) || !s.vars[name].is(isSet)
		})
		return value{r, names, node.Names.String()[0]}
	case r.subscript != nil && r.all() != 0:
		return value{r, s.variable(s.resolve(r).name).keys(), r.all()}
	case s.vars[r.name].is(nameRef):
		return value{r, []string{s.resolve(r).name}, 0}
	}
	text, ok := s.get(r)
	if !ok {
		s.abortf("%s: invalid indirect expansion", r.name)
	}
	target, ok := parseRef(text)
	if !ok && (text == "" || strings.Trim(text, "0123456789") != "" && (len(text) > 1 || !strings.ContainsAny(text, "@*#?$!-"))) {
		s.abortf("%s: invalid variable name", text)
	}
	return s.value(target)
}

// conditional is ${name:-word} and its kin. It reports whether it has added all that there is to add.
func (e *expansion) conditional(exp *syntax.Expansion, v *value, at place) bool {
	op := exp.Op.String()
	isMissing := len(v.texts) == 0 || op[0] == ':' && v.isNull()
	inner := inDefault
	if at.isQuoted() {
		inner = inQuotedDefault
	}
	switch kind := op[len(op)-1]; {
	case kind == '+' && isMissing:
		v.texts = nil
	case kind == '+' || kind == '-' && isMissing:
		if e.add("", at.isQuoted()); exp.Word != nil {
			e.parts(exp.Word.Parts, inner)
		}
		return true
	case kind == '=' && isMissing:
		if v.texts = []string{join(e.piecesOf(exp.Word, inner), nil)}; !syntax.ValidName(v.name) {
			e.abortf("$%s: cannot assign in this way", v.name)
		} else if !e.set(v.ref, v.texts[0]) {
			panic(aborting{})
		}
	case kind == '?' && isMissing && exp.Word != nil:
		e.fatalf("%s: %s", v.name, e.literal(exp.Word))
	case kind == '?' && isMissing && op[0] == ':':
		e.fatalf("%s: parameter null or not set", v.name)
	case kind == '?' && isMissing:
		e.fatalf("%s: parameter not set", v.name)
	}
	return false
}

func (s *shell) slice(v value, bounds *syntax.Slice) []string {
	within := func(size int) (from, to int) {
		from, to = int(s.arithmetic(bounds.Offset)), size
		if from < 0 {
			from += size
		}
		if from < 0 || from > size {
			return 0, 0
		}
		if bounds.Length == nil {
			return from, to
		}
		length := int(s.arithmetic(bounds.Length))
		if length >= 0 {
			return from, from + min(length, size-from)
		} else if v.list != 0 || size+length < from {
			s.abortf("%d: substring expression < 0", length)
		}
		return from, size + length
	}
	if v.list == 0 {
		text := v.texts[0]
		from, to := within(utf8.RuneCountInString(text))
		text = text[offsetOf(text, from):]
		return []string{text[:offsetOf(text, to-from)]}
	}
	if v.subscript == nil {
		v.texts = append([]string{s.name}, v.texts...)
	}
	if array := s.variable(v.name); v.subscript != nil && array.is(indexed) && array.count() == len(v.texts) { // the offset is an index, and there may be gaps
		from, to := within(array.end())
		first, _ := array.position(from)
		return v.texts[first:min(first+to-from, len(v.texts))]
	}
	from, to := within(len(v.texts))
	return v.texts[from:to]
}

// offsetOf returns where the character after the first n starts.
func offsetOf(text string, n int) int {
	for i := range text {
		if n--; n < 0 {
			return i
		}
	}
	return len(text)
}
