package text

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

const digits = "0123456789"

// number returns the last value of an option, which must be least or more. What names it in the complaint.
func number(p *proc.Proc, opts proc.Options, name, what string, least, otherwise int) int {
	if !opts.Has(name) {
		return otherwise
	}
	value := opts.Value(name, "")
	n, err := strconv.Atoi(value)
	if err != nil {
		p.Fatalf("invalid %s: %s", what, meta.Curly(value))
	} else if n < least {
		p.Fatalf("invalid %s: %s: Numerical result out of range", what, meta.Curly(value))
	}
	return n
}

// parseSize reads a count such as 12, 4K, 2MiB or 1GB. One that is too large to hold is the largest that is not.
func parseSize(text string) (n int64, ok bool) {
	text = strings.TrimPrefix(strings.TrimLeft(text, " \t"), "+")
	unit := strings.TrimLeft(text, digits)
	if unit == text || unit != "" && !strings.ContainsAny(unit[:1], "bkmKMGTPEZY") {
		return 0, false
	}
	scale := int64(1)
	if unit == "b" {
		text, scale = text[:len(text)-1], 512
	}
	n, err := meta.ParseSize(text)
	if errors.Is(err, strconv.ErrRange) || n > math.MaxInt64/scale {
		return math.MaxInt64, true
	}
	return n * scale, err == nil
}

// choice returns the last value of an option, which must be one of choices. The first is what no value means.
func choice(p *proc.Proc, opts proc.Options, name string, choices ...string) string {
	value := cmp.Or(opts.Value(name, ""), choices[0])
	if !slices.Contains(choices, value) {
		meta.Usagef(p, "invalid argument %s for ‘--%s’\nValid arguments are:\n  - ‘%s’", meta.Curly(value), name, strings.Join(choices, "’\n  - ‘"))
	}
	return value
}
