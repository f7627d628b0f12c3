package jq

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/itchyny/gojq"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

var (
	//go:embed primitives.jq
	primitives string
	//go:embed builtins.jq
	builtins string
)

var prelude = sync.OnceValue(func() []*gojq.FuncDef {
	first, err := gojq.Parse(primitives)
	second, err2 := gojq.Parse(builtins)
	if err := errors.Join(err, err2); err != nil {
		panic(err)
	}
	walk(reflect.ValueOf([]*gojq.Query{first, second}), 0, func(node any) {
		switch node := node.(type) {
		case *gojq.FuncDef:
			node.Name = hidden(node.Name)
		case *gojq.Func:
			node.Name = hidden(node.Name)
		}
	}, func(any) {})
	rewrite(second)
	return slices.Concat(first.FuncDefs, second.FuncDefs)
})

// link puts before q as much of the prelude as it may use.
func link(q *gojq.Query) {
	used := map[string]bool{}
	note := func(node any) {
		walk(reflect.ValueOf(node), -1<<30, func(node any) {
			if f, ok := node.(*gojq.Func); ok {
				used[f.Name] = true
			}
		}, func(any) {})
	}
	note(q)
	for _, def := range slices.Backward(prelude()) {
		if used[def.Name] {
			q.FuncDefs = slices.Insert(q.FuncDefs, 0, def)
			note(def)
		}
	}
}

// compile ends the command if the program is wrong.
func (j *jq) compile(program string, variables []string) *gojq.Code {
	q, err := gojq.Parse(program)
	if wrong, ok := errors.AsType[*gojq.ParseError](err); ok {
		j.refuse("syntax error, "+err.Error(), program, max(wrong.Offset-len(wrong.Token), 0))
	} else if len(q.Imports) > 0 {
		j.refuse("modules are not supported", program, 0)
	} else if !rewrite(q) {
		j.refuse("the program is nested too deeply", "", 0)
	}
	if q.Term == nil && q.Op == 0 {
		q.Term = dot().Term
	}
	link(q)
	code, err := gojq.Compile(q, append(j.functions(), gojq.WithVariables(variables))...)
	if err != nil {
		problem, at := err.Error(), 0
		if _, name, ok := strings.Cut(problem, " not defined: "); ok {
			bare, _, _ := strings.Cut(name, "/")
			problem, at = name+" is not defined", max(strings.Index(program, bare), 0)
		}
		j.refuse(problem, program, at)
	}
	return code
}

func (j *jq) refuse(problem, program string, at int) {
	before := program[:min(at, len(program))]
	line, _, _ := strings.Cut(program[strings.LastIndexByte(before, '\n')+1:], "\n")
	j.Stderr(fmt.Sprintf("jq: error: %s at <top-level>, line %d:\n%s\njq: 1 compile error\n", problem, strings.Count(before, "\n")+1, line))
	j.Exit(statusCompile)
}

// maxFrames is how many calls may be under way.
const maxFrames = 1 << 20

// watchdog is the context of a run. Gojq asks it at every step, on the command's goroutine, so it can end the command.
type watchdog struct {
	context.Context
	p       *proc.Proc
	machine gojq.Iter
	steps   int
}

func (w *watchdog) Done() <-chan struct{} {
	if w.steps++; w.steps%256 == 0 {
		if w.p.Check(); w.steps%(1<<16) == 0 && w.frames() > maxFrames {
			w.p.Warnf("error: recursion is deeper than %d calls", maxFrames)
			w.p.Exit(statusError)
		}
	}
	return nil
}

// frames looks into gojq's stack, which has no limit and is not public. It returns 0 if that is not where it was.
func (w *watchdog) frames() int {
	v := reflect.ValueOf(w.machine)
	for _, name := range []string{"scopes", "data"} {
		if v = reflect.Indirect(v); v.Kind() == reflect.Struct {
			v = v.FieldByName(name)
		}
	}
	if v.Kind() != reflect.Slice {
		return 0
	}
	return v.Len()
}
