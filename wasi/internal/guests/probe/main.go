//go:build wasip1

// Probe is the tests' guest. Its first argument says what to do.
package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var kept [][]byte

var commands = map[string]func(args []string) error{
	"report": func(args []string) error {
		dir, err := os.Getwd()
		fmt.Printf("%s %q %q %s\n", os.Args[0], args, os.Environ(), dir)
		return err
	},
	"entropy":  func([]string) error { return show(fmt.Sprint(time.Now().Unix(), " ", rand.Text()), nil) },
	"read":     func(args []string) error { return show(os.ReadFile(args[0])) },
	"write":    func(args []string) error { return os.WriteFile(args[0], []byte(args[1]), 0o600) },
	"mkdir":    func(args []string) error { return os.Mkdir(args[0], 0o700) },
	"symlink":  func(args []string) error { return os.Symlink(args[0], args[1]) },
	"rename":   func(args []string) error { return os.Rename(args[0], args[1]) },
	"link":     func(args []string) error { return os.Link(args[0], args[1]) },
	"remove":   func(args []string) error { return os.Remove(args[0]) },
	"truncate": func(args []string) error { return os.Truncate(args[0], 0) },
	"touch":    func(args []string) error { return os.Chtimes(args[0], time.Now(), time.Now()) },
	"save": func(args []string) error {
		data, err := io.ReadAll(os.Stdin)
		return errors.Join(err, os.WriteFile(args[0], data, 0o600))
	},
	"ls": func(args []string) error {
		entries, err := os.ReadDir(args[0])
		return show(fmt.Sprint(entries), err)
	},
	"shout": func([]string) error {
		lines := bufio.NewScanner(os.Stdin)
		for lines.Scan() {
			fmt.Println(strings.ToUpper(lines.Text()))
		}
		return lines.Err()
	},
	"exit": func(args []string) error {
		status, err := strconv.Atoi(args[0])
		if err == nil {
			os.Exit(status)
		}
		return err
	},
	"sleep": func(args []string) error {
		d, err := time.ParseDuration(args[0])
		time.Sleep(d)
		return err
	},
	"spin": func([]string) error {
		for {
			kept = nil
		}
	},
	"yes": func([]string) error {
		for {
			fmt.Println("y")
		}
	},
	"hog": func([]string) error {
		for {
			kept = append(kept, make([]byte, 1<<20))
		}
	},
	"drain":   drain,
	"raw":     raw,
	"futimes": futimes,
	"follow":  follow,
}

func show[T string | []byte](text T, err error) error {
	if err == nil {
		fmt.Printf("%s\n", text)
	}
	return err
}

// drain removes a directory's entries as it reads them.
func drain(args []string) error {
	dir, err := os.Open(args[0])
	for err == nil {
		var names []string
		if names, err = dir.Readdirnames(1); err == nil {
			err = os.Remove(args[0] + "/" + names[0])
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return os.Remove(args[0])
}

// follow reads a file's first byte, then all of standard input, and then the rest of the file.
func follow(args []string) error {
	f, err := os.Open(args[0])
	if err == nil {
		_, err = io.Copy(os.Stdout, io.MultiReader(io.LimitReader(f, 1), os.Stdin, f))
	}
	return err
}

// run runs one command. After "try", it prints the errno of a failure, and goes on.
func run(args []string) error {
	if args[0] != "try" {
		return commands[args[0]](args[1:])
	}
	err := run(args[1:])
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return show(errno.Error(), nil)
	}
	return err
}

// main runs commands that are parted by "then".
func main() {
	for args := os.Args[1:]; len(args) > 0; {
		n := slices.Index(append(args[:len(args):len(args)], "then"), "then")
		if err := run(args[:n]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		args = args[min(n+1, len(args)):]
	}
}
