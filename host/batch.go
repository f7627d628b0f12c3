package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

// PlanResult is what a plan did.
type PlanResult struct {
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
func (w *Workspace) Batch(ctx context.Context, plan Plan) (PlanResult, error) {
	defer w.takeTurn()()
	return w.batch(ctx, plan, asOwner)
}

func (w *Workspace) batch(ctx context.Context, plan Plan, inside wrapper) (result PlanResult, err error) {
	if err := plan.check(); err != nil {
		return result, err
	}
	action := fmt.Sprintf("batch: %s %s", plan.Ops[0].Op, plan.Ops[0].Path)
	if len(plan.Ops) > 1 {
		action += fmt.Sprintf(", and %d more", len(plan.Ops)-1)
	}
	run := func(files *vfs.Files) error {
		return inside(files, func(e editor) (err error) {
			result.Versions, err = plan.run(ctx, e)
			return err
		})
	}
	if plan.Key == "" {
		err = w.Update(action, run)
		return result, err
	}
	h := sha256.New()
	if err := json.NewEncoder(h).Encode(plan.Ops); err != nil {
		return result, err
	}
	sum := store.Digest(h.Sum(nil))
	data, repeated, err := w.UpdateOnce(action, plan.Key, func(files *vfs.Files) ([]byte, error) {
		if err := run(files); err != nil {
			return nil, err
		}
		return json.Marshal(receipt{sum, result.Versions})
	})
	if err != nil {
		return result, err
	}
	var r receipt
	if json.Unmarshal(data, &r) != nil || r.Plan != sum {
		return result, fmt.Errorf("%w: the idempotency key %.140q was used for another plan", fs.ErrInvalid, plan.Key)
	}
	return PlanResult{r.Versions, repeated}, nil
}

func (p *Plan) run(ctx context.Context, e editor) (versions []string, err error) {
	if err := e.checkVersions(p.Ops); err != nil {
		return nil, err
	}
	budget := int64(maxEditTotal)
	for i := range p.Ops {
		if err = context.Cause(ctx); err == nil {
			_, err = e.do(&p.Ops[i], &budget)
		}
		if err != nil {
			return nil, fmt.Errorf("op %d: %w", i+1, err)
		}
	}
	for _, op := range p.Ops {
		version, _ := Version(e.files, cmp.Or(op.To, op.Path)) // a device or a loop of symlinks has none
		versions = append(versions, version)
	}
	return versions, nil
}
