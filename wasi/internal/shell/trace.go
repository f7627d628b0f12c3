package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// trace shows a command under set -x.
func (s *shell) trace(words ...string) {
	if !s.has(xTrace) {
		return
	}
	s.options &^= xTrace // PS4 may run commands
	defer func() { s.options |= xTrace }()
	prefix := s.expandText(s.text("PS4"))
	if prefix != "" {
		prefix = strings.Repeat(prefix[:1], s.substDepth) + prefix
	}
	s.say(prefix + strings.Join(words, " ") + "\n")
}

func (s *shell) traceNode(node syntax.Node) {
	if s.has(xTrace) {
		s.trace(show(node))
	}
}

func (s *shell) traceFields(fields []string) {
	if s.has(xTrace) {
		s.trace(mapped(fields, quoteIfNeeded)...)
	}
}
