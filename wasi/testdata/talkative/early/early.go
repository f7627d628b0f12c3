// Package early is initialised before cairn is, so in a worker too.
package early

import "os"

func init() {
	_, _ = os.Stdout.WriteString("early init\n")
	_, _ = os.Stderr.WriteString("early init\n")
}
