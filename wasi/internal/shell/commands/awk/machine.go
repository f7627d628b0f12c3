package awk

import (
	"math/rand/v2"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// maxString bounds a string that a program builds.
const maxString = 1 << 30

// flow is how a statement ends. Those after flowReturn leave a function by a panic.
type flow uint8

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowReturn
	flowNext
	flowNextFile
	flowExit
)

type statement func() flow

// machine is one run of a program.
type machine struct {
	*source
	specials
	record
	mainInput
	redirections

	begin, rules, end, beginFile, endFile statement
	readsInput                            bool

	globals   map[string]*cell
	functions map[string]*function
	regexps   map[regexpKey]*regexp

	pos    int    // of the statement that is running
	frame  []cell // the parameters of the function that is running
	frames []cell // room for those of the next
	depth  int    // levels of the tree that are on the stack
	result value  // of the function that is returning
	ticks  uint8

	stack    []value // operands, kept while the next may call a function
	buf      []byte  // scratch, not kept across any code of the program
	pieces   []value // likewise
	tails    [4]strings.Builder
	nextTail int
	letters  letterIndex

	seed   float64
	random rand.PCG
}

func newMachine(src *source) *machine {
	m := &machine{source: src, globals: map[string]*cell{}, regexps: map[regexpKey]*regexp{}, pos: nowhere}
	m.redirections = redirections{outputs: map[channel]*output{}, readers: map[channel]*reader{}}
	m.setSeed(1)
	m.initSpecials()
	return m
}

func (m *machine) run() {
	defer m.release()
	for f := m.guard(m.begin, "BEGIN"); f != flowExit && m.readsInput; {
		f = m.guard(m.eachRecord, "")
	}
	m.finishEdit()
	m.guard(m.end, "END")
	m.closeAll()
}

// eachRecord runs the rules until the input ends, which it treats as exit.
func (m *machine) eachRecord() flow {
	for {
		text, ok := m.nextRecord()
		if !ok {
			return flowExit
		}
		m.setRecord(input(text))
		if f := m.rules(); f > flowNext {
			return f
		}
	}
}

// guard runs a block, or the rules, and catches what leaves a function by a panic.
func (m *machine) guard(run statement, block string) (f flow) {
	frame, frames, depth, stack := m.frame, m.frames, m.depth, len(m.stack)
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if f, ok = r.(flow); !ok {
				panic(r)
			}
		}
		m.frame, m.frames, m.depth, m.stack = frame, frames, depth, m.stack[:stack]
		switch {
		case f == flowNext && block != "":
			m.fatalf("`next' cannot be called from a `%s' rule", block)
		case f == flowNextFile && block != "" && block != "BEGINFILE":
			m.fatalf("`nextfile' cannot be called from a `%s' rule", block)
		case f == flowNextFile:
			m.skipFile = true
		}
	}()
	return run()
}

// tick is called by whatever may repeat without I/O.
func (m *machine) tick() {
	if m.ticks++; m.ticks%16 == 0 {
		m.p.Check()
	}
}

func (m *machine) context() string {
	if m.fnr.number() > 0 {
		return m.where(m.pos) + "(FILENAME=" + m.filename.s + " FNR=" + m.text(m.fnr.value) + ") "
	}
	return m.where(m.pos)
}

func (m *machine) warnf(format string, args ...any) {
	m.p.Warnf("%swarning: %s", m.context(), proc.Sprintf(format, args...))
}

func (m *machine) fatalf(format string, args ...any) {
	m.p.Fatalf("%sfatal: %s", m.context(), proc.Sprintf(format, args...))
}

// checkLength is called as a string is built. A long one takes long enough to be worth a look at whether to go on.
func (m *machine) checkLength(length int) {
	if length > blockSize {
		m.checkLong(length)
	}
}

func (m *machine) checkLong(length int) {
	if m.p.Check(); length > maxString {
		m.fatalf("string is longer than %d bytes", maxString)
	}
}

// push evaluates operands onto the stack, for pop to take.
func (m *machine) push(operands []func() value) (base int) {
	base = len(m.stack)
	for _, operand := range operands {
		v := operand()
		m.stack = append(m.stack, v)
	}
	return base
}

// pop returns values that are good until the next push.
func (m *machine) pop(base int) []value {
	values := m.stack[base:]
	m.stack = m.stack[:base]
	return values
}
