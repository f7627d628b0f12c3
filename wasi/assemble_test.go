package wasi_test

import (
	"encoding/binary"
	"strings"
)

// This file is just enough of an assembler for modules that no compiler would make.

const (
	unreachable   = "\x00"
	nop           = "\x01"
	tailCall      = "\x12"
	emptyTryTable = "\x1f\x40\x00\x0b"
	drop          = "\x1a"
	nullFunc      = "\xd0\x70"
	tableGrow     = "\xfc\x0f\x00"
	memoryGrow    = "\x40\x00"
	load32        = "\x28\x02\x00"
	store32       = "\x36\x02\x00"
	add32         = "\x6a"
	equal32       = "\x46"
)

func unsigned(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func signed(n int64) (s string) {
	for ; n < -64 || n >= 64; n >>= 7 {
		s += string([]byte{byte(n) | 0x80})
	}
	return s + string([]byte{byte(n) & 0x7f})
}

func i32(ns ...int32) (s string) {
	for _, n := range ns {
		s += "\x41" + signed(int64(n))
	}
	return s
}

func i64(ns ...int64) (s string) {
	for _, n := range ns {
		s += "\x42" + signed(n)
	}
	return s
}

func call(function int) string      { return "\x10" + unsigned(function) }
func forever(body ...string) string { return "\x03\x40" + strings.Join(body, "") + "\x0c\x00\x0b" }
func when(cond, then string) string { return cond + "\x04\x40" + then + "\x0b" }

func sized(s string) string         { return unsigned(len(s)) + s }
func vector(items ...string) string { return unsigned(len(items)) + strings.Join(items, "") }
func section(id byte, items ...string) string {
	return string([]byte{id}) + sized(vector(items...))
}

const header = "\x00asm\x01\x00\x00\x00"

// imports are the first functions of every program. Each parameter is "i" or "I", for 32 or 64 bits.
var imports = []struct{ name, params string }{
	{"proc_exit", "i"}, {"fd_write", "iiii"}, {"fd_read", "iiii"}, {"fd_renumber", "ii"}, {"fd_close", "i"},
	{"path_open", "iiiiiIIii"}, {"path_unlink_file", "iii"}, {"poll_oneoff", "iiii"},
}

const (
	procExit = iota
	fdWrite
	fdRead
	fdRenumber
	fdClose
	pathOpen
	pathUnlinkFile
	pollOneoff
	firstFunction
)

// A program has a table, two pages of memory that start with data, and functions without parameters.
type program struct {
	functions []string // the first is the entry
	data      string
	export    string // the entry's name; the default is _start
	start     bool   // the entry is also the start section's
	foreign   string // a module to import proc_exit from instead
}

func module(functions ...string) []byte { return program{functions: functions}.assemble() }

func (p program) assemble() []byte {
	types, imported := []string{"\x60\x00\x00"}, []string{}
	for i, f := range imports {
		from, results := "wasi_snapshot_preview1", "\x7f"
		if i == procExit {
			if results = ""; p.foreign != "" {
				from = p.foreign
			}
		}
		types = append(types, "\x60"+sized(strings.NewReplacer("i", "\x7f", "I", "\x7e").Replace(f.params))+sized(results))
		imported = append(imported, sized(from)+sized(f.name)+"\x00"+unsigned(i+1))
	}
	var declared, bodies []string
	for _, body := range p.functions {
		declared, bodies = append(declared, "\x00"), append(bodies, sized("\x00"+body+"\x0b"))
	}
	if p.export == "" {
		p.export = "_start"
	}
	start := ""
	if p.start {
		start = "\x08" + sized(unsigned(firstFunction))
	}
	return []byte(header + section(1, types...) + section(2, imported...) + section(3, declared...) +
		section(4, "\x70\x00\x00") + section(5, "\x00\x02") +
		section(7, sized(p.export)+"\x00"+unsigned(firstFunction), sized("memory")+"\x02\x00") + start +
		section(10, bodies...) + section(11, "\x00"+i32(0)+"\x0b"+sized(p.data)))
}
