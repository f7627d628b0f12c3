package system

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// forever is a century: longer than any job, and far from overflow.
const forever = 100 * 365 * 24 * time.Hour

// interval reads a number of seconds, minutes, hours or days.
func interval(p *proc.Proc, text string) time.Duration {
	number, unit := text, time.Second
	if n := len(text) - 1; n > 0 {
		if i := strings.IndexByte("smhd", text[n]); i >= 0 {
			number, unit = text[:n], []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}[i]
		}
	}
	n, err := strconv.ParseFloat(number, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || !(n >= 0) {
		meta.Usagef(p, "invalid time interval %s", meta.Curly(text))
	}
	return time.Duration(min(n*float64(unit), float64(forever)))
}

func sleep(p *proc.Proc) {
	_, operands := p.Parse("")
	meta.NeedOperands(p, operands)
	var sum time.Duration
	for _, text := range operands {
		sum = min(sum+interval(p, text), forever)
	}
	p.Sleep(sum)
}

// timeout ends its command outright, as a signal that is not caught would. So -k has nothing left to do.
func timeout(p *proc.Proc) {
	const statusTimedOut, kill = 124, 9
	p.Trouble = statusOwnTrouble
	opts, argv := p.Parse("+s,signal= k,kill-after= preserve-status foreground v,verbose")
	number, name := signal(p, opts.Value("s", "TERM"))
	interval(p, opts.Value("k", "0"))
	if len(argv) < 2 {
		p.Stderr("Try 'timeout --help' for more information.\n")
		p.Exit(p.Trouble)
	}
	limit, child := interval(p, argv[0]), p.Child(argv[1:]...)
	mustFind(p, child, "failed to run command "+meta.Curly(child.Name))
	if limit == 0 {
		limit = forever
	}
	ctx, cancel := context.WithTimeout(p.Ctx, limit)
	defer cancel()
	child.Ctx = ctx
	p.Status = p.Exec(child)
	if p.Check(); ctx.Err() == nil {
		return
	}
	if opts.Has("v") {
		p.Warnf("sending signal %s to command %s", name, meta.Curly(child.Name))
	}
	if p.Status = statusTimedOut; opts.Has("preserve-status") || number == kill {
		p.Status = 128 + number
	}
}

// signal reads the name or number of one that ends a process.
func signal(p *proc.Proc, text string) (number int, name string) {
	names := strings.Fields("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM")
	number, err := strconv.Atoi(text)
	if err != nil {
		number = 1 + slices.Index(names, strings.TrimPrefix(strings.ToUpper(text), "SIG"))
	}
	if number < 1 || number > len(names) {
		meta.Usagef(p, "%s: invalid signal", meta.Curly(text))
	}
	return number, names[number-1]
}
