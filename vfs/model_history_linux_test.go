package vfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

func (m *model) actions() map[string]func(*rapid.T) {
	actions := m.fileActions()
	maps.Copy(actions, map[string]func(*rapid.T){
		"sync": func(*rapid.T) { check(m.w.Sync()) },
		"reopen": func(*rapid.T) {
			m.closeAll()
			check(m.all.Close())
			m.all = vfs.NewWorkspaces(m.store, nil)
			m.w = must(m.all.Open(m.w.Name()))
		},
		"snapshot": func(*rapid.T) {
			id := must(m.w.Snapshot("", "")).ID
			cp(m.real(""), m.dir+"/"+id)
			m.snapshots = append(m.snapshots, id)
		},
		"restore": m.restore, "merge": m.merge, "undo": m.undo,
		"fork": func(*rapid.T) { // the fork carries on, and its parent goes
			parent := m.w.Name()
			m.closeAll()
			m.w, m.snapshots = m.fork(), nil
			check(m.all.Drop(parent))
		},
		"gc": func(t *rapid.T) {
			if rapid.IntRange(0, 2).Draw(t, "really") == 0 {
				check(m.w.DropCheckpoints())
				must(m.all.Collect(t.Context()))
			}
		},
	})
	return actions
}

func (m *model) fork() *vfs.Workspace {
	m.forks++
	return must(m.w.Fork("", fmt.Sprint("fork", m.forks), nil))
}

func (m *model) restore(t *rapid.T) {
	if len(m.snapshots) == 0 {
		t.Skip()
	}
	id, p := m.snapshots[rapid.IntRange(0, len(m.snapshots)-1).Draw(t, "snapshot")], ""
	if name := names.Draw(t, "name"); rapid.Bool().Draw(t, "part") && second(os.Lstat(m.dir+"/"+id+"/"+name)) == nil {
		p = name
	}
	// The files stay open across it, so that matching their nodes is tried too.
	check(m.w.RestorePath(id, "/"+p))
	check(os.RemoveAll(strings.TrimSuffix(m.real(p), "/")))
	cp(m.dir+"/"+id+"/"+p, m.real(p))
	m.closeAll()
}

// someChanges does a few operations that never skip.
func (m *model) someChanges(t *rapid.T) {
	actions := m.fileActions()
	for range rapid.IntRange(1, 4).Draw(t, "changes") {
		actions[rapid.SampledFrom([]string{"mkdir", "rename", "link", "writeFile", "unlink", "removeAll", "symlink", "chmod"}).Draw(t, "change")](t)
		m.compare(t)
	}
}

// contents has what a merge goes by.
func contents(fsys fs.FS) map[string]string {
	all := map[string]string{}
	check(fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if all[name] = must(d.Info()).Mode().String(); d.Type().IsRegular() {
			all[name] += store.Object{Data: must(fs.ReadFile(fsys, name))}.Digest().String()
		} else if !d.IsDir() {
			all[name] += must(fs.ReadLink(fsys, name))
		}
		return err
	}))
	return all
}

func changed(before, after map[string]string) (paths []string) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if before[name] != after[name] {
			paths = append(paths, name)
		}
	}
	return paths
}

// mirror makes the real directory afresh, where times and hard links are the workspace's to choose.
func (m *model) mirror(t *rapid.T) {
	m.closeAll()
	check(os.RemoveAll(m.real("")))
	check(source.Export(t.Context(), must(m.w.Tree("/")), m.real(""), nil))
}

// merge checks changes that are apart against the directories, and that any others are all or nothing.
func (m *model) merge(t *rapid.T) {
	side := &model{w: m.fork(), dir: must(os.MkdirTemp(m.dir, "")), known: m.known}
	cp(m.real(""), side.real(""))
	base := contents(os.DirFS(m.real("")))
	side.someChanges(t)
	m.someChanges(t)
	want, theirs := contents(os.DirFS(m.real(""))), contents(os.DirFS(side.real("")))
	ourPaths, theirPaths := changed(base, want), changed(base, theirs)
	apart := !slices.ContainsFunc(ourPaths, func(a string) bool {
		return slices.ContainsFunc(theirPaths, func(b string) bool {
			return a == "." || b == "." || strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
		})
	})
	_, err := m.w.Merge(t.Context(), side.w, "", vfs.Report)
	if _, conflict := errors.AsType[*vfs.ConflictError](err); conflict && !apart {
		m.compare(t)
		_, err = m.w.Merge(t.Context(), side.w, "", vfs.Settle(rapid.IntRange(1, 3).Draw(t, "settle")))
	}
	check(err)
	for _, name := range theirPaths {
		if want[name] = theirs[name]; want[name] == "" {
			delete(want, name)
		}
	}
	got := contents(m.w.FS())
	if apart && !maps.Equal(got, want) {
		t.Fatalf("the merge gave\n%v\nand not\n%v", got, want)
	}
	if must(m.w.Merge(t.Context(), side.w, "", vfs.Report)); !maps.Equal(got, contents(m.w.FS())) {
		t.Fatal("merging again changed something")
	}
	check(m.all.Drop(side.w.Name()))
	m.mirror(t)
}

func (m *model) undo(t *rapid.T) {
	m.closeAll()
	before, whole := contents(os.DirFS(m.real(""))), m.w
	check(whole.Record("some changes", func(files *vfs.Files) error {
		m.w = whole.As("")
		m.w.Files = files
		m.someChanges(t)
		return nil
	}))
	if m.w = whole; maps.Equal(before, contents(m.w.FS())) {
		return
	}
	later := path.Join("/", fmt.Sprint("later", rapid.IntRange(0, 1).Draw(t, "later")))
	if second(m.w.Lstat(later)) != nil && before[later[1:]] == "" {
		check(m.w.Mkdir(later, 0o755))
		before[later[1:]] = "drwxr-xr-x"
	}
	if _, _, err := m.w.Undo(t.Context(), "", vfs.Report); err != nil || !maps.Equal(before, contents(m.w.FS())) {
		t.Fatalf("the undo (%v) gave\n%v\nand not\n%v", err, contents(m.w.FS()), before)
	}
	m.mirror(t)
}
