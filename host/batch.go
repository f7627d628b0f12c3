package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/cairn/cairn/host/internal/textedit"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

// Limits on what a plan's edits read.
const (
	maxEditSize  = 64 << 20
	maxEditTotal = 1 << 30
)

// Result is what a plan did.
type Result struct {
	// Versions has one for each op: that of its Path, or of a move's To, once the whole plan was done.
	Versions []string `json:"versions"`
	// Repeated says that the plan's key had been used, so this is the first time's result.
	Repeated bool `json:"repeated"`
}

type receipt struct {
	Plan     store.Digest `json:"plan"`
	Versions []string     `json:"versions"`
}

// Batch does all of a plan or none of it, durably, and nobody sees a part. If preconditions fail, the error
// is a [*vfs.ConflictError] that lists them all. A key that was used for another plan is an error.
func (w *Workspace) Batch(ctx context.Context, plan Plan) (result Result, err error) {
	if err := plan.check(); err != nil {
		return result, err
	}
	action := fmt.Sprintf("batch: %s %s", plan.Ops[0].Op, plan.Ops[0].Path)
	if len(plan.Ops) > 1 {
		action += fmt.Sprintf(", and %d more", len(plan.Ops)-1)
	}
	if plan.Key == "" {
		err = w.Update(action, func(files *vfs.Files) (err error) {
			result.Versions, err = plan.run(ctx, files)
			return err
		})
		return result, err
	}
	h := sha256.New()
	if err := json.NewEncoder(h).Encode(plan.Ops); err != nil {
		return result, err
	}
	sum := store.Digest(h.Sum(nil))
	data, repeated, err := w.UpdateOnce(action, plan.Key, func(files *vfs.Files) ([]byte, error) {
		versions, err := plan.run(ctx, files)
		if err != nil {
			return nil, err
		}
		return json.Marshal(receipt{sum, versions})
	})
	if err != nil {
		return result, err
	}
	var r receipt
	if json.Unmarshal(data, &r) != nil || r.Plan != sum {
		return result, fmt.Errorf("%w: the idempotency key %.140q was used for another plan", fs.ErrInvalid, plan.Key)
	}
	return Result{r.Versions, repeated}, nil
}

// Version returns that of what a path leads to, or Absent. Equal versions prove equal bytes.
func Version(files *vfs.Files, path string) (string, error) {
	t, err := files.Tree(path)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) {
		return Absent, nil
	}
	if err != nil {
		return "", err
	}
	return t.Version(), nil
}

func (p *Plan) run(ctx context.Context, files *vfs.Files) (versions []string, err error) {
	var failed []vfs.Conflict
	for _, op := range p.Ops {
		if op.IfVersion == nil {
			continue
		}
		if version, err := Version(files, op.Path); err != nil {
			return nil, err
		} else if version != *op.IfVersion {
			failed = append(failed, vfs.Conflict{Path: op.Path, Reason: fmt.Sprintf("its version is %s, and the plan wants %.40s", version, *op.IfVersion)})
		}
	}
	if failed != nil {
		return nil, &vfs.ConflictError{Conflicts: failed}
	}
	budget := int64(maxEditTotal)
	for i := range p.Ops {
		if err = context.Cause(ctx); err == nil {
			err = p.Ops[i].run(files, &budget)
		}
		if err != nil {
			return nil, fmt.Errorf("op %d: %w", i+1, err)
		}
	}
	for _, op := range p.Ops {
		if op.To != "" {
			op.Path = op.To
		}
		version, _ := Version(files, op.Path) // a device or a loop of symlinks has none
		versions = append(versions, version)
	}
	return versions, nil
}

func (op *Op) run(files *vfs.Files, budget *int64) error {
	switch op.Op {
	case "write":
		return op.write(files)
	case "edit":
		return op.edit(files, budget)
	case "move":
		if _, err := files.Lstat(op.To); err == nil && !op.Overwrite {
			return fmt.Errorf(`move to %s: %w; "overwrite" replaces it`, op.To, syscall.EEXIST)
		}
		return files.WithParents(op.To, func() error { return files.Rename(op.Path, op.To) })
	case "delete":
		if _, err := files.Lstat(op.Path); err != nil {
			return &fs.PathError{Op: "delete", Path: op.Path, Err: errors.Unwrap(err)}
		}
		return files.RemoveAll(op.Path)
	case "mkdir":
		return files.MkdirAll(op.Path, dirPerm)
	}
	return nil
}

func (op *Op) write(files *vfs.Files) error {
	data := op.ContentBase64
	if op.Content != nil {
		data = []byte(*op.Content)
	}
	err := files.WithParents(op.Path, func() error { return files.WriteFile(op.Path, data, filePerm) })
	if perm, ok := op.perm(); ok && err == nil {
		err = files.Chmod(op.Path, perm)
	}
	return err
}

func (op *Op) edit(files *vfs.Files, budget *int64) error {
	info, _ := files.Stat(op.Path) // reading says what is wrong
	if *budget -= info.Size; info.Size > maxEditSize || *budget < 0 {
		return fmt.Errorf("edit %s: %w: the limit is %d MiB, and %d MiB in one plan", op.Path, syscall.EFBIG, maxEditSize>>20, maxEditTotal>>20)
	}
	data, err := files.ReadFile(op.Path)
	if err != nil {
		return err
	}
	text, err := textedit.Replace(string(data), op.OldString, *op.NewString, op.ReplaceAll, maxEditSize)
	if err != nil {
		return &fs.PathError{Op: "edit", Path: op.Path, Err: err}
	}
	*budget -= max(0, int64(len(text))-info.Size)
	return files.WriteFile(op.Path, []byte(text), filePerm)
}
