package wire

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Loading says how to compile the module that a worker will run for the rest of its life.
type Loading struct {
	Size   int64
	Memory int64
	// CacheDir, if set, holds this module's native code alone, or with Fill, is empty and is to be given it.
	CacheDir []byte
	Fill     bool
	// Shell says that there is no module: the worker will run scripts.
	Shell bool
	// Lean says that memory is scarce, and is worth some time in compiling.
	Lean bool
}

// Job is one run. Its text is bytes, since JSON would alter what is not UTF-8.
type Job struct {
	Args, Env [][]byte
	HasFiles  bool
	HasInput  bool
	Terminal  bool
}

// Command is a module that a script runs: a tool, or else the file at Path.
type Command struct {
	Tool      string
	Path, Dir []byte
	Args, Env [][]byte
}

// Bytes returns texts as a Job or a Command has them.
func Bytes(texts []string) [][]byte {
	all := make([][]byte, len(texts))
	for i, text := range texts {
		all[i] = []byte(text)
	}
	return all
}

// Strings undoes Bytes.
func Strings(texts [][]byte) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = string(text)
	}
	return all
}

// Pack returns a message with v in it.
func Pack[T Loading | Job | Command](op Op, v T) *Message {
	data, _ := json.Marshal(v) // these types cannot fail
	return &Message{Op: op, Data: data}
}

// Unpack receives what Pack made.
func Unpack[T Loading | Job](c *Conn, op Op) (v T, err error) {
	m, err := c.Expect(op)
	if err == nil {
		err = json.Unmarshal(m.Data, &v)
	}
	return v, err
}

// Outcome is how loading or running ended.
type Outcome uint32

// Outcomes.
const (
	Exited      Outcome = iota // or, loaded
	Trapped                    // with a Cause
	OutOfMemory                //
	Refused                    // the module is not one that can run, with a Cause
	BadCache                   // the cache's entry is of no use
	Exceeded                   // a script met one of the shell's own limits, which is the Cause
	Failed                     // the worker could not do its part, with a Cause
)

const maxCause = 4 << 10

// Result is what Done holds.
type Result struct {
	Outcome Outcome
	Status  int32
	Cause   string
	// Heavy says that the worker has taken memory that it cannot give back, so a new one would do better.
	Heavy bool
}

// Message returns the Done for r.
func (r Result) Message() *Message {
	m := &Message{Op: Done, Flag: uint32(r.Outcome), Count: int64(r.Status), Path: clip(r.Cause)}
	if r.Heavy {
		m.Other = 1
	}
	return m
}

// ResultOf reads a Done.
func ResultOf(m *Message) (Result, error) {
	if m.Op != Done || Outcome(m.Flag) > Failed {
		return Result{}, fmt.Errorf("%w: it is not a result", ErrProtocol)
	}
	return Result{Outcome(m.Flag), int32(m.Count), clip(m.Path), m.Other != 0}, nil
}

// clip bounds text that a module had a hand in.
func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxCause)], "?") }
