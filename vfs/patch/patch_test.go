package patch_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/patch"
	"github.com/cairn/cairn/vfs/source"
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

// asGitSees lists the files of a tree.
func asGitSees(fsys fs.FS) (lines []string) {
	check(fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type() == fs.ModeSymlink {
			lines = append(lines, fmt.Sprintf("%q to %q", name, must(fs.ReadLink(fsys, name))))
		} else if err == nil && !d.IsDir() {
			lines = append(lines, fmt.Sprintf("%q %v %q", name, must(d.Info()).Mode()&0o100, must(fs.ReadFile(fsys, name))))
		}
		return err
	}))
	return lines
}

// scramble makes random changes. Those that fail are as good as any.
func scramble(r *rand.Rand, w *vfs.Workspace, n int) {
	names := []string{"a", "b", "sp ace", "é", `q"uo\te`, "new\nline", "-", "tab\t"}
	pieces := []string{"one\n", "two\r\n", "three", "\n", "--- a/x\n", "\\ No newline\n", "caf\xe9\n", "\ufeff", strings.Repeat("same\n", 9), "\r"}
	name := func() string {
		return path.Join(names[r.IntN(3)], names[r.IntN(len(names))], names[r.IntN(len(names))])
	}
	for range n {
		at := name()
		for range r.IntN(3) {
			at = path.Dir(at)
		}
		data, _ := w.ReadFile(at)
		if info, _ := w.Lstat(at); info.Mode&fs.ModeSymlink != 0 {
			check(w.Remove(at))
		}
		_ = w.WithParents(at, func() error {
			switch r.IntN(12) {
			case 0:
				return w.RemoveAll(at)
			case 1:
				_ = w.RemoveAll(at)
				return w.Symlink("nowhere "+fmt.Sprint(r.IntN(3)), at)
			case 2, 3:
				return w.Rename(path.Dir(name()), at)
			case 4:
				return w.Chmod(at, []fs.FileMode{0o755, 0o744, 0o700}[r.IntN(3)])
			case 5:
				return w.WriteFile(at, append(data, bytes.Repeat([]byte{0, byte(r.Int()), 7}, r.IntN(90))...), 0o600)
			}
			for range r.IntN(8) {
				data = slices.Insert(data, r.IntN(len(data)+1), []byte(pieces[r.IntN(len(pieces))])...)
			}
			return w.WriteFile(at, data, 0o644)
		})
	}
}

func TestGitAppliesThePatch(t *testing.T) {
	s := must(store.OpenMemory(nil))
	defer s.Close()
	w := must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil))
	r, seen := rand.New(rand.NewPCG(1, 0)), map[string]bool{}
	for range 80 {
		before, dir := must(w.Tree("/")), t.TempDir()
		scramble(r, w, 25)
		after := must(w.Tree("/"))
		var text bytes.Buffer
		check(patch.Write(t.Context(), &text, must(vfs.Diff(t.Context(), before, after)), nil))
		check(source.Export(t.Context(), before, dir, nil))
		git := exec.Command("git", "apply", "--allow-empty")
		git.Dir, git.Stdin, git.Env = dir, bytes.NewReader(text.Bytes()), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := git.CombinedOutput()
		if got, want := asGitSees(os.DirFS(dir)), asGitSees(after.Files().FS()); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v: %s\ngot  %s\nwant %s\n%s", err, out, got, want, text.String())
		}
		for _, kind := range []string{"GIT binary patch", "rename from", "old mode", "new file mode 120000", "deleted file", "# mode change"} {
			if strings.Contains(text.String(), kind) {
				seen[kind] = true
			}
		}
	}
	if len(seen) != 6 {
		t.Errorf("only %v came up", seen)
	}
}
