package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/vfs"
)

func TestGlobsAndWhatGitIgnores(t *testing.T) {
	d := newDesk(t, "src/app/main.py", "needle\n", ".gitignore", "build/\n*.log\n", "build/gen.py", "needle\n", "build/b.log", "needle\n", ".git/hook.py", "needle\n")
	for _, pattern := range []string{"*.py", "**/*.py", "src/**/*.py", "/src/*/m*.{py,go}", "./src/**", filepath.Join(d.dir, "src/**/*.py")} {
		d.ok("glob", args{"pattern": pattern}, "/src/app/main.py\n", "!gen.py", "!hook.py")
		d.ok("grep", args{"pattern": "needle", "glob": pattern}, "/src/app/main.py:1:needle\n", "!gen.py", "!hook.py")
	}
	d.ok("glob", args{"pattern": "/*.py"}, "No files")
	d.ok("glob", args{"pattern": "*/"}, "/src\n/src/app\n")
	for _, pattern := range []string{"app/*.py", "/src/app/*.py", "*.py"} {
		d.ok("glob", args{"pattern": pattern, "path": "src"}, "/src/app/main.py\n")
		d.ok("grep", args{"pattern": "needle", "glob": pattern, "path": "src"}, "/src/app/main.py:1")
	}
	d.ok("glob", args{"pattern": "*", "path": "build"}, "/build/b.log\n/build/gen.py\n")
	d.ok("glob", args{"pattern": "build/*.py"}, "/build/gen.py\n")
	d.ok("grep", args{"pattern": "needle", "path": "build", "output_mode": "files_with_matches"}, "/build/b.log\n/build/gen.py\n")
	d.ok("grep", args{"pattern": "NEEDLE", "path": ".git", "output_mode": "count", "ignore_case": true}, "/.git/hook.py:1\n")
	d.fails("glob", args{"pattern": "[a"}, "unclosed")
	d.ok("ls", args{"depth": 2}, "  .git/  (1 entry)\n", "  build/  (2 entries)\n", "  src/\n    app/  (1 entry)\n")
	d.ok("ls", args{"path": "src/app"}, "/src/app/main.py  7 bytes  2")
}

func TestGrep(t *testing.T) {
	d := newDesk(t, "a", "1\n2 a.c\n3\n4\n5\n6 abc\n7\n", "b", "abc\n")
	d.ok("grep", args{"pattern": "a.c"}, "/a:2:", "!abc")
	d.ok("grep", args{"pattern": "a.c", "regex": true, "context": 1, "path": "a"}, "/a-1-1\n/a:2:2 a.c\n/a-3-3\n--\n/a-5-5\n/a:6:6 abc\n/a-7-7\n")
	d.ok("grep", args{"pattern": "a.c", "regex": true, "max_count": 2}, "Stopped at 2", "!/b")
	d.ok("grep", args{"pattern": "a.c", "regex": true, "max_count": 3}, "!Stopped", "/b")
	d.ok("grep", args{"pattern": "x|y"}, "set regex")
	d.fails("grep", args{"pattern": "(", "regex": true}, "missing closing")
	d.fails("grep", args{"pattern": "a", "output_mode": "files"}, "files_with_matches")
}

func TestPaths(t *testing.T) {
	const spaced, decomposed = "/a\u00a0b.txt", "/cafe\u0301.md"
	d := newDesk(t, "src/main.go", "x", spaced, "y", decomposed, "z", "new\nline", "n", "l\xe9", "l")
	d.ok("ls", nil, spaced, decomposed, `"/new\nline"`, `"/l\xe9"`)
	for path, text := range map[string]string{spaced: "y", decomposed: "z", `"/new\nline"`: "n", `"/l\xe9"`: "l", "./src//main.go": "x", "/../src/../src/main.go": "x"} {
		d.ok("read_file", args{"file_path": path}, "\t"+text+"\n")
	}
	d.fails("read_file", args{"file_path": "/caf\u00e9.md"}, "did you mean "+decomposed, `cafe\u0301`)
	d.fails("read_file", args{"file_path": "/a b.txt"}, "did you mean "+spaced)
	for _, wrong := range []string{"/src/mian.go", "/scr/main.go", "main.go", `src\main.go`, "/src/Main.go"} {
		d.fails("read_file", args{"file_path": wrong}, "did you mean /src/main.go")
		d.fails("edit_file", edit(wrong, "x", "y"), "did you mean /src/main.go")
	}
	d.ok("write_file", args{"file_path": filepath.Join(d.dir, "src/new.go"), "content": "new"}, "a path on the host", "Wrote 3 bytes to /src/new.go")
	d.holds("/src/new.go", "new")
	if _, err := os.Stat(filepath.Join(d.dir, "src/new.go")); err == nil {
		t.Error("it reached the host")
	}
	d.ok("ls", args{"path": d.dir}, "/src/")
	d.fails("ls", args{"path": d.dir + "x"}, "no such")
}

func TestChangesAndRegret(t *testing.T) {
	d := newDesk(t, ".env", "KEY=1\r\n", "a", "a", "b", "b", "run.sh", "echo 1\n", "dir/f", "f")
	other := d.with(&agent.Options{Actor: "other", Tools: []string{"default", "apply"}})
	d.fails("move", args{"source": "a", "destination": "b"}, "overwrite")
	d.holds("a", "a")
	d.holds("b", "b")
	d.ok("write_file", args{"file_path": ".env", "content": "oops\n"}, "CRLF")
	other.ok("edit_file", edit("run.sh", "1", "2"))
	d.ok("undo", nil, "write /.env")
	d.holds(".env", "KEY=1\r\n")
	d.holds("run.sh", "echo 2\n")
	d.fails("undo", nil, "nothing left")

	version := d.ok("write_file", args{"file_path": "a", "content": "mine"})["version"]
	if read := d.ok("read_file", args{"file_path": "a"})["version"]; read != version {
		t.Errorf("wrote %v, read %v", version, read)
	}
	other.ok("write_file", args{"file_path": "a", "content": "theirs", "if_version": version})
	d.fails("write_file", args{"file_path": "a", "content": "again", "if_version": version}, "conflict")
	d.fails("undo", nil, "conflict", "/a")

	d.ok("snapshot", args{"label": "s"})
	d.fails("transaction", args{"plan": args{"ops": []args{{"op": "delete", "path": "dir"}, {"op": "delete", "path": "nope"}}}}, "op 2")
	d.holds("dir/f", "f")
	d.ok("transaction", args{"plan": args{"ops": []args{{"op": "delete", "path": "dir"}, {"op": "move", "path": "b", "to": "c/d"}}}}, "2 ops")
	d.ok("diff", args{"from": "s", "names_only": true}, "R /b -> /c/d\n", "D /dir/f\n")
	d.ok("history", args{"path": "run.sh"}, "other  edit /run.sh", "!/.env")
	d.ok("restore", args{"snapshot": "s", "path": "dir"})
	d.holds("dir/f", "f")
	d.fails("restore", args{"snapshot": "nope"}, "history lists")
	d.fails("delete", args{"file_path": "/"})

	d.fails("apply", nil, "not served")
	other.ok("apply", args{"path": "run.sh"}, "M /run.sh", "!/a")
	if info := must(os.Stat(filepath.Join(d.dir, "run.sh"))); info.Mode()&0o100 == 0 || string(must(os.ReadFile(filepath.Join(d.dir, "run.sh")))) != "echo 2\n" {
		t.Errorf("the host has %v", info.Mode())
	}
}

func TestADeletionIsDurable(t *testing.T) {
	dir, from := t.TempDir(), newDesk(t, "f", "f").dir
	h := must(host.Open(dir, nil))
	must(h.Create(t.Context(), "w", from, nil))
	check(must(agent.New(h, "w", nil)).Call(t.Context(), "delete", []byte(`{"file_path":"f"}`)).Err)
	check(h.Close())
	h = must(host.Open(dir, nil))
	defer h.Close()
	if _, err := must(h.Workspace("w")).Stat("f"); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
}

func TestParallelEditsAllLand(t *testing.T) {
	const writers, rounds = 6, 15
	d := newDesk(t)
	team := must(d.host.Create(t.Context(), "team", "", nil))
	for _, r := range []vfs.Route{{Path: "/team", Source: "ws:team", Write: true}, {Path: "/mem", Source: "mem:"}, {Path: "/host", Source: "dir:" + t.TempDir(), Write: true}} {
		check(d.w.Attach(r))
	}
	lines := func(round int) (text string) {
		for i := range writers {
			text += fmt.Sprintf("<%d:%d>\n", i, round)
		}
		return text
	}
	inTeam := &desk{T: t, agent: must(agent.New(d.host, team.Name(), nil))}
	for _, path := range []string{"/f", "/team/f", "/mem/f", "/host/f"} {
		d.ok("write_file", args{"file_path": path, "content": lines(0)})
		var wg sync.WaitGroup
		for i := range writers {
			wg.Go(func() {
				d, path := d, path
				if path == "/team/f" && i%2 == 0 {
					d, path = inTeam, "/f"
				}
				for round := range rounds {
					d.ok("edit_file", edit(path, fmt.Sprintf("<%d:%d>", i, round), fmt.Sprintf("<%d:%d>", i, round+1)))
				}
			})
		}
		wg.Wait()
		d.holds(path, lines(rounds))
	}
	d.fails("transaction", args{"plan": []args{{"op": "write", "path": "/g", "content": ""}, {"op": "delete", "path": "/mem/f"}}}, "live route")
	d.ok("move", args{"source": "/host/f", "destination": "/team/sub/"}, "live route at /team")
	d.fails("undo", nil, "no undo reaches")
	d.ok("write_file", args{"file_path": "/tmp/f", "content": ""}, "scratch space")
	d.fails("undo", nil, "no undo reaches")
	d.ok("move", args{"source": "/mem/f", "destination": "/only"})
	d.fails("undo", nil, "no undo reaches")
	d.ok("undo", nil, "edit /f")
	d.ok("move", args{"source": "/only", "destination": "/mem/f"})
	if text := must(d.agent.Instructions(t.Context())); !strings.Contains(text, "/host, /team") {
		t.Error(text)
	}
	d.ok("grep", args{"pattern": "<0:", "output_mode": "files_with_matches"}, "/f\n/mem/f\n/team/f\n/team/sub/f\n", "!/host")
	d.ok("diff", args{"names_only": true}, "A /f\n", "!/g", "!team")
}

func TestLargeResultsAreSaved(t *testing.T) {
	d := newDesk(t, ".gitignore", "*.txt\n", "f", strings.Repeat("a line that matches "+strings.Repeat("x", 80)+"\n", 900)+"matches at last\n").with(&agent.Options{ReadOnly: true})
	data := d.ok("grep", args{"pattern": "matches"}, "/f:1:", "Cut after", inner.ResultsDir)
	saved := data["saved_to"].(string)
	if rows := len(data["matches"].([]any)); rows == 0 || rows > 100 || data["truncated"] != true {
		t.Errorf("%d rows", rows)
	}
	d.ok("read_file", args{"file_path": saved, "offset": -1}, "/f:901:matches at last")
	d.ok("grep", args{"pattern": "at last", "path": inner.ResultsDir}, saved)
	d.ok("diff", nil, "Nothing has changed")
	d.fails("write_file", args{"file_path": "x", "content": ""}, "not served")

	check(d.w.Chtimes(saved, time.Time{}, time.Now().Add(-25*time.Hour)))
	d.fails("read_file", args{"file_path": saved}, "no such")
	check(d.w.SetQuota(vfs.Quota{Bytes: 1}))
	d.ok("grep", args{"pattern": "matches"}, "/f:1:", "could not be saved")
}

func TestSecretsSurviveEditsAndUndo(t *testing.T) {
	const line = "url: postgres://app:hunter2@db/app\n"
	d := newDesk(t, "conf", line+"port: 1\n")
	check(d.w.SetPolicy("redact: true"))
	version := d.ok("read_file", args{"file_path": "conf"}, "app:*******@db")["version"]
	if version == must(host.Version(d.w.Files, "conf")) {
		t.Error("a guess at the secret can be checked against the version")
	}
	wrong, _ := d.call("edit_file", edit("conf", "app:hunter3", "x"))
	if right, _ := d.call("edit_file", edit("conf", "app:hunter2", "x")); right.Err == nil || right.Text != wrong.Text {
		t.Errorf("a right guess gets %q, and a wrong one %q", right.Text, wrong.Text)
	}
	d.ok("edit_file", args{"file_path": "conf", "old_string": "*******@db/app\nport: 1", "new_string": "*******@db2/app\nport: 2", "if_version": version})
	d.holds("conf", "url: postgres://app:hunter2@db2/app\nport: 2\n")
	d.ok("undo", nil)
	d.ok("write_file", args{"file_path": "mine", "content": line})
	d.ok("undo", nil)
	d.holds("conf", line+"port: 1\n")
}

func TestACallEndsWithItsContext(t *testing.T) {
	d := newDesk(t, "d/f", "x")
	for range 40 { // at no cost, a tree that no search can finish
		tree := must(d.w.Tree("/d"))
		check(errors.Join(d.w.RemoveAll("/d"), d.w.Mkdir("/d", 0o755), d.w.Graft("/d/a", tree), d.w.Graft("/d/b", tree)))
	}
	check(d.w.WriteFile("long", []byte(strings.Repeat("word ", 600_000)), 0o644))
	for arguments, tool := range map[string]string{
		`{"pattern":"y"}`: "grep", `{"pattern":"*y"}`: "glob", `{"pattern":"(\\w+\\s*){900}\\d","regex":true,"path":"long"}`: "grep",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if result := d.agent.Call(ctx, tool, []byte(arguments)); !errors.Is(result.Err, context.DeadlineExceeded) {
			t.Errorf("%s: %q", tool, result.Text)
		}
		cancel()
	}
	d.fails("read_file", args{"file_path": "nope"}, "no such")
}

func TestWhatIsHiddenStaysSoWhenItIsCopiedOrApplied(t *testing.T) {
	d := newDesk(t, "secrets/key", "k", "pub/f", "f", "cfg", "settings\n", "a/conf", "postgres://app:hunter2@db\n").with(&agent.Options{Tools: []string{"default", "apply"}})
	check(errors.Join(d.w.Link("secrets/key", "pub/link"), d.w.Rename("cfg", ".env"), d.w.SetPolicy("rules: [{deny: read, paths: [/secrets, /.env]}]")))
	d.fails("move", args{"source": "pub", "destination": "/tmp/pub"}, "policy")
	d.fails("apply", args{"path": "cfg"}, "only the owner")
	if _, err := os.Stat(filepath.Join(d.dir, "cfg")); err != nil {
		t.Error(err)
	}

	check(errors.Join(d.w.SetPolicy("redact: true"), d.w.RemoveAll("a")))
	d.ok("write_file", args{"file_path": "a/conf", "content": "postgres://app:a-guess@db\n"})
	check(d.w.Chmod("a/conf", 0o755))
	d.ok("diff", args{"path": "a", "names_only": true}, "Nothing has changed")
}

func TestArgumentsWithTooManyValuesAreNotDecoded(t *testing.T) {
	d, many := newDesk(t), "["+strings.Repeat("0,", 1<<17)+"0]"
	d.fails("read_many", args{"paths": json.RawMessage(many)}, "131,072 values")
	d.fails("read_many", args{"paths": many}, "131,072 values")
}
