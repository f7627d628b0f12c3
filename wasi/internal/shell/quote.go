package shell

import (
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/format"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func doubleQuoted(text string) string {
	if !proc.Printable(text) {
		return format.QuoteANSI(text)
	}
	return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "$", `\$`, "`", "\\`").Replace(text) + `"`
}

func quote(text string) string {
	if !proc.Printable(text) {
		return format.QuoteANSI(text)
	}
	return singleQuoted(text)
}

func quoteIfNeeded(text string) string {
	switch {
	case text == "" || strings.ContainsAny(text, " \t\n'\"\\|&;()<>!{}*[?]^$`") || text[0] == '~' || text[0] == '#':
		return singleQuoted(text)
	case !proc.Printable(text):
		return format.QuoteANSI(text)
	}
	return text
}
