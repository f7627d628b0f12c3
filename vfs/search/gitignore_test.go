package search_test

import (
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/pattern"
	"github.com/cairn/cairn/vfs/search"
)

// twinTrees is one tree, both on the host and in a workspace.
type twinTrees struct {
	host  string
	files *vfs.Files
}

// write does nothing if the name is taken, or lies below a file.
func (tw twinTrees) write(name, text string) {
	if _, err := os.Lstat(tw.host + name); !os.IsNotExist(err) || os.MkdirAll(tw.host+path.Dir(name), 0o755) != nil {
		return
	}
	check(tw.files.MkdirAll(path.Dir(name), 0o755))
	if target, ok := strings.CutPrefix(text, "-> "); ok {
		check(os.Symlink(target, tw.host+name))
		check(tw.files.Symlink(target, name))
		return
	}
	check(os.WriteFile(tw.host+name, []byte(text), 0o644))
	check(tw.files.WriteFile(name, []byte(text), 0o644))
}

func (tw twinTrees) initGit(gitDir, exclude string) {
	for name, text := range map[string]string{"HEAD": "ref: refs/heads/main\n", "objects/x": "", "refs/heads/.x": "", "info/exclude": exclude} {
		tw.write(gitDir+name, text)
	}
}

func (tw twinTrees) git(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = tw.host+dir, []string{"HOME=" + filepath.Dir(tw.host), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

// untracked asks git, and asks again in each repository that it meets.
func (tw twinTrees) untracked(dir string) (paths []string) {
	cmd := tw.git(dir, "ls-files", "-z", "-o", "--exclude-standard")
	for name := range strings.SplitSeq(string(must(cmd.Output())), "\x00") {
		if strings.HasSuffix(name, "/") {
			paths = append(paths, tw.untracked(dir+name)...)
		} else if name != "" {
			paths = append(paths, dir+name)
		}
	}
	slices.Sort(paths)
	return paths
}

func drawIgnoreFile(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		"a", "b", "*", "*", "**", "?", "ab", ".o", "***", "??", "é", "A", "1", " ", `\ `, `\\`, `\`, `\*`, `\a`, `\#`, `\!`, "#", "!", "{a,b}", "\t", "\x00",
		"[ab]", "[!a]", "[^b]", "[a-c]", "[b-a]", "[]a]", "[!]]", "[a-]", "[-a]", `[\]]`, `[A-\]]`, "[a/b]", "[é]", "[", "]", "[a-b-z]",
		"[[:alpha:]]", "[![:lower:]1]", "[[:punct:]]", "[[:space:]]", "[[:digit:]-b]", "[[:none:]a]", "[[:a]", "[[:]", "[:alpha:]",
	})
	var text strings.Builder
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "part") }
	text.WriteString(pick("", "", "\ufeff"))
	for range rapid.IntRange(1, 6).Draw(t, "rules") {
		var segments []string
		for range rapid.SampledFrom([]int{1, 1, 2, 2, 3}).Draw(t, "segments") {
			segment := pick("a", "b", "**", "*", "", "", "", "")
			if segment == "" {
				segment = strings.Join(rapid.SliceOfN(pieces, 1, 2).Draw(t, "segment"), "")
			}
			// Some versions of git take "a**/b" for "a" and then "**/b", against its manual.
			if strings.HasSuffix(segment, "**") && strings.Trim(segment, "*") != "" {
				segment += "b"
			}
			segments = append(segments, segment)
		}
		text.WriteString(pick("", "", "!") + pick("", "", "/") + strings.Join(segments, pick("/", "/", "/", "/", `\/`, "//")))
		text.WriteString(pick("", "", "", "/", "  ", "/ ") + pick("\n", "\r\n", "\n\n"+strings.Repeat("none\n", 62)))
	}
	return strings.TrimSuffix(text.String(), pick("", "\n"))
}

var oddNames = []string{
	"a", "b", "c", "ab", "a.o", "é", "A", "1", " ", "a ", `\`, `a\`, "*", "#", "#a", "!", "!a", "{a,b}", "]", "[", "-", ":", "\t", "\v", "a\r",
}

func needGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs git")
	}
}

// Names that need not exist let each rule meet many more of them than a tree does.
func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	needGit(t)
	tw := twinTrees{t.TempDir() + "/tree", newFiles(t)}
	tw.initGit("/.git/", "")
	var paths []string
	for _, dir := range []string{"", "a/", "b/", "ab/", "a/b/", "a/a/b/", "b/a/a/"} {
		for _, name := range oddNames {
			paths = append(paths, dir+name)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := drawIgnoreFile(t)
		check(os.WriteFile(tw.host+"/.gitignore", []byte(text), 0o644))
		cmd := tw.git("/", "check-ignore", "-z", "--stdin")
		cmd.Stdin = strings.NewReader("./" + strings.Join(paths, "\x00./"))
		out, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != 1 { // which says that none is ignored
			check(err)
		}
		rules := (*pattern.Ignore)(nil).With("", []byte(text))
		for _, name := range paths {
			got := rules.Ignores(name, false)
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				got = got || rules.Ignores(dir, true)
			}
			if want := strings.Contains("\x00"+string(out), "\x00./"+name+"\x00"); got != want {
				t.Fatalf("%q ignores %q: got %v", text, name, got)
			}
		}
	})
}

func TestGitIgnoreAgreesWithGit(t *testing.T) {
	needGit(t)
	temp := t.TempDir()
	if check(os.WriteFile(temp+"/case", nil, 0o644)); os.Remove(temp+"/CASE") == nil {
		t.Skip("needs a filesystem that tells case apart")
	}
	dirs := rapid.SampledFrom([]string{"/", "/a/", "/b/", "/a/b/", "/a/a/", "/b/a/b/", "/ab/é/", "/[a]/"})
	names := rapid.SampledFrom(oddNames)
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue { // trees on the host are slow to make
		check(checks.Value.Set("25"))
		defer func() { check(checks.Value.Set(checks.DefValue)) }()
	}
	files := newFiles(t)
	rapid.Check(t, func(t *rapid.T) {
		tw := twinTrees{temp + "/tree", files}
		check(os.RemoveAll(tw.host))
		for _, info := range must(files.Unwrap().Root().ReadDir("", 1000)) {
			check(files.RemoveAll(info.Name))
		}
		tw.initGit("/.git/", drawIgnoreFile(t))
		switch dir := dirs.Draw(t, "nested"); rapid.IntRange(0, 4).Draw(t, "kind") {
		case 2:
			tw.initGit(dir+".git/", drawIgnoreFile(t))
		case 3:
			tw.initGit("/.git/modules/m/", drawIgnoreFile(t))
			tw.write(dir+".git", "gitdir: "+strings.Repeat("../", strings.Count(dir, "/")-1)+".git/modules/m\n")
		case 4:
			tw.write(dir+"rules", "*\n")
			tw.write(dir+".gitignore", "-> rules")
		}
		for _, dir := range rapid.SliceOfN(dirs, 1, 4).Draw(t, "with rules") {
			tw.write(dir+".gitignore", drawIgnoreFile(t))
		}
		for range 40 {
			tw.write(dirs.Draw(t, "dir")+names.Draw(t, "name"), "x")
		}
		dir := dirs.Draw(t, "dir")
		tw.write(dir+names.Draw(t, "symlink"), "-> "+strings.Repeat("../", strings.Count(dir, "/")-1)+".git/info")

		all := tw.untracked("/")
		for _, dir := range []string{"/", dirs.Draw(t, "start")} {
			if info, err := os.Lstat(tw.host + path.Clean(dir)); err != nil || !info.IsDir() {
				continue
			}
			want := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.HasPrefix(name, dir) })
			if search.Ignored(files, dir) { // a search that starts in it is not held to that
				if len(want) > 0 {
					t.Fatalf("%s is ignored, and git lists %q", dir, want)
				}
				continue
			}
			var found, grepped []string
			for f, err := range search.Find(t.Context(), files, search.FindQuery{Glob: "**", Path: dir, GitIgnore: true}) {
				if check(err); !f.IsDir() {
					found = append(found, f.Path)
				}
			}
			if !slices.Equal(found, want) {
				t.Fatalf("in %s:\ngot  %q\nwant %q", dir, found, want)
			}
			for line, err := range search.Grep(t.Context(), files, search.GrepQuery{Pattern: "^x$", Path: dir, GitIgnore: true}) {
				grepped = append(grepped, must(line.Path, err))
			}
			want = slices.DeleteFunc(want, func(name string) bool {
				text, _ := files.ReadFile(name)
				return string(text) != "x"
			})
			if !slices.Equal(grepped, want) {
				t.Fatalf("grep in %s:\ngot  %q\nwant %q", dir, grepped, want)
			}
		}
	})
}
