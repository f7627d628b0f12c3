package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// readmeLines returns the lines of the README's blocks in a language, without comments.
func readmeLines(t *testing.T, language string) (lines []string) {
	comment := regexp.MustCompile(`\s+(#|//) .*`)
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(repoFile("README.md"), -1) {
		for line := range strings.Lines(block[1]) {
			if line = strings.TrimSpace(comment.ReplaceAllString(line, "")); line != "" {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 {
		t.Fatalf("the README has no %s", language)
	}
	return lines
}

func repoFile(name string) string { return string(must(os.ReadFile(filepath.Join("../..", name)))) }

func isMake(line string) bool { return strings.HasPrefix(line, "make ") }

func TestWhatTheREADMEShowsIsRunElsewhere(t *testing.T) {
	for _, line := range readmeLines(t, "sh") {
		if isMake(line) && !strings.Contains(repoFile(".ci/run"), "\n"+line+"\n") {
			t.Errorf(".ci/run does not run %q", line)
		}
	}
	for _, line := range readmeLines(t, "go") {
		if !strings.Contains(repoFile("host/example_test.go"), line) {
			t.Errorf("the example does not have %q", line)
		}
	}
}

// It runs them as they stand, in a new home, where "make demo" has left its tool.
func TestIntegrationTheREADMEsCommands(t *testing.T) {
	needIntegration(t)
	needSandbox(t)
	home := t.TempDir()
	u := newUser(t, "unused", "HOME="+home, "XDG_DATA_HOME=", "CAIRN_STORE=")
	build := exec.Command("go", "build", "-o", filepath.Join(u.dir, "bin/wreck.wasm"), "../../wasi/internal/guests/wreck")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	check(build.Run())
	u.want("", `mkdir -p ~/project/src && echo '// TODO: write it' > ~/project/src/main.go && cp -a ~/project ~/before`)

	out, err := u.shell("set -e\n" + strings.Join(slices.DeleteFunc(readmeLines(t, "sh"), isMake), "\n")).CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	for _, want := range []string{"/src/main.go:1:// TODO", "+./src/main.go:1:// TODO", "1 emptied", "\nsrc\ntodo.txt\n"} {
		if !strings.Contains(string(out), want) {
			t.Errorf("they did not print %q:\n%s", want, out)
		}
	}
	u.want("", "cairn diff task-1 task-2 && cmp ~/before/src/main.go ~/project/src/main.go && test -s ~/project/todo.txt && test -d ~/.local/share/cairn")
}
