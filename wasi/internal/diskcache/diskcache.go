// Package diskcache keeps each module's native code in a folder of its own.
//
// A worker fills a fresh folder, and only this package gives it a module's key, so no module can supply
// another's code. The name also holds a checksum, since wazero's covers only a part of its file.
// The cache only saves time, so its failures are misses and never errors.
package diskcache

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	toolsDir   = "tools"
	othersDir  = "others"
	stagingDir = "staging"

	minCharge = 256 << 10 // bounds the number of entries
	abandoned = 24 * time.Hour
)

// Cache is a folder, or with an empty Dir, no cache. Tools have half of Size and other modules the rest,
// so neither evicts the other.
type Cache struct {
	Dir  string
	Size int64
}

func (c Cache) shelf(isTool bool) string {
	if isTool {
		return filepath.Join(c.Dir, toolsDir)
	}
	return filepath.Join(c.Dir, othersDir)
}

func (c Cache) locate(key string, isTool bool) string {
	entries, _ := os.ReadDir(c.shelf(isTool))
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), key+"-") {
			return filepath.Join(c.shelf(isTool), e.Name())
		}
	}
	return ""
}

// Find returns the folder of a key, or "" if there is none that is whole.
func (c Cache) Find(key string, isTool bool) string {
	if c.Dir == "" {
		return ""
	}
	if isTool {
		c.Promote(key)
	}
	entry := c.locate(key, true)
	if entry == "" {
		if entry = c.locate(key, false); entry == "" {
			return ""
		}
	}
	if name, err := entryName(key, entry); err != nil || name != filepath.Base(entry) {
		Remove(entry)
		return ""
	}
	_ = os.Chtimes(entry, time.Time{}, time.Now())
	return entry
}

// Promote moves a module's entry, if it has one, among the tools'.
func (c Cache) Promote(key string) {
	if c.Dir == "" {
		return
	}
	if entry := c.locate(key, false); entry != "" {
		c.shelve(entry, filepath.Base(entry), true)
	}
}

// Stage returns a new, empty folder to fill, or "".
func (c Cache) Stage() string {
	staging := filepath.Join(c.Dir, stagingDir)
	if c.Dir == "" || os.MkdirAll(staging, 0o700) != nil {
		return ""
	}
	entries, _ := os.ReadDir(staging)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			Remove(filepath.Join(staging, e.Name()))
		}
	}
	dir, _ := os.MkdirTemp(staging, "")
	return dir
}

// Keep makes a filled folder the entry of key, or removes it, and reports which. Its worker must no longer
// be able to write to it.
func (c Cache) Keep(staged, key string, isTool bool) bool {
	name, err := entryName(key, staged)
	if err != nil || charge(staged) > c.Size/2 {
		Remove(staged)
		return false
	}
	return c.shelve(staged, name, isTool)
}

func (c Cache) shelve(from, name string, isTool bool) bool {
	shelf := c.shelf(isTool)
	to := filepath.Join(shelf, name)
	if errors.Join(os.MkdirAll(shelf, 0o700), os.Rename(from, to), os.Chtimes(to, time.Time{}, time.Now())) != nil {
		Remove(from)
		return false
	}
	trim(shelf, c.Size/2)
	return true
}

// Remove removes an entry or a staged folder, if dir is not "".
func Remove(dir string) { _ = os.RemoveAll(dir) }

// trim removes the entries that were used longest ago, until the rest fit in size.
func trim(shelf string, size int64) {
	entries, _ := os.ReadDir(shelf)
	var infos []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range infos {
		entry := filepath.Join(shelf, info.Name())
		if size -= charge(entry); size < 0 {
			Remove(entry)
		}
	}
}

func charge(entry string) (size int64) {
	_ = filepath.WalkDir(entry, func(_ string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := e.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return max(size, minCharge)
}

// entryName sums a folder that holds one plain file, at any depth.
func entryName(key, dir string) (string, error) {
	sum, files := crc32.New(crc32.MakeTable(crc32.Castagnoli)), 0
	err := filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		if files++; files > 1 || !e.Type().IsRegular() {
			return fs.ErrInvalid
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(sum, f)
		return err
	})
	if err == nil && files == 0 {
		err = fs.ErrNotExist // the interpreter keeps nothing
	}
	return fmt.Sprintf("%s-%08x", key, sum.Sum32()), err
}
