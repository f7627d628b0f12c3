// Package early is initialised before cairn is, so in a worker too.
package early

import "os"

func init() {
	if os.Getenv("NEEDED") == "" {
		_, _ = os.Stderr.WriteString("NEEDED is not set\n")
		os.Exit(3)
	}
}
