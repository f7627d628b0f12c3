package policy

import (
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/vfs"
)

const (
	read = iota
	write

	anyDepth = "**"
	noRule   = math.MaxInt
)

// ErrDenied is every refusal's cause. It is EACCES.
var ErrDenied error = denied("the workspace's policy")

type denied string

func (d denied) Error() string { return string(d) }
func (denied) Unwrap() error   { return syscall.EACCES }

func refusal(why string) error { return fmt.Errorf("%w %s", ErrDenied, why) }

// They name nothing, since the name may be hidden.
var (
	errRead    = refusal("does not allow reading it")
	errWrite   = refusal("does not allow changing it")
	errBelow   = refusal("protects something in it, or where that would go")
	errLinked  = refusal("protects it under another of its names")
	errSymlink = refusal("protects paths below there, so it cannot be a symlink")
)

// A rule is for one glob. It covers what that matches, and all that is below.
type rule struct {
	allow    bool
	covers   [2]bool
	segments []string
}

// A position is how far the rules have got along a path.
type position struct {
	policy  *Policy
	matched [2]int   // the first rule that covers it, for reading and for writing
	cursors []cursor // the rules that may yet match below
	top     bool
}

type cursor struct{ rule, segment int }

func (p *Policy) free() position { return position{policy: p, matched: [2]int{noRule, noRule}} }

func (p *Policy) start() position {
	at := p.free()
	for i := range p.rules {
		at.advance(cursor{i, 0})
	}
	at.top = true
	return at
}

func (at *position) advance(c cursor) {
	r := &at.policy.rules[c.rule]
	if c.segment == len(r.segments) {
		for op, covered := range r.covers {
			if covered {
				at.matched[op] = min(at.matched[op], c.rule)
			}
		}
		return
	}
	// Cursors come in the order of their rules, so only the last few can be the same.
	for _, other := range slices.Backward(at.cursors) {
		if other == c {
			return
		} else if other.rule != c.rule {
			break
		}
	}
	if at.cursors = append(at.cursors, c); r.segments[c.segment] == anyDepth {
		at.advance(cursor{c.rule, c.segment + 1})
	}
}

// step returns the position of a name in a directory. Scratch space is outside the rules.
func (at position) step(name string) position {
	switch {
	case name == "." || name == "":
		return at
	case at.top && name == vfs.ScratchDir[1:]:
		return at.policy.free()
	}
	name = norm.NFC.String(name)
	next := position{policy: at.policy, matched: at.matched, cursors: make([]cursor, 0, len(at.cursors))}
	for _, c := range at.cursors {
		if glob := at.policy.rules[c.rule].segments[c.segment]; glob == anyDepth {
			next.advance(c)
		} else if doublestar.MatchUnvalidated(glob, name) {
			next.advance(cursor{c.rule, c.segment + 1})
		}
	}
	return next
}

func (p *Policy) at(path string) position {
	at := p.root
	for name := range strings.SplitSeq(path, "/") {
		at = at.step(name)
	}
	return at
}

func (at position) allows(op int) bool {
	return at.matched[op] == noRule || at.policy.rules[at.matched[op]].allow
}

// below reports whether a rule of that kind may decide for a path further down.
func (at position) below(op int, allow bool) bool {
	return slices.ContainsFunc(at.cursors, func(c cursor) bool {
		r := &at.policy.rules[c.rule]
		return r.allow == allow && r.covers[op] && c.rule < at.matched[op]
	})
}

// leadsTo reports whether a directory is allowed, or may be on the way to what is.
func (at position) leadsTo(op int) bool { return at.allows(op) || at.below(op, true) }

// isClear reports whether everything is allowed, here and below.
func (at position) isClear() bool {
	return at.allows(read) && at.allows(write) && !at.below(read, false) && !at.below(write, false)
}

func (at position) mayRead() error {
	if !at.allows(read) && !at.top {
		return errRead
	}
	return nil
}

// mayChange refuses what may not be read too, or that could be lost unseen.
func (at position) mayChange() error {
	if !at.allows(read) || !at.allows(write) {
		return errWrite
	}
	return nil
}

// mayHold reports whether something of that mode may be put here. A symlink in place of a directory that a
// rule names would give protected paths new contents.
func (at position) mayHold(mode fs.FileMode) error {
	if mode.IsDir() && at.leadsTo(read) && at.leadsTo(write) {
		return nil
	}
	if err := at.mayChange(); err != nil || mode&fs.ModeSymlink == 0 {
		return err
	}
	for _, c := range at.cursors {
		r := &at.policy.rules[c.rule]
		named := slices.ContainsFunc(r.segments[:c.segment], func(s string) bool { return s != anyDepth })
		if !r.allow && named && (r.covers[read] && c.rule < at.matched[read] || r.covers[write] && c.rule < at.matched[write]) {
			return errSymlink
		}
	}
	return nil
}

// Restricts reports whether p denies or masks anything.
func (p *Policy) Restricts() bool { return p != nil && (p.denies || p.Redacts()) }

// Redacts reports whether p masks anything.
func (p *Policy) Redacts() bool { return p != nil && len(p.patterns) > 0 }

// Hides reports whether a clean path may not be read.
func (p *Policy) Hides(path string) bool { return p != nil && p.denies && p.at(path).mayRead() != nil }

// MayPut returns why a clean path may not be given something of that mode, or nil.
func (p *Policy) MayPut(path string, mode fs.FileMode) error { return p.at(path).mayHold(mode) }

// MayChange returns why what is at a clean path may not be changed or removed, or nil.
func (p *Policy) MayChange(path string) error { return p.at(path).mayChange() }
