package jq

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

func query(t gojq.Term) *gojq.Query { return &gojq.Query{Term: &t} }

func dot() *gojq.Query { return query(gojq.Term{Type: gojq.TermTypeIdentity}) }

func text(s string) *gojq.Query {
	return query(gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Str: s}})
}

// hidden spells the name of a helper, which starts with an underscore, so that no program can call it or define it.
func hidden(name string) string {
	if rest, ok := strings.CutPrefix(name, "_"); ok {
		return "_%" + rest
	}
	return name
}

func call(name string, args ...*gojq.Query) *gojq.Query {
	return query(gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: hidden(name), Args: args}})
}

func try(q *gojq.Query) *gojq.Query {
	return query(gojq.Term{Type: gojq.TermTypeTry, Try: &gojq.Try{Body: q}})
}

// group returns q as a term, in parentheses if need be.
func group(q *gojq.Query) *gojq.Query {
	if q.Term != nil && q.FuncDefs == nil {
		return q
	}
	return query(gojq.Term{Type: gojq.TermTypeQuery, Query: q})
}

func binary(left *gojq.Query, op gojq.Operator, right *gojq.Query) *gojq.Query {
	return &gojq.Query{Left: left, Op: op, Right: right}
}

func pipe(left, right *gojq.Query) *gojq.Query { return binary(left, gojq.OpPipe, right) }

func bind(source, variable, body *gojq.Query) *gojq.Query {
	q := pipe(source, body)
	q.Patterns = []*gojq.Pattern{{Name: variable.Term.Func.Name}}
	return group(q)
}

func isIdentity(q *gojq.Query) bool {
	return q.Term != nil && q.Term.Type == gojq.TermTypeIdentity && q.Term.SuffixList == nil
}

// canUpdateInPlace reports whether the update of a reduce is one assignment or addition that cannot keep hold of the
// state. Copying the state at each step would take quadratic time.
func canUpdateInPlace(q *gojq.Query) bool {
	return q.Op == gojq.OpModify || (q.Op >= gojq.OpAssign || q.Op == gojq.OpAdd && isIdentity(q.Left)) && !mayShare(q.Right, 0)
}

// mayShare reports whether an output of q might be or hold its input, and not just members of that.
func mayShare(q *gojq.Query, depth int) bool {
	const deepest = 100
	shares := func(q *gojq.Query) bool { return q != nil && (depth > deepest || mayShare(q, depth+1)) }
	t := q.Term
	switch {
	case t == nil && q.Op == gojq.OpPipe && q.Patterns == nil:
		return shares(q.Left)
	case t == nil:
		return shares(q.Left) || shares(q.Right) || q.Op >= gojq.OpAssign
	}
	switch t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber, gojq.TermTypeString:
		return false
	case gojq.TermTypeIndex:
		return t.Index.IsSlice
	case gojq.TermTypeFunc:
		return t.Func.Name[0] != '$'
	case gojq.TermTypeQuery:
		return shares(t.Query)
	case gojq.TermTypeArray:
		return shares(t.Array.Query)
	case gojq.TermTypeObject:
		return slices.ContainsFunc(t.Object.KeyVals, func(entry *gojq.ObjectKeyVal) bool { return shares(entry.Val) })
	default:
		return true
	}
}
