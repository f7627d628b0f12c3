// Demanding is an embedder that cannot start without its environment.
package main

import (
	_ "github.com/cairn/cairn/wasi/testdata/demanding/early"
	"github.com/cairn/cairn/wasi/testdata/embedder"
)

func main() { embedder.Main() }
