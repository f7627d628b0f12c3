package confine

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

// arena is the unit in which Go reserves its heap.
const arena = 64 << 20

// Cell is a process that has begun to be confined.
type Cell struct {
	memory int64
	status *os.File // nil without /proc
	start  usage
}

// usage is memory that is writable, which RLIMIT_DATA bounds, and that holds code, which it does not.
type usage struct{ data, code int64 }

func begin(o Options) (*Cell, error) {
	// These only help, so a system without /proc does without.
	_ = os.WriteFile("/proc/self/comm", []byte("cairn-worker"), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if err := blankDescriptors(o.Keep); err != nil {
		return nil, err
	}
	c := &Cell{memory: o.Memory}
	c.status, _ = os.Open("/proc/self/status")
	c.start = c.usage()

	var rules []landlock.Rule
	if o.Fill {
		rules = append(rules, landlock.RWDirs(o.CacheDir).IgnoreIfMissing())
	} else if o.CacheDir != "" {
		rules = append(rules, landlock.RODirs(o.CacheDir).IgnoreIfMissing())
	}
	return c, errors.Join(
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}), c.limit(0),
		landlock.V8.BestEffort().Restrict(rules...), filterForCompiling(raceFactor*(o.Memory+own)+arena))
}

// Seal takes the last files away, and returns how much linear memory a guest can have.
func (c *Cell) Seal() (int64, error) {
	now := c.usage()
	code := max(now.code-c.start.code, 0)
	if c.status != nil {
		_ = c.status.Close() // only read
	}
	err := errors.Join(c.limit(code), filterForRunning())
	if !hasSeccomp() {
		err = errors.Join(err, landlock.V8.BestEffort().Restrict())
	}
	if raceFactor > 1 {
		return c.memory, err
	}
	return min(c.memory, c.memory+own-reserve-code-(now.data-c.start.data)), err
}

// limit uses RLIMIT_DATA, since an idle Go program reserves over 1 GiB of addresses.
func (c *Cell) limit(used int64) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(0, unix.RLIMIT_DATA, nil, &limit); err != nil {
		return err
	}
	n := min(limit.Max, uint64(max(c.start.data+raceFactor*(c.memory+own)-used, 1)))
	return unix.Prlimit(0, unix.RLIMIT_DATA, &unix.Rlimit{Cur: n, Max: n}, nil)
}

func (c *Cell) usage() usage {
	const outsideGo = 64 << 20 // a guess at the executable's own data
	text, _ := io.ReadAll(io.NewSectionReader(c.status, 0, 16<<10))
	field := func(name string) (kib int64) {
		_, rest, _ := bytes.Cut(text, []byte("\n"+name))
		_, _ = fmt.Sscan(string(rest), &kib)
		return kib << 10
	}
	if data := field("VmData:"); data > 0 {
		return usage{data, field("VmLib:")}
	}
	return usage{data: GoMemory() + outsideGo}
}

// blankDescriptors points at /dev/null whatever the process inherited, or opened in another package's init.
// Closing them would let their owners use the numbers again.
func blankDescriptors(keep []uintptr) error {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return nil //nolint:nilerr // no /proc
	}
	for _, e := range entries {
		fd, _ := strconv.Atoi(e.Name())
		target, err := os.Readlink("/proc/self/fd/" + e.Name())
		isRuntimes := strings.HasPrefix(target, "anon_inode:[event")
		if err != nil || fd <= unix.Stderr || isRuntimes || slices.Contains(keep, uintptr(fd)) {
			continue
		}
		if err := unix.Dup3(unix.Stdout, fd, 0); err != nil {
			return fmt.Errorf("drop descriptor %d: %w", fd, err)
		}
	}
	return nil
}
