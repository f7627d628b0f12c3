package system

import (
	"strconv"
	"strings"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Every answer here is fixed, so that a script learns nothing of the host.

const processors = 4

// parseAlone is Parse for a command without operands.
func parseAlone(p *proc.Proc, spec string) proc.Options {
	opts, operands := p.Parse(spec)
	meta.WantOperands(p, operands, 0, 0)
	return opts
}

func whoami(p *proc.Proc) {
	parseAlone(p, "")
	p.Stdout.Print(proc.User, "\n")
}

func hostname(p *proc.Proc) {
	parseAlone(p, "s,short f,fqdn,long")
	p.Stdout.Print(proc.HostName, "\n")
}

func nproc(p *proc.Proc) {
	opts := parseAlone(p, "all ignore=")
	p.Stdout.Printf("%d\n", max(1, processors-p.Int(opts, "ignore", 0)))
}

func id(p *proc.Proc) {
	opts, users := p.Parse("u,user g,group G,groups n,name r,real")
	number, one := strconv.Itoa(proc.UserID), opts.Last("u", "g", "G")
	for _, other := range []string{"u", "g", "G"} {
		if other != one && opts.Has(other) {
			p.Fatalf(`cannot print "only" of more than one choice`)
		}
	}
	if one == "" && opts.Has("n", "r") {
		p.Fatalf("cannot print only names or real IDs in default format")
	}
	if len(users) == 0 {
		users = []string{proc.User}
	}
	for _, user := range users {
		switch {
		case user != proc.User && user != number:
			p.Errorf("%s: no such user", meta.Curly(user))
		case one == "":
			p.Stdout.Printf("uid=%[1]s gid=%[1]s groups=%[1]s\n", number+"("+proc.User+")")
		case opts.Has("n"):
			p.Stdout.Print(proc.User, "\n")
		default:
			p.Stdout.Print(number, "\n")
		}
	}
}

// uname says Linux since scripts ask it which flags the tools take, and wasm32 since that is what can be run.
func uname(p *proc.Proc) {
	opts := parseAlone(p, "a,all s,kernel-name n,nodename r,kernel-release v,kernel-version m,machine p,processor i,hardware-platform o,operating-system")
	if len(opts) == 0 {
		opts = proc.Options{{Name: "s"}}
	}
	var said []string
	for _, fact := range []proc.Option{
		{Name: "s", Value: "Linux"}, {Name: "n", Value: proc.HostName}, {Name: "r", Value: "6.0.0-cairn"}, {Name: "v", Value: "#1"},
		{Name: "m", Value: "wasm32"}, {Name: "p", Value: "unknown"}, {Name: "i", Value: "unknown"}, {Name: "o", Value: "GNU/Linux"},
	} {
		if all := opts.Has("a"); all && fact.Value != "unknown" || !all && opts.Has(fact.Name) {
			said = append(said, fact.Value)
		}
	}
	p.Stdout.Print(strings.Join(said, " "), "\n")
}
