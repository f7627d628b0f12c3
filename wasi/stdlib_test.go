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
			for _, dir := range []string{"src/" + pkg, "lib/time"} {
				check(os.CopyFS(filepath.Join(root, "go", dir), os.DirFS(filepath.Join(goroot, dir))))
			}
			s := newStore(t)
			tree, all := must(source.Import(t.Context(), s, root, nil)), vfs.NewWorkspaces(s)
			check(os.Mkdir(root+"/tmp", 0o755))

			code, args, dir := build("test", "-c", pkg), []string{"-test.short", "-test.v"}, "/go/src/"+pkg
			run := stock(t, code)
			config := wazero.NewModuleConfig().WithArgs(append([]string{"tool"}, args...)...).
				WithEnv("PWD", dir).WithEnv("GOROOT", "/go").WithRandSource(rand.Reader)
			want, wantTop := passed(run(config.WithFSConfig(wazero.NewFSConfig().WithDirMount(root, "/"))))

			var out bytes.Buffer
			err := runner.Run(t.Context(), must(all.Create("ours", tree, "")).Unwrap(),
				wasi.Job{Module: code, Args: args, Dir: dir, Env: []string{"GOROOT=/go"}, Stdout: &out, Stderr: &out})
			t.Logf("on a host directory %d pass; the job ended with %v", wantTop, err)
			for name, output := range map[string]string{
				"wasi":     out.String(),
				"wazerofs": run(config.WithFSConfig(wazerofs.Config(must(all.Create("adapted", tree, "")).Files))),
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
