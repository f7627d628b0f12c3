package source

import (
	"io/fs"
	"os"
	"slices"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// A prober looks at the host wherever two trees differ.
type prober struct {
	*applier
	result    *plan
	namesOnly bool // no file is read
	replaying bool // what to leave out has been decided
	host      tree.Draft
	held      []HeldBack
}

func (a *applier) probe(base, target tree.Entry, p *prober) (*plan, error) {
	d, err := a.openTop(a.w.Source().Dir, &base)
	if err != nil {
		return nil, err
	}
	defer d.root.Close()
	p.applier, p.result = a, &plan{seen: map[string]fs.FileInfo{}}
	if info, err := d.root.Stat("."); err == nil && base.Mode != target.Mode {
		p.host.Set(dirLike(info, &base))
	}
	if err := p.dir(d, &target, ""); err != nil {
		return nil, err
	}
	host, err := p.host.Apply(a.store, &base)
	if err != nil {
		return nil, err
	}
	p.result.host = *host
	p.result.target, err = a.holdBack(base, target, p.held)
	return p.result, err
}

// dirLike returns a host directory's entry, with what known has in it.
func dirLike(info fs.FileInfo, known *tree.Entry) *tree.Entry {
	e := newEntry(info.Name(), info.Mode(), info.ModTime())
	if known.IsDir() {
		e.Ref, e.Totals = known.Ref, known.Totals
	}
	return asWritten(&e, known)
}

// asWritten gives a host entry the mode that is known, if it differs only as an apply makes it.
func asWritten(e, known *tree.Entry) *tree.Entry {
	if known != nil && e.Mode == known.Mode.Type()|hostPerm(known.Mode) {
		e.Mode = known.Mode
	}
	return e
}

// dir looks at the names in d that are to change. If a file is to take the place of d or of a directory
// above it, doomed is that path.
func (p *prober) dir(d *hostDir, target *tree.Entry, doomed string) error {
	if slices.Contains(d.names, tempName) && !p.namesOnly && !p.DryRun {
		_ = d.root.Remove(tempName) // or writing here will say why not
	}
	for i := 0; i < len(d.names) && doomed != ""; i++ {
		if known, err := tree.Child(p.store, d.known, d.names[i]); err != nil {
			return err
		} else if known == nil && d.names[i] != tempName {
			reason := "made a file in " + p.w.Name() + ", and a directory in the source that has /" + d.pathOf(d.names[i]) + "; force does not remove that, so move it away"
			p.result.blocked, doomed = append(p.result.blocked, vfs.Conflict{Path: doomed, Reason: reason}), ""
		}
	}
	return p.walk.Children(d.known, target, func(name string, known, target *tree.Entry) error {
		if same, err := p.walk.Equal(known, target); same || err != nil {
			return err
		}
		if _, exists := slices.BinarySearch(d.names, name); exists { // by its exact name, whatever the filesystem folds
			return p.name(d, name, known, target, doomed)
		}
		p.host.At(d.pathOf(name)).Set(nil)
		return nil
	})
}

func (p *prober) name(d *hostDir, name string, known, target *tree.Entry, doomed string) error {
	at := "/" + d.pathOf(name)
	// What the import did not take, for whatever reason, is left alone.
	leaveOut := func(cause error) error {
		if known != nil {
			return entryError(at, cause)
		}
		p.held = append(p.held, HeldBack{Path: at, Reason: "the source has something there that the import left out"})
		return nil
	}
	info, err := d.root.Lstat(name)
	if err != nil {
		return leaveOut(err)
	}
	ruledOut := !p.replaying && p.rulesOut(d, name, info.IsDir())
	if ruledOut && known == nil {
		return leaveOut(nil)
	}
	p.result.seen[at] = info
	if !info.IsDir() {
		e, unreadable, err := p.read(d, info)
		if unreadable != nil {
			return leaveOut(unreadable)
		}
		p.host.At(at).Set(asWritten(e, known))
		return err
	}
	sub, err := p.enter(d, info, ruledOut)
	if err != nil {
		return leaveOut(err)
	}
	defer sub.root.Close()
	if doomed == "" && target != nil && !target.IsDir() {
		doomed = at
	}
	p.host.At(at).Set(dirLike(info, known))
	return p.dir(sub, target, doomed)
}

func (p *prober) read(d *hostDir, info fs.FileInfo) (e *tree.Entry, unreadable, err error) {
	c := &tree.Change{Entry: newEntry(info.Name(), info.Mode(), info.ModTime())}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		unreadable = p.childSymlink(d, c)
	case 0:
		var f *os.File
		if f, unreadable = d.root.OpenFile(info.Name(), readFlags, 0); unreadable == nil && p.namesOnly {
			err = f.Close()
		} else if unreadable == nil {
			unreadable, err = p.file(f, &c.Entry)
		}
	default:
		unreadable = special(info.Mode())
	}
	return &c.Entry, unreadable, err
}
