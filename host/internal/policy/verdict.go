package policy

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/cairn/cairn/vfs"
)

// Limits on the checks that must see all of a file, or all of a directory.
const (
	maxScanned  = 1 << 30
	maxSurveyed = 1 << 20
	maxVerdicts = 1 << 16
)

var (
	errMasked   = refusal("masks a secret in it, so only edit_file can change it")
	errRefused  = refusal("refuses the file for what is in it")
	errTooLarge = refusal(fmt.Sprintf("needs all of it checked, and the limit for that is %d GiB and %d files", maxScanned>>30, maxSurveyed))
)

// A budget is what is left of those limits.
type budget struct {
	ctx            context.Context
	bytes, entries int64
}

func (g *guard) newBudget() *budget { return &budget{g.Context, maxScanned, maxSurveyed} }

type verdict struct{ masked, refused bool }

// verdicts are kept by version.
type verdicts struct {
	mu    sync.Mutex
	known map[string]verdict
}

// judge reads all of a file that was opened frozen, unless it has before.
func (p *Policy) judge(h vfs.Handle, left *budget) (v verdict, err error) {
	info, err := h.Stat()
	if err != nil || !info.Mode.IsRegular() {
		return v, err
	}
	version, err := vfs.Version(h)
	if err != nil {
		return v, err
	}
	vs := &p.verdicts
	vs.mu.Lock()
	v, known := vs.known[version]
	vs.mu.Unlock()
	if known {
		return v, nil
	}
	if left.bytes -= info.Size; left.bytes < 0 {
		return v, errTooLarge
	}
	for i := int64(0); i*blockSize < info.Size && !v.refused && (!v.masked || p.refuses); i++ {
		b, err := p.readBlock(h, info.Size, i)
		if err = cmp.Or(err, context.Cause(left.ctx)); err != nil {
			return v, err
		}
		v = verdict{v.masked || len(b.secrets) > 0, b.refused}
	}
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.known == nil || len(vs.known) == maxVerdicts {
		vs.known = map[string]verdict{}
	}
	vs.known[version] = v
	return v, nil
}

// HasSecret reports whether anything in a file is masked.
func (p *Policy) HasSecret(ctx context.Context, t vfs.Tree) (bool, error) {
	f, err := t.Files().OpenFile("/", vfs.OpenFrozen, 0)
	if err != nil {
		return false, err
	}
	defer f.Close()
	v, err := p.judge(f.Handle(), &budget{ctx: ctx, bytes: maxScanned})
	return v.masked, err
}
