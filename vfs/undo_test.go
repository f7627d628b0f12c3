package vfs_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/vfs"
)

func recorded(w *vfs.Workspace, commands string) {
	check(w.Record(commands, func(files *vfs.Files) error {
		script(files, commands)
		return nil
	}))
}

func undo(w *vfs.Workspace, checkpoint string) vfs.Snapshot {
	undone, _, err := w.Undo(context.Background(), checkpoint, vfs.Report)
	return must(undone, err)
}

func (f *fixture) log(path string) string {
	var messages []string
	for _, snap := range must(f.Log(f.t.Context(), path)) {
		messages = append(messages, snap.Label+snap.Message)
	}
	return strings.Join(messages, " | ")
}

func TestUndoGoesBackAndCanBeUndone(t *testing.T) {
	f := newFixture(t)
	for _, commands := range []string{"w a 1", "w a 2; w d/b 1", "w a 2", "rm d"} {
		recorded(f.Workspace, commands)
	}
	undo(f.Workspace, "")
	f.has("a=2 d/b=1")
	second := undo(f.Workspace, "")
	f.reopen()
	f.has("a=1")
	undo(f.Workspace, second.Checkpoint.UndoneBy)
	f.has("a=2 d/b=1")
	undo(f.Workspace, "")
	undo(f.Workspace, "")
	f.has("")
	_, _, err := f.Undo(t.Context(), "", vfs.Report)
	wantErr(t, err, vfs.ErrNothingToUndo)

	check(f.Restore(second.ID))
	f.has("a=2 d/b=1")
	f.put("unrecorded", "x")
	check(f.Restore(second.ID + "^"))
	f.has("a=1")
	undo(f.Workspace, "")
	f.has("a=2 d/b=1 unrecorded=x")
}

func TestUndoLeavesLaterWorkAlone(t *testing.T) {
	f := newFixture(t, "p", poem)
	ann, bob := f.As("ann"), f.As("bob")
	recorded(ann, "s p one 1; w d/a x")
	recorded(bob, "s p six 6; mv p q; w d/b y")
	undo(ann, "")
	f.has("d/b=y q=one,two,three,four,five,6,")
	recorded(ann, "s q two 2")
	recorded(bob, "s q 2 II")
	if _, _, err := ann.Undo(t.Context(), "", vfs.Report); conflictsOf(err) != "/q" {
		t.Error(err)
	}
}

func TestACheckpointLeavesOutWhatOthersDidMeanwhile(t *testing.T) {
	for _, c := range []struct{ first, meanwhile, then, want string }{
		{"w a 1", "w b 1; rm old", "w c 1", "b=1"},
		{"w d/a 1", "w d/b 1", "w d/c 1", "d/b=1 old=0"},
		{"", "w d/b 1", "w d/a 1", "d/b=1 old=0"},
		{"w a 1", "w old 1", "w old 2", "old=1"},
		{"", "w d/b 1", "mv d e", "d/b=1 old=0"},
		{"w d/a 1", "x d; w d/b 1", "w d/c 1", "d/b=1 old=0"},
		{"w d/a 1", "w d/b 1", "x d/b", "d/b=1 old=0"},
		{"w a 1", "mv old new", "", "new=0"},
	} {
		for way, other := range map[string]func(*vfs.Workspace){
			"directly": func(w *vfs.Workspace) { script(w.Files, c.meanwhile) },
			"recorded": func(w *vfs.Workspace) { recorded(w, c.meanwhile) },
			"landed": func(w *vfs.Workspace) {
				check(w.Update("", func(files *vfs.Files) error { script(files, c.meanwhile); return nil }))
			},
		} {
			t.Run(c.meanwhile+" "+way, func(t *testing.T) {
				f := newFixture(t, "old", "0")
				check(f.As("job").Record("job", func(files *vfs.Files) error {
					script(files, c.first)
					other(f.Workspace)
					script(files, c.then)
					return nil
				}))
				undo(f.As("job"), "")
				f.has(c.want)
			})
		}
	}
}

func TestEachOfManyWritersUndoesItsOwn(t *testing.T) {
	f := newFixture(t, "shared/keep", "k")
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			w := f.As(fmt.Sprint(i))
			for round := range 10 {
				check(w.Record("job", func(files *vfs.Files) error {
					log := must(files.OpenFile(fmt.Sprint("shared/log", i), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644))
					script(files, fmt.Sprintf("w shared/%d-%d x; w %[1]d/%d y", i, round))
					must(log.Write([]byte{'0' + byte(round)}))
					return log.Close()
				}))
			}
			for range 9 {
				undo(w, "")
			}
		})
	}
	wg.Wait()
	f.has("0/0=y 1/0=y 2/0=y 3/0=y shared/0-0=x shared/1-0=x shared/2-0=x shared/3-0=x shared/keep=k " +
		"shared/log0=0 shared/log1=0 shared/log2=0 shared/log3=0")
}

func TestLogOfAPath(t *testing.T) {
	f := newFixture(t)
	recorded(f.Workspace, "w d/a 1")
	must(f.Snapshot("first", ""))
	recorded(f.Workspace, "w b 1")
	must(f.Snapshot("second", ""))
	recorded(f.Workspace, "rm d")
	recorded(f.Workspace, "w /tmp/x 1; w b 1")
	for path, want := range map[string]string{
		"/": "rm d | second | w b 1 | first | w d/a 1", "d/a": "rm d | first | w d/a 1", "b": "second | w b 1", "never": "",
	} {
		if got := f.log(path); got != want {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestTheRingIsBounded(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		f := newFixture(t)
		check(f.all.Close())
		f.all = vfs.NewWorkspaces(f.store, &vfs.Options{Checkpoints: vfs.Retention{Count: 12, Bytes: 1 << 20, Age: time.Hour}})
		f.Workspace = must(f.all.Open("w"))
		big := noise(4 << 20)
		count := func(want int, change func(files *vfs.Files, i int) error) {
			t.Helper()
			for i := range 15 {
				check(f.Record("change", func(files *vfs.Files) error { return change(files, i) }))
			}
			if got := len(must(f.Log(t.Context(), "/"))); got != want {
				t.Errorf("it has %d, and not %d", got, want)
			}
		}
		count(12, func(files *vfs.Files, i int) error { return files.WriteFile("0", big[:len(big)-20+i], 0o644) })
		count(12, func(files *vfs.Files, i int) error { return files.Rename(fmt.Sprint(i), fmt.Sprint(i+1)) })
		count(8, func(files *vfs.Files, i int) error { return files.WriteFile("f", big[i<<18:][:1<<18], 0o644) })
		time.Sleep(61 * time.Minute)
		must(f.all.Expire())
		count(0, func(*vfs.Files, int) error { return nil })
	})
}

func TestAPathThatWritersTookTurnsAtIsAConflict(t *testing.T) {
	for settle, want := range map[vfs.Settle]string{vfs.Ours: "d/new=x d/old=A2", vfs.Theirs: "d/new=x d/old=0"} {
		f := newFixture(t, "d/old", "0")
		other := f.fork("other", "w d/new x; w d/old B")
		check(f.Record("job", func(files *vfs.Files) error {
			script(files, "w d/old A1; w d/a 1")
			check(f.Graft("/", must(other.Tree("/"))))
			script(files, "w d/old A2")
			return nil
		}))
		if _, _, err := f.Undo(t.Context(), "", vfs.Report); conflictsOf(err) != "/d/old" {
			t.Error(err)
		}
		_, _, err := f.Undo(t.Context(), "", settle)
		check(err)
		f.has(want)
	}
}

func TestANegativeRetentionIsNoBound(t *testing.T) {
	for _, r := range []vfs.Retention{{Count: -1}, {Bytes: -1}, {Age: -1}} {
		f := newFixture(t)
		check(f.all.Close())
		f.Workspace = must(vfs.NewWorkspaces(f.store, &vfs.Options{Checkpoints: r}).Open("w"))
		for i := range 12 {
			check(f.Record("change", func(files *vfs.Files) error { return files.WriteFile("f", noise(1000+i), 0o644) }))
		}
		if got := len(must(f.Log(t.Context(), "/"))); got != 12 {
			t.Errorf("%+v keeps %d", r, got)
		}
	}
}
