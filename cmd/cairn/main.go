// Command cairn gives each task a private workspace, runs WASI tools in it, and takes it back in time.
// See docs/cli.md, or run "cairn help".
package main

import (
	"os"

	"github.com/cairn/cairn/host/cli"
)

func main() { os.Exit(cli.Main()) }
