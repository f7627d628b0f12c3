// Package files has the commands that make, change, remove and name files and directories.
package files

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Commands are by name.
var Commands = map[string]proc.Command{
	"basename": basename, "chmod": chmod, "cp": cp, "dirname": dirname, "ln": ln, "mkdir": mkdir, "mktemp": mktemp,
	"mv": mv, "readlink": readlink, "realpath": realpath, "rm": rm, "rmdir": rmdir, "touch": touch,
	"truncate": truncate, "unlink": unlink,
}

func confirm(p *proc.Proc, format string, args ...any) bool {
	return meta.Confirm(p, p.Name+": "+fmt.Sprintf(format, args...)+"? ")
}

// isMissing reports whether err says that there is nothing at a path.
func isMissing(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)
}
