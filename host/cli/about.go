package cli

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/spf13/cobra"
)

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// build tells this executable's code from any other's. A version alone does not, if it has changes of its own.
var build = sync.OnceValue(func() string {
	v := version()
	if v != "devel" && !strings.HasSuffix(v, "+dirty") {
		return v
	}
	executable, _ := os.Executable()
	if info, err := os.Stat(executable); err == nil {
		v += fmt.Sprint(" ", info.Size(), " ", info.ModTime().UnixNano())
	}
	return v
})

func versionVerb(inv *invocation) *cobra.Command {
	return inv.reports("version", "Print cairn's version", func([]string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		if inv.json {
			return inv.printJSON(map[string]string{"version": version(), "go": runtime.Version(), "platform": platform})
		}
		return inv.printf("cairn %s (%s, %s)\n", version(), runtime.Version(), platform)
	})
}
