package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// formatVersion is the newest format that this code reads, and the one that it writes.
const formatVersion = 1

const (
	formatFile   = "FORMAT"
	formatDraft  = "cairn.format.tmp"
	formatPrefix = "cairn store format "
	lockFile     = "cairn.lock"
	holderFile   = "cairn.holder"
	databaseDir  = "cairn.db"
)

// unfinished is all that a folder may hold and still become a store: what an interrupted creation
// leaves, and what a filesystem puts in a folder by itself.
var unfinished = []string{formatDraft, lockFile, holderFile, databaseDir, "lost+found", ".DS_Store"}

// Exists reports whether dir holds a store. It is false for a folder that [Open] would make one in,
// and an error for a folder that Open would refuse.
func Exists(dir string) (bool, error) {
	ok, err := inspect(dir)
	if err != nil {
		return false, fmt.Errorf("open store %s: %w", dir, err)
	}
	return ok, nil
}

func inspect(dir string) (exists bool, err error) {
	info, err := os.Stat(dir)
	switch {
	case dir == "":
		return false, errors.New("the folder's name is empty")
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case !info.IsDir():
		return false, fmt.Errorf("%w: it is not a folder", ErrNotStore)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == formatFile && !e.IsDir() }) {
		return true, checkFormat(filepath.Join(dir, formatFile))
	}
	for _, e := range entries {
		if !slices.Contains(unfinished, e.Name()) {
			return false, fmt.Errorf("%w: it holds other files, such as %q; name a new or empty folder", ErrNotStore, e.Name())
		}
	}
	return false, nil
}

func checkFormat(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	number, ours := strings.CutPrefix(strings.TrimSpace(string(text)), formatPrefix)
	version, err := strconv.Atoi(number)
	switch {
	case !ours || err != nil || version < 1:
		return fmt.Errorf("%w: its %s file is not cairn's", ErrNotStore, formatFile)
	case version > formatVersion:
		return fmt.Errorf("%w: it has format %d, and this version reads up to format %d; upgrade cairn",
			ErrNewerFormat, version, formatVersion)
	}
	return nil
}

func openFolder(dir string, opts *Options) (s *Store, err error) {
	// Look before locking, so that a folder that is refused gains no file.
	if _, err := inspect(dir); err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	anchor, err := dropAnchor(dir, cmp.Or(opts, &Options{}).Holder)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, anchor.release())
		}
	}()
	exists, err := inspect(dir)
	if err != nil {
		return nil, err
	}
	database := filepath.Join(dir, databaseDir)
	if !exists {
		if err := os.MkdirAll(database, 0o700); err != nil {
			return nil, err
		}
	}
	if s, err = open(anchor, database, !exists, opts); err != nil {
		return nil, err
	}
	if !exists {
		if err := writeFormat(dir); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.dir, s.anchor = dir, anchor
	return s, nil
}

// writeFormat completes a store. It comes last, so a store whose database is missing is known to be damaged.
func writeFormat(dir string) error {
	f, err := os.Create(filepath.Join(dir, formatDraft))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%s%d\n", formatPrefix, formatVersion)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), filepath.Join(dir, formatFile)); err != nil {
		return err
	}
	if err := syncDir(filepath.Dir(dir)); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return syncDir(dir)
}

func syncDir(dir string) error {
	d, err := vfs.Default.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
