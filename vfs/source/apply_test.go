//go:build unix

package source_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\n"

// A project is a host directory and a workspace that came from it.
type project struct {
	*vfs.Workspace
	t   *testing.T
	dir string
}

func newProject(t *testing.T, exclude []string, files ...string) *project {
	s, dir := newStore(t), makeDir(t, files...)
	tree := must(source.Import(t.Context(), s, dir, &source.Options{Exclude: exclude, GitIgnore: true}))
	return &project{must(vfs.NewWorkspaces(s, nil).Create("w", tree, &vfs.CreateOptions{Source: vfs.Source{Dir: dir, Exclude: exclude, GitIgnore: true}})), t, dir}
}

type filesystem interface {
	MkdirAll(string, fs.FileMode) error
	ReadFile(string) ([]byte, error)
	WriteFile(string, []byte, fs.FileMode) error
	RemoveAll(string) error
	Rename(string, string) error
	Chmod(string, fs.FileMode) error
	Symlink(string, string) error
}

// script changes files by commands such as "w PATH TEXT; rm PATH; mv FROM TO; s PATH OLD NEW; x PATH; ln TARGET PATH".
func script(f filesystem, commands string) {
	for command := range strings.SplitSeq(commands, ";") {
		switch a := append(strings.Fields(command), "", "", ""); a[0] {
		case "w":
			check(errors.Join(f.MkdirAll(filepath.Dir(a[1]), 0o755), f.WriteFile(a[1], []byte(a[2]), 0o644)))
		case "rm":
			check(f.RemoveAll(a[1]))
		case "mv":
			check(f.Rename(a[1], a[2]))
		case "s":
			check(f.WriteFile(a[1], []byte(strings.Replace(string(must(f.ReadFile(a[1]))), a[2], a[3], 1)), 0))
		case "x":
			check(f.Chmod(a[1], 0o755))
		case "ln":
			check(f.Symlink(a[1], a[2]))
		}
	}
}

func (p *project) onHost(commands string) {
	root := must(os.OpenRoot(p.dir))
	defer root.Close()
	script(root, commands)
}

// listing is each name, with a file's bytes. Commas stand for line ends, and a star for the right to run.
func listing(fsys fs.FS) string {
	var all []string
	check(fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case d.Type().IsRegular():
			all = append(all, name+strings.Repeat("*", int(must(d.Info()).Mode()&1))+"="+strings.ReplaceAll(string(must(fs.ReadFile(fsys, name))), "\n", ","))
		case !d.IsDir():
			all = append(all, name+">"+must(fs.ReadLink(fsys, name)))
		case name != "." && len(must(fs.ReadDir(fsys, name))) == 0:
			all = append(all, name+"/")
		}
		return err
	}))
	return strings.Join(all, " ")
}

func (p *project) host() string { return listing(os.DirFS(p.dir)) }

func (p *project) hostHas(want string) {
	p.t.Helper()
	if got := p.host(); got != want {
		p.t.Errorf("the host has %s\nand not      %s", got, want)
	}
}

func (p *project) apply(opts source.ApplyOptions) (source.Applied, error) {
	return source.Apply(p.t.Context(), p.Workspace, "", &opts)
}

func (p *project) unapplied() (paths []string) {
	changes, _, err := source.Unapplied(p.t.Context(), p.Workspace, "", nil)
	for _, c := range must(changes, err) {
		paths = append(paths, c.Path)
	}
	return paths
}

func conflictsOf(err error) (paths string) {
	if e, ok := errors.AsType[*vfs.ConflictError](err); ok {
		for _, c := range e.Conflicts {
			paths += c.Path + " "
		}
	} else if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(paths)
}

func TestApplyAndRevert(t *testing.T) {
	edit := func(pairs ...string) string {
		return strings.NewReplacer(pairs...).Replace("one,two,three,four,five,six,")
	}
	for _, c := range []struct{ inside, host, conflicts, want string }{
		{"s d/p one 1; x f; w n/e/w x; ln /etc l", "", "", "d/p=" + edit("one", "1") + " f*=f l>/etc n/e/w=x"},
		{"s d/p one 1", "s d/p six 6; w f mine", "", "d/p=" + edit("one", "1", "six", "6") + " f=mine"},
		{"mv d/p q", "s d/p six 6", "", "d/ f=f q=" + edit("six", "6")},
		{"rm d; w d now; rm f; w f/g now", "", "", "d=now f/g=now"},
		{"rm d", "w d/new mine", "", "d/new=mine f=f"},
		{"w d/new x", "rm d", "", "d/new=x f=f"},
		{"rm d; w f same", "rm d; w f same", "", "f=same"},
		{"rm d; w f a; w n a; w clean x", "s d/p one 1; w f b; w n b", "/d/p /f /n", "clean=x f=a n=a"},
		{"s d/p one A", "s d/p one B; s d/p six 6", "/d/p", "d/p=" + edit("one", "A") + " f=f"},
		{"w f a; rm d", "rm f", "/f", "f=a"},
		{"w d/p x", "mv d e; ln e d", "/d", "d/p=x e/p=" + edit() + " f=f"},
	} {
		t.Run(c.inside+" and "+c.host, func(t *testing.T) {
			p := newProject(t, nil, "d/p", poem, "f", "f")
			script(p, c.inside)
			p.onHost(c.host)
			before, changes := p.host(), p.unapplied()
			dry, dryErr := p.apply(source.ApplyOptions{DryRun: true})
			p.hostHas(before)
			done, err := p.apply(source.ApplyOptions{})
			if conflictsOf(err) != c.conflicts || conflictsOf(dryErr) != c.conflicts || len(dry.Changes) != len(done.Changes) {
				t.Fatalf("%v, and in a dry run %v", err, dryErr)
			}
			if err != nil {
				p.hostHas(before)
				must(p.apply(source.ApplyOptions{Force: true}))
			}
			if p.hostHas(c.want); must(p.Modified()) {
				t.Errorf("%v is left", p.unapplied())
			}
			if c.want == before {
				return
			}
			must(source.Revert(t.Context(), p.Workspace, nil))
			if p.hostHas(before); fmt.Sprint(p.unapplied()) != fmt.Sprint(changes) {
				t.Errorf("%v is to apply, and not %v", p.unapplied(), changes)
			}
		})
	}
}

func TestApplyLeavesAloneWhatTheImportLeftOut(t *testing.T) {
	p := newProject(t, []string{"*.key"}, ".gitignore", ".env\nmodules\nout\n", ".env", "secret", "modules/m", "m", "d/a.key", "k", "d/f", "f")
	check(syscall.Mkfifo(p.dir+"/pipe", 0o644))
	script(p, "w .env x; w modules/new x; w pipe x; w out/new x; rm d; w .git/hooks/h x; w sub/.GIT x; w sub/f x")
	if got := fmt.Sprint(p.unapplied()); got != "[/d/f /out/new /sub/f]" {
		t.Error(got)
	}
	if held := heldPaths(must(p.apply(source.ApplyOptions{Force: true}))); held != "/.git /sub/.GIT /.env /modules /pipe" {
		t.Error(held)
	}
	check(os.Remove(p.dir + "/pipe"))
	script(p, "rm pipe")
	const want = ".env=secret .gitignore=.env,modules,out, d/a.key=k modules/m=m out/new=x sub/f=x"
	p.hostHas(want)

	p.onHost("w out/built x")
	must(source.Refresh(t.Context(), p.Workspace, vfs.Report, nil))
	if got := listing(p.FS()); got != ".env=x .git/hooks/h=x .gitignore=.env,modules,out, d/ modules/new=x out/new=x sub/.GIT=x sub/f=x" {
		t.Error(got)
	}
	script(p, "rm d; w d file")
	if _, err := p.apply(source.ApplyOptions{Force: true}); conflictsOf(err) != "/d" {
		t.Error(err)
	}
	must(p.apply(source.ApplyOptions{IncludeGit: true, Paths: []string{".git"}}))
	p.hostHas(strings.NewReplacer(" .gitignore", " .git/hooks/h=x .gitignore", "out/new", "out/built=x out/new").Replace(want))
}

func heldPaths(done source.Applied) string {
	var paths []string
	for _, h := range done.HeldBack {
		paths = append(paths, h.Path)
	}
	return strings.Join(paths, " ")
}

func TestWhatIsHeldBackIsHeldWhole(t *testing.T) {
	p := newProject(t, []string{"out"}, "a", "a", "out/x", "x", "sub/.git/config", "c", "sub/f", "f")
	script(p, "w out/y y; mv a out/a; rm sub; w sub file; w new/.cairn-apply.tmp/x x; w new/z z")
	if held := heldPaths(must(p.apply(source.ApplyOptions{}))); held != "/new/.cairn-apply.tmp /sub/.git /sub /out /a" {
		t.Error(held)
	}
	p.hostHas("a=a new/z=z out/x=x sub/.git/config=c sub/f=f")
}

func TestAHardLinkIsNoWayIntoGit(t *testing.T) {
	p := newProject(t, nil, ".git/config", "mine", "f", "f")
	for _, change := range []func(){
		func() { check(p.Link(".git/config", ".a")) }, func() { script(p, "w .a evil") }, func() { script(p, "w f g; w x x"); check(p.Link("x", "y")) },
	} {
		change()
		must(p.apply(source.ApplyOptions{}))
	}
	p.hostHas(".a=evil .git/config=mine f=g x=x y=x")
	if got := listing(must(p.Fork("base", "fork", nil)).FS()); got != p.host() {
		t.Errorf("the base has %s", got)
	}
}

func TestAChangeToGitignoreUncoversNothing(t *testing.T) {
	p := newProject(t, nil, ".gitignore", ".env", ".env", "secret", "d/.env", "secret", "d/f", "f")
	script(p, "w .gitignore nothing; w d/.gitignore !.env; w .env evil")
	for range 2 {
		must(p.apply(source.ApplyOptions{Force: true}))
	}
	must(source.Refresh(t.Context(), p.Workspace, vfs.Report, nil))
	if got := listing(p.FS()); strings.Contains(got, "secret") || strings.Contains(p.host(), "evil") {
		t.Errorf("%s; the host has %s", got, p.host())
	}
}

func TestTooManyIgnoreRulesStopARefreshAndNotARevert(t *testing.T) {
	for _, file := range []string{".gitignore", "d/.gitignore"} {
		p := newProject(t, nil, ".gitignore", ".env", "d/f", "f")
		was := p.host()
		script(p, "w d/f changed")
		check(p.WriteFile(file, []byte(strings.Repeat("#\n", 1<<19)), 0o644))
		must(p.apply(source.ApplyOptions{}))
		if _, err := source.Refresh(t.Context(), p.Workspace, vfs.Report, nil); err == nil || !strings.Contains(err.Error(), filepath.FromSlash(file)+": too many ignore rules") {
			t.Errorf("a refresh with a large %s: %v", file, err)
		}
		must(source.Revert(t.Context(), p.Workspace, nil))
		if p.host() != was {
			t.Errorf("with a large %s, the host has %.200s", file, p.host())
		}
	}
}

func TestAHostEditDuringAnApplyIsNotLost(t *testing.T) {
	for _, finish := range []bool{true, false} {
		p := newProject(t, nil, "a", "a", "b", "b", "c", "c")
		script(p, "w a A; w b B; w c C")
		if _, err := p.apply(source.ApplyOptions{Progress: func(int64, int64) { p.onHost("w b mine") }}); err == nil {
			t.Fatal("it did not notice")
		}
		if finish {
			if _, err := p.apply(source.ApplyOptions{}); conflictsOf(err) != "/b" {
				t.Fatal(err)
			}
			must(p.apply(source.ApplyOptions{Force: true}))
			p.hostHas("a=A b=B c=C")
			must(source.Revert(t.Context(), p.Workspace, nil))
		}
		must(source.Revert(t.Context(), p.Workspace, nil))
		p.hostHas("a=a b=mine c=c")
	}
}

func TestApplyFollowsNoSymlink(t *testing.T) {
	outside := makeDir(t, "f", "outside")
	p := newProject(t, nil, "d/f", "f", "g", "g", ".git/hooks/h", "h", "e/f", "f")
	p.onHost("rm d; ln " + outside + " d; rm g; ln " + outside + "/f g")
	script(p, "w d/f x; w g x; w e/h x")
	swapped := false
	_, err := p.apply(source.ApplyOptions{Force: true, Progress: func(int64, int64) {
		if !swapped { // after the plan was made
			p.onHost("rm e; ln .git/hooks e")
			swapped = true
		}
	}})
	if got := listing(os.DirFS(outside)); got != "f=outside" || !strings.Contains(fmt.Sprint(err), "/e/h: it changed on the host") {
		t.Errorf("%s, %v", got, err)
	}
	must(p.apply(source.ApplyOptions{Force: true}))
	if got := listing(os.DirFS(outside)); got != "f=outside" || !strings.HasPrefix(p.host(), ".git/hooks/h=h d/f=x e/") {
		t.Errorf("%s; %s", got, p.host())
	}
}

func TestApplyWritesOnlyModesThatAreSafe(t *testing.T) {
	p := newProject(t, nil, "f", "f")
	script(p, "w d/g g")
	check(errors.Join(p.Chmod("f", 0o755|fs.ModeSetuid|fs.ModeSetgid), p.Chmod("d/g", 0o200), p.Chmod("d", 0o555)))
	must(p.apply(source.ApplyOptions{}))
	if got := fmt.Sprint(must(os.Stat(p.dir+"/f")).Mode(), must(os.Stat(p.dir+"/d/g")).Mode(), must(os.Stat(p.dir+"/d")).Mode()); got != "-rwxr-xr-x -rw------- drwxr-xr-x" {
		t.Error(got)
	}
	must(source.Revert(t.Context(), p.Workspace, nil))
	p.hostHas("f=f")
}

func TestApplyOfPathsSnapshotsAndForks(t *testing.T) {
	p := newProject(t, nil, "p", poem, "d/a", "a", "d/b", "b")
	script(p, "mv p q; w d/a 1; w d/b 1; w n/x 1; w n/y 1")
	must(p.apply(source.ApplyOptions{Paths: []string{"/q", "d/a", "n/x"}}))
	p.hostHas("d/a=1 d/b=b n/x=1 q=one,two,three,four,five,six,")
	if _, err := p.apply(source.ApplyOptions{Paths: []string{"typo"}}); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}

	must(p.Snapshot("reviewed", ""))
	script(p, "w d/b later; s q one 1")
	must(source.Apply(t.Context(), p.Workspace, "reviewed", nil))
	p.hostHas("d/a=1 d/b=1 n/x=1 n/y=1 q=one,two,three,four,five,six,")

	fork := must(p.Fork("", "fork", nil))
	script(fork, "rm n")
	must(source.Apply(t.Context(), fork, "", nil))
	p.onHost("s q 1 I")
	if must(p.Merge(t.Context(), fork, "", vfs.Report)); p.unapplied() != nil {
		t.Errorf("what the fork applied is to apply again: %v", p.unapplied())
	}
	check(p.Restore("reviewed"))
	must(p.apply(source.ApplyOptions{Paths: []string{"q"}}))
	p.hostHas("d/a=1 d/b=later q=I,two,three,four,five,six,")
}

func TestAnApplyCountsForWhatCameAfterIt(t *testing.T) {
	p := newProject(t, nil, "f", "0", "g", "0")
	script(p, "w f 1; w n 1")
	must(p.Snapshot("v1", ""))
	fork := must(p.Fork("", "fork", nil))
	script(p, "w f 2; rm n")
	must(p.Snapshot("v2", ""))
	p.onHost("w g mine")
	must(source.Refresh(t.Context(), p.Workspace, vfs.Report, nil))
	for _, snapshot := range []string{"v1", "v2"} {
		must(source.Apply(t.Context(), p.Workspace, snapshot, nil))
	}
	p.hostHas("f=2 g=mine")
	must(source.Revert(t.Context(), p.Workspace, nil))
	script(fork, "w f 3; rm n")
	must(source.Apply(t.Context(), fork, "", nil))
	p.hostHas("f=3 g=mine")

	must(p.Merge(t.Context(), fork, "", vfs.Theirs))
	if must(source.Revert(t.Context(), fork, nil)); fmt.Sprint(p.unapplied()) != "[/f /n]" {
		t.Errorf("after its fork's revert, %v is to apply", p.unapplied())
	}
}

// stopAfter is a context that ends at its nth check.
type stopAfter struct {
	context.Context
	left *int
}

func (c stopAfter) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptedApplyCanBeFinishedOrReverted(t *testing.T) {
	interrupted := 0
	for n := 0; ; n++ {
		p := newProject(t, nil, ".gitignore", "out\n", "p", poem, "m", "x\nx\n-\n-\na\n", "d/a", "a", "d/b", "b", "f", "f")
		script(p, "mv p q; rm d; w d file; rm f; w f/g dir; w out/1 x; w out/2 x")
		check(p.WriteFile("m", []byte("x\nx\nx\n-\n-\na\n"), 0))
		p.onHost("s p six 6; s m a A")
		before, left := p.host(), n/2
		_, err := source.Apply(stopAfter{context.Background(), &left}, p.Workspace, "", nil)
		if p.host() == before {
			continue
		}
		if err != nil {
			interrupted++
			p.onHost("w .cairn-apply.tmp half")
		}
		if n%2 == 0 {
			must(p.apply(source.ApplyOptions{}))
			if p.hostHas(".gitignore=out, d=file f/g=dir m=x,x,x,-,-,A, out/1=x out/2=x q=one,two,three,four,five,6,"); must(p.Modified()) {
				t.Error("the base did not move")
			}
		}
		must(source.Revert(t.Context(), p.Workspace, nil))
		if p.hostHas(before); err == nil || t.Failed() {
			break
		}
	}
	if interrupted < 20 {
		t.Errorf("only %d were interrupted", interrupted)
	}
}

func TestRefresh(t *testing.T) {
	p := newProject(t, nil, "p", poem, "gone", "x", "both", "x", "became", "x")
	script(p, "s p one 1; w both inside")
	p.onHost("mv p q; s q six 6; rm gone; w new x; w both host; rm became")
	check(syscall.Mkfifo(p.dir+"/became", 0o644))
	before := listing(p.FS())
	if _, err := source.Refresh(t.Context(), p.Workspace, vfs.Report, nil); conflictsOf(err) != "/both" || listing(p.FS()) != before {
		t.Fatal(err)
	}
	must(source.Refresh(t.Context(), p.Workspace, vfs.Ours, nil))
	if got := listing(p.FS()) + fmt.Sprint(p.unapplied()); got != "became=x both=inside new=x q=1,two,three,four,five,6,[/both /q]" {
		t.Error(got)
	}
	_, _, err := p.Undo(t.Context(), "", vfs.Report)
	if got := listing(p.FS()) + fmt.Sprint(p.unapplied()); err != nil || got != before+"[/both /p]" {
		t.Error(got, err)
	}
}
