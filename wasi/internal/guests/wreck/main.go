//go:build wasip1

// Wreck is the demo's tool: it deletes the tests under the directory that it is given, and empties the
// other Go files. It builds only for WASI, so that it cannot be run on a real directory by mistake.
package main

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: wreck DIR")
	}
	var deleted, emptied int
	err := filepath.WalkDir(os.Args[1], func(path string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(path, "_test.go"):
			deleted++
			return os.Remove(path)
		case strings.HasSuffix(path, ".go"):
			emptied++
			return os.Truncate(path, 0)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("wreck: %d deleted, %d emptied\n", deleted, emptied)
}
