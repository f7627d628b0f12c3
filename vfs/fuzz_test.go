package vfs_test

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/private"
	"github.com/cairn/cairn/vfs/internal/record"
	"github.com/cairn/cairn/vfs/internal/tree"
	"github.com/cairn/cairn/vfs/source"
)

// strictSource has the files a and d/a, takes any write, and fails the test if it is asked about a path outside it.
type strictSource struct{ t *testing.T }

func (s strictSource) check(at string) {
	if !fs.ValidPath(strings.ToValidUTF8(at, "?")) {
		s.t.Errorf("the source was asked about %q", at)
	}
}

func (s strictSource) List(_ context.Context, dir string) iter.Seq2[connector.Entry, error] {
	s.check(dir)
	return func(yield func(connector.Entry, error) bool) {
		if dir != "." && dir != "d" {
			yield(connector.Entry{}, fs.ErrNotExist)
		} else if yield(connector.Entry{Name: "a", Size: 1, Version: "v"}, nil) && dir == "." {
			yield(connector.Entry{Name: "d", Mode: fs.ModeDir}, nil)
		}
	}
}

func (s strictSource) Read(_ context.Context, at, version string, p []byte, offset int64) error {
	if s.check(at); version != "v" || offset+int64(len(p)) > 1 {
		return connector.ErrChanged
	}
	copy(p, "x")
	return nil
}

func (s strictSource) Write(_ context.Context, at, _ string, perm fs.FileMode, data *io.SectionReader) (connector.Entry, error) {
	s.check(at)
	return connector.Entry{Name: path.Base(at), Mode: perm, Size: data.Size(), Version: "w"}, nil
}

func (s strictSource) Remove(_ context.Context, at, _ string) error  { s.check(at); return nil }
func (s strictSource) Mkdir(_ context.Context, at string) error      { s.check(at); return nil }
func (s strictSource) Symlink(_ context.Context, at, _ string) error { s.check(at); return nil }

func (s strictSource) Move(_ context.Context, from, _, to, _ string) error {
	s.check(from)
	s.check(to)
	return nil
}

// eachCommand gives the first three words of each of a few commands.
func eachCommand(commands string, fn func(a, b, c string)) {
	all := strings.Split(commands[:min(len(commands), 1000)], ";")
	for _, command := range all[:min(len(all), 16)] {
		words := append(strings.Fields(command), "", "", "")
		fn(words[0], words[1], words[2])
	}
}

// forge makes a tree that no workspace need have made, of entries such as "KIND PATH TEXT". A kind has d for a directory,
// l for a symlink, s for the sticky bit, a digit for a link's id and a + for each of its names. In a path, % is the
// layer of the route at /src. In a text, | is a NUL.
func forge(s *store.Store, entries string) store.Digest {
	var draft tree.Draft
	top := &tree.Entry{Mode: fs.ModeDir | 0o755}
	eachCommand(entries, func(kind, at, text string) {
		at = path.Clean("/" + strings.Replace(at, "%", private.Dir+"/"+private.ID("/src", "strict:x"), 1))
		if at == "/" || len(at) > 100 || strings.Contains(at, "\x00") {
			return
		}
		e := tree.Entry{Mode: 0o644, Content: must(tree.ReadContent(s, strings.NewReader(strings.ReplaceAll(text, "|", "\x00"))))}
		if strings.Contains(kind, "d") {
			e = *top
		} else if strings.Contains(kind, "l") {
			e.Mode = fs.ModeSymlink | 0o777
		}
		if strings.Contains(kind, "s") {
			e.Mode |= fs.ModeSticky
		}
		if i := strings.IndexAny(kind, "123456789"); i >= 0 {
			e.Link, e.Nlink = uint64(kind[i]-'0'), uint32(strings.Count(kind, "+"))
		}
		for draft.At(at).Replace(&e); at != "/"; {
			at = path.Dir(at)
			draft.At(at).MakeLike(top)
		}
	})
	return must(tree.PutRoot(s, *must(draft.Apply(s, top))))
}

// FuzzForgedTrees works in a workspace whose files and private changes are whatever a remote may have sent. Any call
// may fail, but none may panic, lead a connector outside its source, or leave a commit that cannot be read.
func FuzzForgedTrees(f *testing.F) {
	const mark = "false|420|1|0|/src/a||v"
	f.Add("f5++ a x; f5++ d/b x; l l d/b", "write l y; mv d e; cp e f; restore /; undo; rm a; merge")
	f.Add("fs %/now/src/b "+mark+"; fs %/was/src/a true"+mark[5:], "read src/b; diff; refresh; apply; detach")
	f.Add("f %/now/src/a y; f %/was/src/a "+mark+"; ds %/now/src/n", "mv src/a src/n/a; restore src/a; log src; undo; apply")
	f.Add("l a; f .cairn; d7+ d; f7 d/f", "read a; open d/f; link d/f g; rm d; diff")
	f.Add("fs %/now/src/b false|420|1|0|/src../a||v; fs %/now/src/c false|420|1|0|/src/../a||v", "read src/b; read src/c")
	f.Add("f5 a x; f5 b x; f c y", "open a; open b; rm a; graft c b; write b z; restore b")
	f.Add("d5++ d; d5++ d/e; f5++ d/e/f x; l5++ l d", "open d/e/f; open l; chmod d; write d/e/g y; mv d/e tmp/e; rm l; restore /; rm d")
	f.Add("f1+ a x; l2++ b a; f2++ c y", "open c; read b; write c z; link b d; restore /; write a y; undo")
	f.Add("f %/now/src x; l %/was/src a; d %/bytes/k; f %/from/src/a x", "read src; write src/a y; diff; refresh; restore src; apply x; detach")
	f.Add("ds %/now/src/a; fs %/now/src/d "+mark+"; ds %/was/src/a; ls %/now/src/l a", "read src/l; mv src/d src/e; diff; refresh xyz; apply x")
	var s *store.Store
	f.Cleanup(func() { check(s.Close()) })
	s, runs := must(store.OpenMemory(nil)), 0
	f.Fuzz(func(t *testing.T, entries, commands string) {
		if runs++; runs%500 == 0 { // or it would keep every tree
			check(s.Close())
			s = must(store.OpenMemory(nil))
		}
		all := vfs.NewWorkspaces(s, nil)
		all.Options().Connectors = map[string]connector.Driver{"strict": {Open: func(context.Context, string, []byte) (connector.Connector, error) {
			return strictSource{t}, nil
		}}}
		defer func() {
			for _, name := range must(all.List()) {
				check(all.Drop(name))
			}
			check(all.Close())
		}()
		top := forge(s, entries)
		rec := record.Workspace{State: record.State{Tree: top, Base: forge(s, "")}, Scratch: forge(s, "d tmp"), Quota: record.Quota{Bytes: 1 << 20}}
		rec.Setup = must(record.PutSetup(s, record.Setup{Routes: []record.Route{{Path: "/src", Source: "strict:x", Private: true}}}))
		check(rec.AddPin(s, record.Pin{Snapshot: must(record.PutSnapshot(s, record.Snapshot{Tree: top, Base: top})).Snapshot, Tree: top, Base: top, Label: "s"}))
		check(s.MoveRoot("workspace/w", store.Digest{}, must(record.Put(s, rec))))
		w := must(all.Open("w"))
		eachCommand(commands, func(verb, a, b string) { _ = try(t, w, verb, a, b) })
		check(w.Sync())
		if damage := must(all.Check(t.Context(), nil)); len(damage) > 0 {
			t.Error(damage)
		}
	})
}

func try(t *testing.T, w *vfs.Workspace, verb, a, b string) (err error) {
	ctx, settle := t.Context(), vfs.Settle(len(a)%4)
	change := func(op func(f *vfs.Files) error) error { return w.Record(verb, op) }
	switch verb {
	case "open": // and leave it so
		_, err = w.Open(a)
	case "read":
		var file *vfs.File
		if file, err = w.Open(a); err == nil {
			_, _ = file.ReadDir(-1)
			_, _ = file.Read(make([]byte, 10))
			err = file.Close()
		}
	case "write":
		err = change(func(f *vfs.Files) error { return f.WriteFile(a, []byte(b), 0o644) })
	case "mkdir":
		err = w.MkdirAll(a, 0o755)
	case "chmod":
		err = w.Chmod(a, 0o700)
	case "link":
		err = w.Link(a, b)
	case "mv":
		err = change(func(f *vfs.Files) error { return f.Rename(a, b) })
	case "cp", "graft":
		var from vfs.Tree
		if from, err = w.Tree(a); err != nil || from.Usage().Files+from.Usage().Dirs > 50 {
			return err
		} else if verb == "graft" {
			return w.Graft(b, from)
		}
		err = w.Update(verb, func(f *vfs.Files) error { return f.Graft(b, from) })
	case "rm":
		err = change(func(f *vfs.Files) error { return f.RemoveAll(a) })
	case "restore":
		err = w.RestorePath(cmp.Or(b, "s"), a)
	case "undo":
		_, _, err = w.Undo(ctx, "", settle)
	case "merge":
		_, err = w.Merge(ctx, w, "s", settle)
	case "log":
		_, err = w.Log(ctx, a)
	case "diff":
		var base, files vfs.Tree
		if base, files, err = w.SinceBase(""); err == nil {
			_, _ = files.Files().ReadDir("src")
			_, err = vfs.Diff(ctx, base, files)
		}
	case "apply": // the workspace came from no directory, so these reach only the route
		_, err = source.Apply(ctx, w, "", &source.ApplyOptions{Force: a != ""})
	case "refresh":
		_, err = source.Refresh(ctx, w, settle, nil)
	case "detach":
		err = w.Detach("/src")
	}
	return err
}
