package host_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs/search"
	"github.com/cairn/cairn/wasi"
)

// A tool damages a copy of a project, and a snapshot brings it back.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(dir)

	h := must(host.Open(dir, nil))
	defer h.Close()
	ws := must(h.Create(ctx, "task-1", "testdata/project", nil))
	must(ws.Snapshot("before", "as imported"))

	check(ws.Run(ctx, wasi.Job{Module: buildTool("wreck"), Args: []string{"/"}, Stdout: os.Stdout}))
	fmt.Printf("%q\n", must(ws.ReadFile("main.go")))

	check(ws.Restore("before"))
	for line, err := range search.Grep(ctx, ws.Files, search.GrepQuery{Pattern: `^func \w+`}) {
		check(err)
		fmt.Println(line.Path, line.Number, line.Text)
	}
	// Output:
	// wreck: 0 deleted, 1 emptied
	// ""
	// /main.go 3 func main() {}
}

// buildTool compiles a guest. A program would embed its tools, or read them from files.
func buildTool(name string) []byte {
	dir := must(os.MkdirTemp("", "tool"))
	defer os.RemoveAll(dir)
	cmd := exec.Command("go", "build", "-o", dir+"/tool.wasm", "../wasi/internal/guests/"+name)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	check(cmd.Run())
	return must(os.ReadFile(dir + "/tool.wasm"))
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
