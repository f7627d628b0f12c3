//go:build sqlite

// Sqlite sweeps a file that is kept as rows of 4 KiB in the system's SQLite, and prints JSON rows.
// It is a peer in "make bench", and a program of its own because it needs cgo, which cairn is measured without.
//
//	sqlite FILE DATABASE DURATION
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/cairn/cairn/host/internal/sweep"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sqlite:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: sqlite FILE DATABASE DURATION")
	}
	duration, err := time.ParseDuration(args[2])
	if err != nil {
		return err
	}
	f, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	s := sweep.Sweep{Original: io.NewSectionReader(f, 0, size), Duration: duration, Disk: sweep.CanEvict(filepath.Dir(args[1]))}
	if err := create(args[1], s.Original); err != nil {
		return err
	}
	s.Subjects = []sweep.Subject{{Name: "sqlite", Path: args[1], Open: func(readers int) ([]io.ReaderAt, func() error, error) {
		return sweep.Each(readers, func() (*table, error) { return open(args[1], cacheSize/readers) })
	}}}
	out := json.NewEncoder(os.Stdout)
	return s.Run(context.Background(), func(rows []sweep.Row) error { return out.Encode(rows[0]) })
}
