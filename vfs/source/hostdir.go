package source

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/cairn/cairn/vfs/internal/tree"
)

// hostDir is a directory of the host that is being read, and the rules that hold in it.
type hostDir struct {
	root     *os.Root
	path     string // from the top
	depth    int
	names    []string
	git      *gitDir     // nil unless git's rules apply
	known    *tree.Entry // what the workspace's base has here; may be nil
	ruledOut bool        // it was entered only for what is known

	last  *tree.Entry // what the last import found here; may be nil
	entry *tree.Entry // complete once its walk's WaitGroup is done
}

func (im *importer) openTop(hostPath string, known *tree.Entry) (d *hostDir, err error) {
	im.storeDir, _ = os.Stat(im.store.Dir())
	if info, _ := os.Stat(hostPath); os.SameFile(im.storeDir, info) {
		return nil, errOwnStore
	}
	d = &hostDir{known: known}
	if d.root, err = os.OpenRoot(hostPath); err != nil {
		return nil, err
	}
	if d.names, err = readNames(d.root); err == nil && im.opts.GitIgnore {
		d.git, err = findGit(hostPath, im.opts.firstIgnores)
	}
	if err != nil {
		return nil, errors.Join(err, d.root.Close())
	}
	return d, nil
}

// enter opens a directory in d, which is described by info.
func (im *importer) enter(d *hostDir, info fs.FileInfo, ruledOut bool) (sub *hostDir, err error) {
	if os.SameFile(im.storeDir, info) {
		return nil, errOwnStore
	}
	name := info.Name()
	sub = &hostDir{path: d.pathOf(name), depth: d.depth + 1, ruledOut: ruledOut}
	if sub.known, err = tree.Child(im.store, d.known, name); err != nil {
		return nil, err
	}
	if sub.root, err = d.root.OpenRoot(name); err != nil {
		return nil, err
	}
	if sub.names, err = readNames(sub.root); err == nil {
		sub.git, err = d.git.enter(name)
	}
	if err != nil {
		_ = sub.root.Close()
		return nil, err
	}
	return sub, nil
}

// rulesOut reports whether the import's options leave out a name in d.
func (im *importer) rulesOut(d *hostDir, name string, isDir bool) bool {
	return d.ruledOut || im.leftOut(d.pathOf(name), isDir) || d.git.leavesOut(name, isDir)
}

func (d *hostDir) pathOf(name string) string {
	if d.path == "" {
		return name
	}
	return d.path + "/" + name
}

func readNames(root *os.Root) ([]string, error) {
	f, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}
