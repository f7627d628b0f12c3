package meta

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Usagef ends a command that was given the wrong operands.
func Usagef(p *proc.Proc, format string, args ...any) {
	p.Fatalf("%s\nTry '%s --help' for more information.", proc.Sprintf(format, args...), p.Name)
}

// WantOperands ends the command unless it has from least to most.
func WantOperands(p *proc.Proc, operands []string, least, most int) {
	switch n := len(operands); {
	case n > most:
		Usagef(p, "extra operand %s", Curly(operands[most]))
	case n < least && n == 0:
		Usagef(p, "missing operand")
	case n < least:
		Usagef(p, "missing operand after %s", Curly(operands[n-1]))
	}
}

// NeedOperands ends the command if it has none.
func NeedOperands(p *proc.Proc, operands []string) { WantOperands(p, operands, 1, len(operands)) }

// OrStdin returns the names of files, or "-" if there are none.
func OrStdin(names []string) []string {
	if len(names) == 0 {
		return []string{"-"}
	}
	return names
}

// LineEnd is the delimiter that -z chooses.
func LineEnd(opts proc.Options) byte {
	if opts.Has("z") {
		return 0
	}
	return '\n'
}

// Choice returns the last value of an option, which must be among words, or "" if it has none.
func Choice(p *proc.Proc, opts proc.Options, name, words string) string {
	value := opts.Value(name, "")
	if value != "" && !slices.Contains(strings.Fields(words), value) {
		p.Fatalf("unsupported argument %s for '--%s'\nIts arguments: %s", Curly(value), name, words)
	}
	return value
}

// Confirm prompts on standard error, and takes a line of standard input for the answer.
func Confirm(p *proc.Proc, prompt string) bool {
	p.Stderr(prompt)
	lines := p.Stdin.Lines('\n')
	defer lines.Unread()
	line, _, _ := lines.Next()
	return len(line) > 0 && (line[0] == 'y' || line[0] == 'Y')
}
