// Package system has the commands that run others, or tell of the time and the system.
package system

import (
	"errors"
	"strings"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Commands are by name.
var Commands = map[string]proc.Command{
	"date": date, "env": env, "expr": expr, "hostname": hostname, "id": id, "nohup": nohup, "nproc": nproc,
	"printenv": printenv, "sleep": sleep, "timeout": timeout, "uname": uname, "which": which, "whoami": whoami, "xargs": xargs,
}

// statusOwnTrouble tells the failure of a command that runs another from that of the other.
const statusOwnTrouble = 125

// mustFind ends the command unless there is something to run for child. The message starts with what.
func mustFind(p *proc.Proc, child proc.Spec, what string) {
	if p.System.Find(child, child.Name) != "" {
		return
	}
	var err error = syscall.ENOENT
	if strings.Contains(child.Name, "/") {
		if _, err = p.Stat(child.Abs(child.Name)); err == nil {
			err = syscall.EACCES
		}
	}
	if p.Warnf("%s: %v", what, err); errors.Is(err, syscall.ENOENT) {
		p.Exit(proc.StatusNotFound)
	}
	p.Exit(proc.StatusCannotRun)
}

// nohup only runs its command, since nothing here is ever hung up on.
func nohup(p *proc.Proc) {
	p.Trouble = statusOwnTrouble
	_, argv := p.Parse("+")
	meta.NeedOperands(p, argv)
	child := p.Child(argv...)
	mustFind(p, child, "failed to run command "+proc.Quote(child.Name))
	p.Status = p.Exec(child)
}

func which(p *proc.Proc) {
	p.Trouble = 2
	opts, names := p.Parse("+a")
	if len(names) == 0 {
		p.Status = 1
	}
	for _, name := range names {
		first := p.System.Find(p.Spec, name)
		if first == "" {
			p.Status = 1
			continue
		}
		if p.Stdout.Print(first, "\n"); !opts.Has("a") {
			continue
		}
		seen := map[string]bool{"": true, first: true}
		for dir := range strings.SplitSeq(p.Getenv("PATH"), ":") {
			only := p.Spec
			only.Env = []string{"PATH=" + dir}
			if found := p.System.Find(only, name); !seen[found] {
				seen[found] = true
				p.Stdout.Print(found, "\n")
			}
		}
	}
}
