package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/agent"
)

func toolFlags(cmd *cobra.Command, tools *[]string, readOnly *bool) {
	cmd.Flags().StringSliceVar(tools, "tools", nil, "offer only the tools in `LIST`; \"default,apply\" adds apply to the usual ones")
	cmd.Flags().BoolVar(readOnly, "read-only", false, "offer only what changes nothing")
}

// checkTools keeps an unset shell variable from passing for all of them.
func checkTools(cmd *cobra.Command, tools []string) error {
	if cmd.Flags().Changed("tools") && len(tools) == 0 {
		return errors.New("--tools is empty")
	}
	for i := range tools {
		tools[i] = strings.TrimSpace(tools[i])
	}
	_, err := agent.New(nil, "", &agent.Options{Tools: tools})
	return err
}

type callRow struct {
	Text    string       `json:"text"`
	Data    any          `json:"data,omitempty"`
	Image   *agent.Image `json:"image,omitempty"`
	IsError bool         `json:"is_error"`
}

func callVerb(inv *invocation) *cobra.Command {
	opts := agent.Options{Door: "cli"}
	var native nativeFlags
	var cmd *cobra.Command
	cmd = inv.reports("call WS TOOL [JSON]", "Call one agent tool, and print what a model would get", func(args []string) (err error) {
		if err := checkTools(cmd, opts.Tools); err != nil {
			return err
		}
		if _, err := inv.workspace(args[0]); err != nil {
			return err
		}
		arguments := []byte(optional(args, 2))
		if string(arguments) == "-" {
			if arguments, err = io.ReadAll(io.LimitReader(inv.stdin, agent.MaxArguments+1)); err != nil {
				return err
			}
		}
		if opts.Embedder, err = inv.embedder(); err != nil {
			return err
		}
		if opts.Shell, err = native.shell(inv); err != nil {
			return err
		}
		opts.Actor = inv.actorName()
		a, err := agent.New(inv.opened, args[0], &opts)
		if err != nil {
			return err
		}
		result := a.Call(inv.ctx, args[1], json.RawMessage(arguments))
		if result.Err != nil && inv.ctx.Err() != nil {
			return context.Cause(inv.ctx)
		}
		if inv.json {
			err = inv.printJSON(callRow{result.Text, result.Data, result.Image, result.Err != nil})
		} else {
			err = inv.printText(result.Text)
		}
		if result.Err != nil {
			return exit{status: statusError}
		}
		return err
	})
	toolFlags(cmd, &opts.Tools, &opts.ReadOnly)
	native.addFlags(cmd)
	cmd.Long = cmd.Short + `. JSON is its arguments, or "-" to read them from standard input.`
	cmd.Example = `  cairn call task-1 read_file '{"file_path": "/README.md", "limit": 20}'`
	return cmd
}
