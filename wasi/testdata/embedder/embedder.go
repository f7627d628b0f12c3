// Package embedder is the main of the tests' embedding programs.
package embedder

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/cairn/cairn/wasi"
)

// Main runs the module on standard input, with the worker that its argument names, and prints how it ended.
func Main() {
	code, _ := io.ReadAll(os.Stdin)
	r := wasi.NewRunner(&wasi.Options{Worker: os.Args[1]})
	defer r.Close()
	fmt.Println(r.Run(context.Background(), nil, wasi.Job{Module: code, Stdout: os.Stdout}))
}
