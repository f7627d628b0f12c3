package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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

// writeHolder is only a courtesy, so it cannot fail. The lock file will not do: on Windows nobody else can read it.
func writeHolder(dir, name string) {
	executable, _ := os.Executable()
	text, _ := json.Marshal(LockedError{os.Getpid(), cmp.Or(name, filepath.Base(executable))})
	_ = os.WriteFile(filepath.Join(dir, holderFile), text, 0o600)
}

func readHolder(dir string) *LockedError {
	var e LockedError
	if text, err := os.ReadFile(filepath.Join(dir, holderFile)); err != nil || json.Unmarshal(text, &e) != nil {
		return &LockedError{}
	}
	return &e
}
