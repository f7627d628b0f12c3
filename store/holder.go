package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// LockedError is a store that another has open. It is [ErrLocked]. Its fields are zero if the holder
// has not said who it is.
type LockedError struct {
	PID    int    `json:"pid"`
	Holder string `json:"holder"` // see [Options]
}

func (e *LockedError) Error() string {
	if e.PID == 0 {
		return ErrLocked.Error()
	}
	return fmt.Sprintf("in use by %s (pid %d)", e.Holder, e.PID)
}

// Is reports whether target is ErrLocked.
func (e *LockedError) Is(target error) bool { return target == ErrLocked }

// CheckFree returns a [*LockedError] if the store in dir is open, and otherwise nil.
func CheckFree(dir string) error {
	holder := readHolder(dir)
	if holder.PID == 0 {
		return nil
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return nil // it was killed
	}
	return holder
}

// writeHolder returns the file that it made, or nil. The lock file will not do: on Windows nobody else can read it.
func writeHolder(dir, name string) fs.FileInfo {
	executable, _ := os.Executable()
	text, _ := json.Marshal(LockedError{os.Getpid(), cmp.Or(name, filepath.Base(executable))})
	path := filepath.Join(dir, holderFile)
	_ = os.Remove(path)
	_ = os.WriteFile(path, text, 0o600) // only a courtesy
	made, _ := os.Stat(path)
	return made
}

func readHolder(dir string) *LockedError {
	var e LockedError
	if text, err := os.ReadFile(filepath.Join(dir, holderFile)); err != nil || json.Unmarshal(text, &e) != nil {
		return &LockedError{}
	}
	return &e
}
