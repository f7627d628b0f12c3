//go:build wasip1

// Work is the benchmarks' guest. It does the work that its argument names, and prints a sum of it.
package main

import (
	"bytes"
	crand "crypto/rand"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

var works = map[string]func() (int, error){
	"nothing": func() (int, error) { return 0, nil },
	"compute": compute,
	"walk":    walk,
	"create":  create,
}

func compute() (int, error) {
	random, numbers, sum := rand.New(rand.NewPCG(1, 2)), make([]int, 200_000), 0
	for range 10 {
		for i := range numbers {
			numbers[i] = random.IntN(1 << 20)
		}
		slices.Sort(numbers)
		sum += numbers[len(numbers)/2]
	}
	return sum, nil
}

func walk() (size int, err error) {
	err = filepath.WalkDir("/", func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		size += len(data)
		return err
	})
	return size, err
}

// create makes 5,000 different files of about 1 KiB, in 50 directories.
func create() (size int, err error) {
	salt := crand.Text() // so that no file is one that the store has
	for i := range 5000 {
		dir := "/d" + strconv.Itoa(i/100)
		if i%100 == 0 {
			if err := os.Mkdir(dir, 0o755); err != nil {
				return 0, err
			}
		}
		data := bytes.Repeat([]byte(salt+strconv.Itoa(i)+"\n"), 32)
		if err := os.WriteFile(dir+"/f"+strconv.Itoa(i), data, 0o644); err != nil {
			return 0, err
		}
		size += len(data)
	}
	return size, nil
}

func main() {
	sum, err := works[os.Args[1]]()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(sum)
}
