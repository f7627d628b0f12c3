package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/vfs"
)

// A site is a real remote in a directory, whose requests a test can count, refuse, and act before.
type site struct {
	remote.Bucket
	t        *testing.T
	dir, key string

	mu                sync.Mutex
	requests, up, out int
	before            func(request string) error
	lose              bool // the answer to each conditional write that works
	lax               bool // it ignores conditions
}

func newSite(t *testing.T, encrypted bool) *site {
	s := &site{t: t, dir: t.TempDir()}
	if s.Bucket = remote.Dir(s.dir); encrypted {
		s.key = filepath.Join(t.TempDir(), "key")
		check(os.WriteFile(s.key, append([]byte("\ufeff"), bytes.ReplaceAll(remote.NewKey(), []byte("\n"), []byte("\r\n"))...), 0o600))
	}
	return s
}

func (s *site) note(request string, up int) error {
	s.mu.Lock()
	before := s.before
	s.requests, s.up = s.requests+1, s.up+up
	s.mu.Unlock()
	if before != nil {
		return before(request)
	}
	return nil
}

func (s *site) on(before func(string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before, s.requests, s.up, s.out = before, 0, 0, 0
}

// at has the nth request from now do something first.
func (s *site) at(n int, do func() error) (reached func() bool) {
	var mu sync.Mutex
	s.on(func(string) error {
		mu.Lock()
		n--
		now := n == -1
		if mu.Unlock(); now {
			return do()
		}
		return nil
	})
	return func() bool { return n < 0 }
}

func (s *site) Get(ctx context.Context, key string, offset, length int64) ([]byte, string, error) {
	if err := s.note("get "+key, 0); err != nil {
		return nil, "", err
	}
	data, tag, err := s.Bucket.Get(ctx, key, offset, length)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out += len(data)
	return data, tag, err
}

func (s *site) Put(ctx context.Context, key string, data []byte, ifTag *string) error {
	if err := s.note("put "+key, len(data)); err != nil {
		return err
	} else if s.lax {
		ifTag = nil
	}
	err := s.Bucket.Put(ctx, key, data, ifTag)
	if err == nil && ifTag != nil && s.lose && strings.HasPrefix(key, "names/") {
		return remote.ErrCondition
	}
	return err
}

func (s *site) Delete(ctx context.Context, key string) error {
	if err := s.note("delete "+key, 0); err != nil {
		return err
	}
	return s.Bucket.Delete(ctx, key)
}

func (s *site) List(ctx context.Context, dir string) iter.Seq2[remote.Item, error] {
	if err := s.note("list "+dir, 0); err != nil {
		return func(yield func(remote.Item, error) bool) { yield(remote.Item{}, err) }
	}
	return s.Bucket.List(ctx, dir)
}

// machine opens a store in a folder, or with "" in memory.
func (s *site) machine(dir string, cache int64) *host.Host {
	opts := &host.Options{Upkeep: -1, RemoteCache: cache, Buckets: func(string) (remote.Bucket, error) { return s, nil }}
	h, err := host.OpenMemory(opts)
	if dir != "" {
		check(h.Close())
		h, err = host.Open(dir, opts)
	}
	s.t.Cleanup(func() { _ = h.Close() })
	return must(h, err)
}

func (s *site) open(h *host.Host) (*remote.Remote, error) {
	return h.Remote(s.t.Context(), "test://x", &host.RemoteOptions{Create: true, KeyFile: s.key})
}

func (s *site) push(h *host.Host, ws, name string, opts *host.PushOptions) error {
	r, err := s.open(h)
	if err == nil {
		_, err = must(h.Workspace(ws)).Push(s.t.Context(), "", r, name, opts)
	}
	return err
}

func (s *site) pull(h *host.Host, name, ws string, lazy bool) (*host.Workspace, error) {
	r, err := s.open(h)
	if err != nil {
		return nil, err
	}
	w, _, err := h.Pull(s.t.Context(), r, name, ws, &host.PullOptions{Lazy: lazy})
	return w, err
}

func (s *site) wantSound() {
	s.t.Helper()
	s.on(nil)
	if damage, err := must(s.open(s.machine("", 0))).Check(s.t.Context(), &remote.CheckOptions{ReadData: true}); err != nil || damage != nil {
		s.t.Fatalf("the remote has %v, %v", damage, err)
	}
}

// wantWhole pulls a name into a new store.
func (s *site) wantWhole(name string, like *host.Workspace) {
	s.t.Helper()
	s.wantSound()
	wantAlike(s.t, must(s.pull(s.machine("", 0), name, "w", false)), like)
}

func readAll(w *host.Workspace) (files []string, err error) {
	err = fs.WalkDir(w.FS(), ".", func(at string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var data []byte
			data, err = w.ReadFile(at)
			files = append(files, at+"="+string(data))
		}
		return err
	})
	return files, err
}

func wantAlike(t *testing.T, a, b *host.Workspace) {
	t.Helper()
	if x, y := must(readAll(a)), must(readAll(b)); !slices.Equal(x, y) || len(x) == 0 {
		t.Fatalf("the workspaces differ: %.30q and %.30q", x, y)
	}
}

func randomBytes(seed byte, n int) []byte {
	data := make([]byte, n)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func project(h *host.Host, big int) *host.Workspace {
	w := must(h.Create(context.Background(), "w", "", nil))
	for i := range 30 {
		check(errors.Join(w.MkdirAll(fmt.Sprint("dir", i%5), 0o755), w.WriteFile(fmt.Sprint("dir", i%5, "/file", i), randomBytes(byte(i), 100*i), 0o644)))
	}
	check(errors.Join(w.WriteFile("big", randomBytes(99, big), 0o644), w.WriteFile("text", []byte("1\n2\n3\n4\n5\n"), 0o644), w.Sync()))
	return w
}

func put(w *host.Workspace, path, text string) {
	check(w.Put(context.Background(), path, strings.NewReader(text)))
}

func TestWorkGoesRoundThroughARemote(t *testing.T) {
	s := newSite(t, true)
	a, b := s.machine("", 0), s.machine("", 0)
	ours := project(a, 200_000)
	must(ours.Snapshot("first", "a message"))
	check(errors.Join(ours.SetPolicy("redact: true"), ours.Attach(vfs.Route{Path: "/m", Source: "mem:"}), s.push(a, "w", "secret-name", nil), ours.Detach("/m")))
	theirs := must(s.pull(b, "secret-name", "w", true))
	if must(theirs.Policy()) != "redact: true" || must(theirs.FindSnapshot("first")).Message != "a message" || theirs.Routes() != nil {
		t.Error("the policy or the label did not come, or a route did")
	}
	put(theirs, "text", "one\n2\n3\n4\n5\n")
	must(theirs.Snapshot("second", ""))
	put(ours, "text", "1\n2\n3\n4\nfive\n")
	s.on(nil)
	if check(s.push(b, "w", "secret-name", nil)); s.requests > 8 || s.up > 8<<10 {
		t.Errorf("a small push took %d requests and %d bytes", s.requests, s.up)
	}
	if err := s.push(a, "w", "secret-name", nil); !errors.Is(err, vfs.ErrDiverged) {
		t.Fatalf("a push over another's gave %v", err)
	}
	must(s.pull(a, "secret-name", "w", false))
	must(ours.FindSnapshot("second"))
	check(s.push(a, "w", "secret-name", nil))
	must(s.pull(b, "secret-name", "w", true))
	if wantAlike(t, ours, theirs); string(must(ours.ReadFile("text"))) != "one\n2\n3\n4\nfive\n" {
		t.Errorf("the merge gave %q", must(ours.ReadFile("text")))
	}
	check(filepath.WalkDir(s.dir, func(at string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(at)
		for _, plain := range []string{"secret-name", "file29", "redact", string(randomBytes(99, 5000)[4000:4020])} {
			if strings.Contains(at+string(data), plain) {
				t.Errorf("%s has %q", at, plain)
			}
		}
		return err
	}))
	for _, key := range []string{"", newSite(t, true).key} {
		if s.key = key; !errors.Is(s.push(a, "w", "other", nil), remote.ErrKey) {
			t.Errorf("the key %q was taken", key)
		}
	}
}

func TestOfTwoRacingPushesOneWins(t *testing.T) {
	for step, more := 0, true; more; step++ {
		s := newSite(t, false)
		a, b := s.machine("", 0), s.machine("", 0)
		both := [2]*host.Workspace{project(a, 10), project(b, 20)}
		var errs [2]error
		reached := s.at(step, func() error { errs[1] = s.push(b, "w", "n", nil); return nil })
		if errs[0], more = s.push(a, "w", "n", nil), reached(); !more {
			break
		}
		winner := slices.Index(errs[:], nil)
		if winner < 0 || !errors.Is(errs[1-winner], vfs.ErrDiverged) {
			t.Fatalf("at step %d, got %v", step, errs)
		}
		s.wantWhole("n", both[winner])
	}
}

func TestAServerThatIgnoresConditionsIsRefusedAndALostAnswerIsNoConflict(t *testing.T) {
	s := newSite(t, false)
	a := s.machine("", 0)
	w := project(a, 10)
	s.lose = true
	check(s.push(a, "w", "n", nil))
	s.wantWhole("n", w)
	put(w, "new", "new")
	if s.lax = true; !errors.Is(s.push(a, "w", "n", nil), remote.ErrUnconditional) {
		t.Error("it was trusted")
	}
}

var (
	errCut  = errors.New("cut")
	longAgo = time.Unix(1e9, 0)
)

func TestAPushThatStopsAnywhereLeavesTheRemoteValidAndResumes(t *testing.T) {
	const size = 9 << 20
	s := newSite(t, false)
	a := s.machine("", 0)
	w := project(a, 10)
	check(s.push(a, "w", "n", nil))
	before := must(s.pull(s.machine("", 0), "n", "w", false))
	check(w.WriteFile("big", randomBytes(1, size), 0o644))
	for step := 0; ; step++ {
		s.at(step, func() error { s.on(func(string) error { return errCut }); return errCut })
		if err := s.push(a, "w", "n", nil); err == nil {
			break
		} else if !errors.Is(err, errCut) {
			t.Fatal(err)
		}
		s.wantWhole("n", before)
	}
	s.wantWhole("n", w)
	stored := 0
	for item, err := range s.Bucket.List(t.Context(), "packs") {
		check(err)
		stored += int(item.Size)
	}
	if stored > size+size/8 {
		t.Errorf("all the tries stored %d bytes", stored)
	}
}

func TestAnInterruptedPullResumesEvenAfterACollection(t *testing.T) {
	s := newSite(t, false)
	a, b := s.machine("", 0), s.machine("", 0)
	w := project(a, 13<<20)
	check(s.push(a, "w", "n", nil))
	r, ctx := must(s.open(b)), t.Context()
	cancelled, cancel := context.WithCancel(ctx)
	defer cancel()
	_, _, err := b.Pull(cancelled, r, "n", "w", &host.PullOptions{Progress: func(done, _ int64) {
		if done > 3<<20 {
			cancel()
		}
	}})
	if _, missing := b.Workspace("w"); err == nil || missing == nil || must(b.Check(ctx, nil)) != nil {
		t.Fatalf("an interrupted pull gave %v, and left a workspace or damage", err)
	}
	must(b.Collect(ctx))
	s.on(nil)
	if wantAlike(t, must(s.pull(b, "n", "w", false)), w); s.out > 12<<20 {
		t.Errorf("the second pull fetched %d bytes", s.out)
	}
}

func TestStoresShareWhatIsUnderOnePrefix(t *testing.T) {
	s := newSite(t, true)
	a, b := s.machine("", 0), s.machine("", 0)
	project(a, 3<<20)
	w := project(b, 3<<20)
	check(s.push(a, "w", "a", nil))
	s.on(nil)
	if check(s.push(b, "w", "b", nil)); s.up > 100<<10 {
		t.Errorf("the second store sent %d bytes", s.up)
	}
	r := must(s.open(a))
	check(r.Remove(t.Context(), "a"))
	must(r.Prune(t.Context(), nil))
	if names := must(r.List(t.Context())); len(names) != 1 || names[0].Name != "b" {
		t.Errorf("the names are %v", names)
	}
	s.wantWhole("b", w)
}

// The push takes for granted packs that only a removed name had.
func TestAPruneAtAnyStepOfAPushHarmsNothingNorTheReverse(t *testing.T) {
	for _, pruneOutside := range []bool{false, true} {
		for step, more := 0, true; more; step++ {
			s := newSite(t, false)
			a := s.machine("", 0)
			w := project(a, 100_000)
			check(s.push(a, "w", "old", nil))
			r := must(s.open(s.machine("", 0)))
			check(r.Remove(t.Context(), "old"))
			put(w, "new", "new")
			outer, inner := func() error { return s.push(a, "w", "n", nil) }, func() error { _, err := r.Prune(t.Context(), nil); return err }
			if pruneOutside {
				outer, inner = inner, outer
			}
			reached := s.at(step, inner)
			check(outer())
			if more = reached(); more {
				s.wantWhole("n", w)
			}
		}
	}
}

func TestAPruneSparesWhatIsRecentAndFreesTheRest(t *testing.T) {
	s := newSite(t, false)
	a := s.machine("", 0)
	w := project(a, 2<<20)
	check(s.push(a, "w", "n", nil))
	lazy, like := must(s.pull(s.machine("", 0), "n", "w", true)), must(w.Fork("", "like", nil))
	check(errors.Join(w.Remove("big"), s.push(a, "w", "n", nil)))
	for _, pack := range must(filepath.Glob(s.dir + "/packs/*")) {
		check(os.Chtimes(pack, longAgo, longAgo))
	}
	r := must(s.open(a))
	if freed := must(r.Prune(t.Context(), &remote.PruneOptions{Keep: 1 << 50})); freed.Packs > 0 {
		t.Errorf("it freed %+v", freed)
	}
	wantAlike(t, lazy, like)
	check(errors.Join(r.Remove(t.Context(), "n"), s.push(a, "like", "m", nil), r.Remove(t.Context(), "m")))
	if dry, freed := must(r.Prune(t.Context(), &remote.PruneOptions{DryRun: true})), must(r.Prune(t.Context(), nil)); dry != freed || freed.Bytes < 2<<20 {
		t.Errorf("it would free %+v, and freed %+v", dry, freed)
	}
	check(s.push(a, "like", "m", nil))
	s.wantWhole("m", like)
}

func TestADamagedOrMissingPackIsNamedAndCanBeSentAgain(t *testing.T) {
	for i, harm := range []func(file string, data []byte) error{
		func(file string, _ []byte) error { return os.Remove(file) },
		func(file string, data []byte) error { return os.WriteFile(file, data[:len(data)/2], 0o600) },
		func(file string, data []byte) error { data[len(data)/3] ^= 1; return os.WriteFile(file, data, 0o600) },
	} {
		for which := range 2 {
			s := newSite(t, (i+which)%2 == 0)
			a := s.machine("", 0)
			w := project(a, 1200<<10)
			check(s.push(a, "w", "n", nil))
			packs := must(filepath.Glob(s.dir + "/packs/*"))
			slices.SortFunc(packs, func(x, y string) int { return int(must(os.Stat(x)).Size() - must(os.Stat(y)).Size()) })
			file := packs[which]
			check(harm(file, must(os.ReadFile(file))))
			_, errFull := s.pull(s.machine("", 0), "n", "w", false)
			lazy, errLazy := s.pull(s.machine("", 0), "n", "w", true)
			if errLazy == nil {
				_, errLazy = readAll(lazy)
			}
			r := must(s.open(a))
			damage := must(r.Check(t.Context(), &remote.CheckOptions{ReadData: true}))
			for _, err := range []error{errFull, errLazy, damage[0]} {
				if !errors.Is(err, store.ErrDamaged) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), filepath.Base(file)) {
					t.Fatalf("harm %d to pack %d gave %v", i, which, err)
				}
			}
			check(errors.Join(os.RemoveAll(file), s.push(a, "w", "n", &host.PushOptions{Repair: true})))
			s.wantWhole("n", w)
		}
	}
}

func TestALazyWorkspaceKeepsItsOwnWritesAndABoundedCache(t *testing.T) {
	const limit = 1 << 20
	s, dir, ctx := newSite(t, true), t.TempDir(), t.Context()
	a, b := s.machine("", 0), s.machine(dir, limit)
	w := project(a, 6<<20)
	check(s.push(a, "w", "n", nil))
	s.on(nil)
	lazy, part := must(s.pull(b, "n", "w", true)), make([]byte, 4096)
	if must(must(lazy.Open("big")).ReadAt(part, 3<<20)); !bytes.Equal(part, randomBytes(99, 6<<20)[3<<20:][:4096]) || s.out > 256<<10 {
		t.Errorf("a small read fetched %d bytes, or the wrong ones", s.out)
	}
	own := string(randomBytes(7, 2*limit))
	put(lazy, "own", own)
	put(w, "own", own)
	wantAlike(t, lazy, w)
	cached := int64(0)
	for _, e := range must(os.ReadDir(filepath.Join(dir, "remote"))) {
		cached += must(e.Info()).Size()
	}
	if must(b.Collect(ctx)); cached > limit || cached == 0 || must(b.Check(ctx, &vfs.CheckOptions{ReadData: true})) != nil {
		t.Errorf("%d bytes are cached, or there is damage", cached)
	}
	reopen := func() {
		check(b.Close())
		b = s.machine(dir, limit)
		lazy = must(b.Workspace("w"))
	}
	reopen()
	must(lazy.ReadFile("dir4/file29"))
	reopen()
	s.on(func(string) error { return errCut })
	must(lazy.ReadFile("dir4/file29"))
	if _, err := lazy.ReadFile("big"); !errors.Is(err, syscall.EHOSTUNREACH) || string(must(lazy.ReadFile("own"))) != own || s.requests > 8 {
		t.Errorf("offline, got %v, after %d requests", err, s.requests)
	}
	must(lazy.Snapshot("offline", ""))

	s.on(nil)
	must(s.pull(b, "n", "w", false))
	must(b.Collect(ctx))
	reopen()
	s.on(func(string) error { return errCut })
	if wantAlike(t, lazy, w); lazy.Lazy() || len(must(os.ReadDir(filepath.Join(dir, "remote")))) > 0 {
		t.Error("it is still lazy, or still has a cache")
	}
}

func TestALazyWorkspaceOutlivesTheLocalCopiesOfItsFiles(t *testing.T) {
	s, ctx := newSite(t, false), t.Context()
	a, b := s.machine("", 0), s.machine("", 0)
	w := project(a, 300_000)
	check(s.push(a, "w", "n", nil))
	project(b, 300_000) // the same extents, which the lazy one then reads without asking where their chunks are
	lazy := must(s.pull(b, "n", "lazy", true))
	must(must(lazy.Open("big")).ReadAt(make([]byte, 1), 0))
	check(b.Drop("w", &host.DropOptions{Force: true}))
	must(b.Collect(ctx))
	wantAlike(t, lazy, w)
}

func TestAMergeFromALazyWorkspaceLeavesNoNeedOfItsRemote(t *testing.T) {
	s := newSite(t, false)
	a, b := s.machine("", 0), s.machine("", 0)
	w := project(a, 10)
	check(s.push(a, "w", "n", nil))
	theirs := must(s.pull(b, "n", "w", true))
	check(errors.Join(theirs.WriteFile("new", randomBytes(3, 300_000), 0o644), s.push(b, "w", "n", nil)))
	must(s.pull(a, "n", "look", true))
	must(w.Merge(t.Context(), "look", vfs.Report))
	check(errors.Join(s.push(a, "w", "n", nil), a.Drop("look", &host.DropOptions{Force: true})))
	must(a.Collect(t.Context()))
	want := must(readAll(theirs))
	if s.on(func(string) error { return errCut }); !slices.Equal(must(readAll(w)), want) {
		t.Error("the workspaces differ")
	}
}

func TestOnlyARestoreLetsAnOlderSnapshotReplaceWhatWasPulled(t *testing.T) {
	s := newSite(t, false)
	a, b := s.machine("", 0), s.machine("", 0)
	ours := project(a, 10)
	must(ours.Snapshot("old", ""))
	check(s.push(a, "w", "n", nil))
	theirs := must(s.pull(b, "n", "w", false))
	put(theirs, "theirs", "theirs")
	check(s.push(b, "w", "n", nil))
	must(s.pull(a, "n", "w", false))
	must(must(ours.Fork("old", "old", nil)).Fork("", "older", nil))
	for _, fork := range []string{"old", "older"} {
		if err := s.push(a, fork, "n", nil); !errors.Is(err, vfs.ErrDiverged) {
			t.Fatalf("the push of %s gave %v", fork, err)
		}
	}
	check(s.push(a, "older", "other", nil))
	must(s.pull(b, "other", "other", false))
	must(ours.Fork("", "new", nil))
	check(s.push(a, "new", "n", nil))
	s.wantWhole("n", theirs)

	must(s.pull(a, "n", "w", false))
	if _, err := ours.Push(t.Context(), "old", must(s.open(a)), "n", nil); !errors.Is(err, vfs.ErrDiverged) {
		t.Fatalf("the push of the snapshot gave %v", err)
	}
	check(errors.Join(ours.Restore("old"), s.push(a, "w", "n", nil)))
	s.wantWhole("n", ours)
}

func (s *site) losePacks() {
	for _, pack := range must(filepath.Glob(s.dir + "/packs/*")) {
		check(os.Remove(pack))
	}
}

func TestAfterARepairNoStoreBuildsOnWhatWasLost(t *testing.T) {
	s := newSite(t, false)
	a, b := s.machine("", 0), s.machine("", 0)
	project(a, 100_000)
	check(s.push(a, "w", "n", nil))
	theirs := must(s.pull(b, "n", "w", false))
	s.losePacks()
	check(s.push(a, "w", "n", &host.PushOptions{Repair: true}))
	put(theirs, "new", "new")
	check(s.push(b, "w", "n", nil))
	s.wantWhole("n", theirs)
}

func TestAPruneThatDeletesNothingStillForgetsWhatWasLost(t *testing.T) {
	s := newSite(t, false)
	a := s.machine("", 0)
	project(a, 10)
	check(s.push(a, "w", "n", nil))
	s.losePacks()
	check(s.push(a, "w", "n", &host.PushOptions{Repair: true}))
	r := must(s.open(a))
	must(r.Prune(t.Context(), nil))
	if _, err := r.Prune(t.Context(), &remote.PruneOptions{Keep: time.Hour}); err != nil {
		t.Error(err)
	}
}

func TestAPullShowsALazyWorkspaceWhereItsFilesHaveGone(t *testing.T) {
	for name, move := range map[string]func(s *site, a *host.Host){
		"repair": func(s *site, a *host.Host) {
			s.losePacks()
			check(s.push(a, "w", "n", &host.PushOptions{Repair: true}))
		},
		"prunes": func(s *site, a *host.Host) { // after the first, the directories are sent again
			r, w := must(s.open(a)), must(a.Workspace("w"))
			put(must(a.Create(t.Context(), "junk", "", nil)), "junk", "junk")
			check(errors.Join(s.push(a, "junk", "junk", nil), r.Remove(t.Context(), "junk"), a.Drop("junk", &host.DropOptions{Force: true})))
			must(r.Prune(t.Context(), nil))
			must(w.Snapshot("", ""))
			check(s.push(a, "w", "n", nil))
			must(r.Prune(t.Context(), nil))
		},
		"another remote": func(s *site, a *host.Host) {
			check(os.RemoveAll(s.dir))
			check(s.push(a, "w", "n", nil))
		},
	} {
		for _, lazy := range []bool{false, true} {
			t.Run(fmt.Sprint(name, lazy), func(t *testing.T) {
				s := newSite(t, false)
				a, b := s.machine("", 0), s.machine("", 1)
				w := project(a, 1200<<10)
				check(s.push(a, "w", "n", nil))
				move(s, a) // the first pack of directories has the first snapshot too, so it would stay
				theirs := must(s.pull(b, "n", "w", true))
				must(theirs.ReadFile("text"))
				move(s, a)
				must(s.pull(b, "n", "w", lazy))
				wantAlike(t, theirs, w)
			})
		}
	}
}

func TestACollectionKeepsWhereTheForksOfALazyWorkspaceParted(t *testing.T) {
	s, dir := newSite(t, false), t.TempDir()
	a, b := s.machine("", 0), s.machine(dir, 0)
	w := project(a, 10)
	check(s.push(a, "w", "n", nil))
	must(must(s.pull(b, "n", "w", true)).Fork("", "fork", nil))
	for _, text := range []string{"a", "b"} {
		put(must(b.Workspace("fork")), "text", text)
		must(must(b.Workspace("w")).Merge(t.Context(), "fork", vfs.Report))
		put(w, "new", text)
		must(w.Snapshot("", ""))
		put(w, "newer", text)
		check(s.push(a, "w", "n", nil))
		must(s.pull(b, "n", "w", true))
		check(b.Close())
		b = s.machine(dir, 0)
		must(b.Collect(t.Context()))
	}
	if got := string(must(must(b.Workspace("w")).ReadFile("text"))); got != "b" {
		t.Errorf("got %q", got)
	}
}

func TestACopyThroughARouteFromALazyWorkspaceNeedsNoRemote(t *testing.T) {
	s := newSite(t, false)
	a, b := s.machine("", 0), s.machine("", 0)
	want := must(project(a, 300_000).ReadFile("big"))
	check(s.push(a, "w", "n", nil))
	lazy, whole := must(s.pull(b, "n", "lazy", true)), must(b.Create(t.Context(), "whole", "", nil))
	check(errors.Join(whole.Attach(vfs.Route{Path: "/lazy", Source: "ws:lazy"}), whole.Copy("/lazy/big", "/big"), whole.Sync(), b.Drop(lazy.Name(), &host.DropOptions{Force: true})))
	must(b.Collect(t.Context()))
	if s.on(func(string) error { return errCut }); !bytes.Equal(must(whole.ReadFile("big")), want) || s.requests > 0 {
		t.Errorf("the copy differs, or took %d requests", s.requests)
	}
	if found := must(b.Check(t.Context(), nil)); found != nil || must(b.Stats(t.Context())).UniqueBytes < 300_000 {
		t.Errorf("the store lacks the copy's bytes: %v", found)
	}
}
