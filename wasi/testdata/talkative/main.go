// Talkative is an embedder that prints as it is initialised.
package main

import (
	"fmt"

	"github.com/cairn/cairn/wasi/testdata/embedder"
	_ "github.com/cairn/cairn/wasi/testdata/talkative/early"
)

func init() { fmt.Println("main's init") }

func main() { embedder.Main() }
