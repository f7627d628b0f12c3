package grep

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/shell/parent"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
	"github.com/cairn/cairn/wasi/internal/wire"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newFiles(t testing.TB, contents map[string]string) *vfs.Files {
	s := must(store.OpenMemory(nil))
	t.Cleanup(func() { check(s.Close()) })
	files := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil)).Files
	for name, text := range contents {
		check(files.MkdirAll(path.Dir(name), 0o755))
		check(files.WriteFile(name, []byte(text), 0o644))
	}
	return files
}

// A job runs one command against a broker, and counts its requests.
type job struct {
	proc.System
	broker.Commands
	refusesSearch bool

	broker   *broker.Broker
	client   *parent.Client
	requests map[wire.Op]int
}

func (j *job) Client() *parent.Client { return j.client }

func (j *job) Call(m *wire.Message) (*wire.Message, error) {
	if j.requests[m.Op]++; m.Op == wire.Search && j.refusesSearch {
		return &wire.Message{Op: wire.Reply, Errno: wire.ErrnoOf(syscall.ENOTSUP)}, nil
	}
	return j.broker.Call(m)
}

func (j *job) run(fsys vfs.FS, stdout, stderr io.Writer, argv ...string) (status int) {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	limits := broker.Limits{OpenFiles: 16, Output: 1 << 40}
	j.broker = must(broker.New(ctx, stop, broker.Config{FS: fsys, Stdout: stdout, Stderr: stderr, Limits: limits, Commands: j}))
	defer j.broker.Close()
	j.client, j.requests = parent.New(j, stop), map[wire.Op]int{}
	spec := proc.Spec{Ctx: ctx, Name: argv[0], Args: argv[1:], Dir: "/", Files: proc.Standard(j.client)}
	spec.Files[0] = proc.Null()
	return proc.Run(j, spec, Commands[argv[0]])
}

// transcript has both streams in order, then the status.
func (j *job) transcript(fsys vfs.FS, argv ...string) string {
	var b strings.Builder
	status := j.run(fsys, &b, &b, argv...)
	return fmt.Sprint(b.String(), "status ", status)
}

// faulty refuses to open what is named "denied", and fails half way through what is named "broken".
type faulty struct{ vfs.FS }

func (f faulty) Open(dir vfs.Handle, name string, flag int, perm fs.FileMode) (vfs.Handle, error) {
	if strings.HasPrefix(name, "denied") {
		return nil, syscall.EACCES
	}
	h, err := f.FS.Open(dir, name, flag, perm)
	if name == "broken" && err == nil {
		h = broken{h}
	}
	return h, err
}

type broken struct{ vfs.Handle }

func (b broken) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 0 {
		return 0, syscall.EIO
	}
	return b.Handle.ReadAt(p, offset)
}

func TestSiftingChangesNothing(t *testing.T) {
	filler := func(size int) string { return strings.Repeat("0123456789abcde\n", size/16) }
	files := newFiles(t, map[string]string{
		"/a/plain": "a needle\nneedles\n\nNEEDLE needle\nhay\n", "/a.txt": "no end: needle", "/a/none": "hay\n", "/a/empty": "",
		"/crlf": "needle\r\nhay\r\n", "/latin1": "needle \xe9\nneedle\n", "/kelvin": "hay stac\u212a\n", "/\xff name": "needle\n", "/-": "needle\n",
		"/marks/utf8": "\ufeffneedle\n", "/marks/utf16": "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00\n\x00", "/marks/false": "\xff\xfeneedle\n",
		"/binary/before": "needle\n\x00", "/binary/after": "\x00needle\x00\n", "/binary/none": "hay\x00\x00\x00\x00\x00\x00\x00\x00\x00",
		"/binary/between": "needle\n" + filler(80<<10) + "\x00needle\n", "/binary/late": "needle\n" + filler(400<<10) + "\x00\nneedle\n",
		"/binary/only-late": filler(400<<10) + "\x00\nneedle\n", "/binary/late-none": filler(400<<10) + "\x00",
		"/long": "needle\n" + strings.Repeat("-", 4<<20+100) + "needle\n", "/many": strings.Repeat("needle "+strings.Repeat("-", 200)+"\n", 3000),
		"/denied": "needle\n", "/denied-dir/file": "needle\n", "/broken": "needle\n" + filler(200<<10) + "needle\n",
	})
	check(files.Symlink("a", "/link"))
	fsys := faulty{files.Unwrap()}
	for command := range strings.Lines(`grep -rn needle
		grep -Rc needle .
		grep -rl needle
		grep -rLI needle
		grep -rcI needle
		grep -ranw needle
		grep -rob needle
		grep -rnx needle
		grep -rn -m1 -A1 needle
		grep -rn -A0 needle a a.txt crlf latin1 binary
		grep -rzc needle
		grep -rioE needle$|stack
		grep -rsnP ^needle(?!s)
		grep -ra -e needle -e hay
		rg -n needle
		rg -Lc --include-zero needle
		rg --files-without-match needle
		rg -uuu --vimgrep needle
		rg -a --count-matches -i needle
		rg -U -c needle\s+hay
		rg -M7 -C1 --heading ^needle`) {
		argv := strings.Fields(command)
		if testing.Short() && len(command)%3 != 0 { // the race detector is slow on the long line
			continue
		}
		fast, slow := &job{}, &job{refusesSearch: true}
		if got, want := fast.transcript(fsys, argv...), slow.transcript(fsys, argv...); got != want {
			t.Errorf("%q gave\n%.3000q\nand file by file\n%.3000q", argv, got, want)
		}
		if fast.requests[wire.Open] >= slow.requests[wire.Open] {
			t.Errorf("%q opened %d files, and %d file by file", argv, fast.requests[wire.Open], slow.requests[wire.Open])
		}
	}
}

func TestATreeIsSearchedWithoutOpeningItsFiles(t *testing.T) {
	contents, want := map[string]string{}, ""
	for i := range wire.MaxQueryFiles + 100 {
		name := fmt.Sprintf("%02d/%04d", i/100, i)
		if contents["/"+name] = "hay\n"; i%7 == 0 {
			contents["/"+name], want = "hay\nneedle\n", want+name+":2:needle\n"
		}
	}
	fsys := newFiles(t, contents).Unwrap()
	for _, argv := range [][]string{{"grep", "-rn", "needle"}, {"grep", "-rniE", `\<NE+DLE\>|pin`}, {"rg", "-n", `\bneed\w+`}} {
		var j job
		if got := j.transcript(fsys, argv...); got != want+"status 0" || j.requests[wire.Open] > 0 {
			t.Errorf("%q opened %d files, and gave %.200q", argv, j.requests[wire.Open], got)
		}
		if j.requests[wire.Search] != j.requests[wire.Stop] {
			t.Errorf("%q started %d searches and stopped %d", argv, j.requests[wire.Search], j.requests[wire.Stop])
		}
	}
}
