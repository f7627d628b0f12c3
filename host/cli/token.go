package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host"
)

func tokenVerb(inv *invocation) *cobra.Command {
	cmd := verbGroup("token add|list|revoke", "Make, list and revoke the tokens of cairn serve")
	revoke := inv.verb("revoke ID", "End a token, and within a second the requests that it has in progress", func(args []string) error {
		h, err := inv.host(false)
		if err != nil {
			return err
		}
		return hintNames(h.RevokeToken(args[0]), "token list")
	})
	cmd.AddCommand(tokenAddVerb(inv), tokenListVerb(inv), revoke)
	return cmd
}

func tokenAddVerb(inv *invocation) *cobra.Command {
	var t host.Token
	var rights []string
	var admin bool
	var ttl int64
	cmd := inv.reports("add [WS]...", "Make a token for workspaces, in whose names * stands for anything, and print it", func(args []string) error {
		h, err := inv.host(true)
		if err != nil {
			return err
		}
		if t.Workspaces = args; admin {
			rights = []string{string(host.RightAdmin)}
		}
		if t.Rights = convert[host.Right](rights); ttl > 0 {
			t.Expires = time.Now().Add(time.Duration(ttl))
		}
		secret, err := h.AddToken(&t)
		switch {
		case err != nil:
			return err
		case inv.json:
			return inv.printJSON(struct {
				host.Token
				Secret string `json:"token"`
			}{inv.localToken(t), secret})
		case inv.stdoutIsTerminal:
			inv.say("this is the token %s, and it is never shown again", t.ID)
		}
		return inv.printf("%s\n", secret)
	})
	flags := cmd.Flags()
	flags.StringSliceVar(&rights, "rights", []string{"read", "write"}, "give it the rights in `LIST`, from read, write, run, manage and metrics")
	flags.BoolVar(&admin, "admin", false, "give it all rights in every workspace, and over host paths, policies and tokens")
	flags.StringSliceVar(&t.Templates, "template", nil, "let it fork `WS` and not touch it, given the right to manage; may be repeated")
	flags.StringVar(&t.Name, "name", "", "call it `NAME` in the list")
	flags.Var(amount{&ttl, durations}, "ttl", "end it after this long")
	flags.Var(amount{&t.Rate, counts}, "rate", "the most requests a second (default 500)")
	flags.Var(amount{&t.Concurrency, counts}, "concurrency", "the most requests at a time (default 32)")
	flags.Var(amount{&t.MaxUpload, sizes}, "max-upload", "the largest upload (default 1GiB)")
	cmd.MarkFlagsMutuallyExclusive("admin", "rights")
	cmd.Example = "  cairn token add task-1 --ttl 8h\n  cairn token add 'thread-*' --template base --rights read,write,manage"
	return cmd
}

func (inv *invocation) localToken(t host.Token) host.Token {
	t.Created, t.Expires = inv.local(t.Created), inv.local(t.Expires)
	return t
}

func tokenListVerb(inv *invocation) *cobra.Command {
	return inv.reports("list", "List the tokens", func([]string) error {
		h, err := inv.host(false)
		if err != nil {
			return err
		}
		tokens, err := h.Tokens()
		var rows [][]string
		for i := 0; i < len(tokens) && err == nil; i++ {
			t := tokens[i]
			if inv.json {
				err = inv.printJSON(inv.localToken(t))
				continue
			}
			expires, reach := "never", strings.Join(t.Workspaces, ",")
			if !t.Expires.IsZero() {
				expires = showTime(inv.local(t.Expires))
			}
			if !t.Expires.IsZero() && time.Now().After(t.Expires) {
				expires = "expired"
			}
			if len(t.Templates) > 0 {
				reach += fmt.Sprintf(" (forks %s)", strings.Join(t.Templates, ","))
			}
			rows = append(rows, []string{t.ID, strings.Join(convert[string](t.Rights), ","), reach, expires, inv.quote(t.Name)})
		}
		if err != nil {
			return err
		}
		return inv.table([]string{"ID", "RIGHTS", "WORKSPACES", "EXPIRES", "NAME"}, rows)
	})
}
