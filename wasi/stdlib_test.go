package wasi_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
	"github.com/cairn/cairn/wasi"
	"github.com/cairn/cairn/wasi/wazerofs"
)

var passLine = regexp.MustCompile(`(?m)^ *--- PASS: (\S+)`)

func passed(output string) (all map[string]bool, topLevel int) {
	all = map[string]bool{}
	for _, m := range passLine.FindAllStringSubmatch(output, -1) {
		if all[m[1]] = true; !strings.Contains(m[1], "/") {
			topLevel++
		}
	}
	return all, topLevel
}

func TestGosOwnTestsPassWhereTheyDoOnAHostDirectory(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles two large modules twice")
	}
	goroot := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	for pkg, least := range map[string]int{"os": 161, "io/fs": 22} {
		t.Run(pkg, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			check(os.CopyFS(filepath.Join(root, "go/src", pkg), os.DirFS(filepath.Join(goroot, "src", pkg))))
			for _, name := range []string{"go.env", "LICENSE", "CONTRIBUTING.md"} { // the tests' stand-ins for system files
				check(os.WriteFile(filepath.Join(root, "go", name), []byte(name), 0o644))
			}
			s := newStore(t)
			tree, all := must(source.Import(t.Context(), s, root, nil)), vfs.NewWorkspaces(s, nil)
			check(os.Mkdir(root+"/tmp", 0o755))

			code, args, dir := build("test", "-c", pkg), []string{"-test.short", "-test.v"}, "/go/src/"+pkg
			run := stock(t, code)
			config := wazero.NewModuleConfig().WithArgs(append([]string{"tool"}, args...)...).
				WithEnv("PWD", dir).WithEnv("GOROOT", "/go").WithRandSource(rand.Reader)
			want, wantTop := passed(run(config.WithFSConfig(wazero.NewFSConfig().WithDirMount(root, "/"))))

			var out bytes.Buffer
			err := runner.Run(t.Context(), must(all.Create("ours", tree, nil)).Unwrap(),
				wasi.Job{Module: code, Args: args, Dir: dir, Env: []string{"GOROOT=/go"}, Stdout: &out, Stderr: &out})
			if t.Logf("on a host directory %d pass", wantTop); err != nil {
				t.Errorf("%v: %q", err, regexp.MustCompile(`--- FAIL.*`).FindAllString(out.String(), -1))
			}
			for name, output := range map[string]string{
				"wasi":     out.String(),
				"wazerofs": run(config.WithFSConfig(wazerofs.Config(must(all.Create("adapted", tree, nil)).Files))),
			} {
				got, gotTop := passed(output)
				if t.Logf("through %s %d pass", name, gotTop); gotTop < least {
					t.Errorf("through %s fewer than %d pass", name, least)
				}
				for test := range want {
					if !got[test] {
						said := regexp.MustCompile(`(?m)^=== \w+ +`+regexp.QuoteMeta(test)+`\n(    .*\n)+`).FindAllString(output, 3)
						t.Errorf("through %s, %s does not pass:\n%s", name, test, said)
					}
				}
			}
		})
	}
}
