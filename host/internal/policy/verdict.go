package policy

import (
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
type budget struct{ bytes, entries int64 }

func newBudget() *budget { return &budget{maxScanned, maxSurveyed} }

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
		if err != nil {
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
