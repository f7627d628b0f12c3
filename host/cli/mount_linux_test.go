package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/mount"
)

func needMounts(t *testing.T, programs ...string) {
	h := must(host.OpenMemory(nil))
	defer h.Close()
	must(h.Create(t.Context(), "w", "", nil))
	m, err := mount.New(t.Context(), h, "w", t.TempDir(), nil)
	if err == nil {
		check(m.Close())
	}
	for _, name := range programs {
		_, missing := exec.LookPath(name)
		err = errors.Join(err, missing)
	}
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// mountStep follows an absolute symlink from the mount's top, as a program confined to it would.
func mountStep(root *os.Root, step []string) (string, error) {
	local := func(at string) string { return "./" + at }
	followed := func(at string) (to string) {
		for name := range strings.SplitSeq(at[1:], "/") {
			to += "/" + name
			if target, _ := root.Readlink(local(to)); path.IsAbs(target) {
				to = target
			}
		}
		return local(to)
	}
	switch a, b := step[1], step[len(step)-1]; step[0] {
	case "read", "read-old":
		data, err := root.ReadFile(followed(a))
		return string(data), err
	case "ls":
		names, err := os.ReadDir(root.Name() + a)
		return fmt.Sprint(names), err
	case "write":
		return "", root.WriteFile(followed(a), []byte(b), 0o644)
	case "truncate":
		return "", os.Truncate(root.Name()+a, 0)
	case "touch":
		return "", root.Chmod(local(a), 0o777)
	case "remove":
		return "", root.Remove(local(a))
	case "rename", "replace":
		return "", syscall.Rename(root.Name()+a, root.Name()+b)
	case "link":
		return "", root.Link(local(a), local(b))
	case "symlink":
		return "", root.Symlink(a, local(b))
	}
	return "", errNoSuchStep
}

func TestThePolicyHoldsOnAMount(t *testing.T) {
	needMounts(t)
	h, dir := must(host.OpenMemory(nil)), t.TempDir()
	defer h.Close()
	tryPolicyCases(t, h, policyTemplate(t, h), "mount", func(w *host.Workspace, step []string) (string, error) {
		if strings.Contains(fmt.Sprint(step), "/tmp/") { // it is not scratch space here
			return "", errNoSuchStep
		}
		ref := w.Name() + map[bool]string{true: "@" + step[len(step)-1]}[step[0] == "read-old"]
		m := must(mount.New(t.Context(), h, ref, dir, nil))
		defer func() { check(m.Close()) }()
		root := must(os.OpenRoot(dir))
		defer root.Close()
		return mountStep(root, step)
	})
}

// A mounter is the verb, running.
type mounter struct {
	*exec.Cmd
	said *bufio.Reader
}

func (u *user) mount(args ...string) mounter {
	m := mounter{Cmd: u.command(append([]string{"mount"}, args...)...)}
	m.said = bufio.NewReader(must(m.StderrPipe()))
	check(m.Start())
	u.Cleanup(func() {
		_, _ = m.Process.Signal(syscall.SIGTERM), m.Wait()
		_ = u.shell("fusermount3 -uz " + args[1]).Run()
	})
	if line, _ := m.said.ReadString('\n'); !strings.Contains(line, " is mounted at ") {
		u.Fatal(line)
	}
	return m
}

func (u *user) awaitUnmount(m mounter, status int, part string) {
	u.Helper()
	said := string(must(io.ReadAll(m.said)))
	if got := statusOf(m.Wait()); got != status || !strings.Contains(said, part) || part == "" && said != "" {
		u.Errorf("it ended with %d and %q, and not %d and %q", got, said, status, part)
	}
}

func TestEachWayThatAMountEnds(t *testing.T) {
	needMounts(t, "fusermount3")
	u := newUser(t, "store")
	u.want("", "cairn create w")
	for i, c := range []struct {
		signal       os.Signal
		script, says string
		status       int
	}{
		{signal: syscall.SIGTERM},
		{script: "fusermount3 -uz m"},
		{script: "cairn stop", says: "closing it", status: 2},
		{script: "cairn drop w", says: "dropped", status: 2},
	} {
		m := u.mount("w", "m")
		u.want("", fmt.Sprintf("echo %d > m/f", i))
		busy := must(os.Open(u.dir + "/m/f"))
		if u.want("", cmp.Or(c.script, ":")); c.signal != nil {
			check(m.Process.Signal(c.signal))
		} else if c.status == 0 {
			check(busy.Close())
		}
		u.awaitUnmount(m, c.status, c.says)
		_ = busy.Close()
		if u.want("", "test ! -e m"); c.says != "dropped" {
			u.want(fmt.Sprintln(i), "cairn cat w f")
		}
	}
	u.says(0, `"door":"fuse"`, "cairn audit w --json --door fuse --wrote --path /f")
}

func TestAMountIsRecoveredAfterAKill(t *testing.T) {
	needMounts(t, "fusermount3")
	u := newUser(t, "store")
	u.want("", "cairn create w")
	m := u.mount("w", "m")
	u.want("", "echo kept > m/f && sync m/f")
	pid := u.holder()
	check(syscall.Kill(pid, syscall.SIGKILL))
	u.awaitEnd(pid)
	u.awaitUnmount(m, 2, "cairn")
	u.says(2, "not connected", "ls m/")
	u.mount("w", "m")
	u.want("kept\n", "cat m/f")
	u.says(2, "mounted there already", "cairn mount w m")
}

func TestTheStoreProcessUsesItsOwnMount(t *testing.T) {
	needMounts(t, "fusermount3")
	u := newUser(t, "stores/s", "GOMAXPROCS=1", "GOGC=5")
	u.want("", "cairn create w && mkdir home")
	u.mount("w", "home/m")
	u.want("a\na\na\nb\n", `{ mkdir home/m/x && echo a > home/m/x/f && cairn import w home/m/x /y && cairn export w home/m/z --path /y &&
		cairn create v --from home/m/z && echo b | cairn write v g && cairn apply v; } >/dev/null 2>&1 && cat home/m/y/f home/m/z/f &&
		cd home/m/x && cairn sh w -c 'cat x/f z/g'`)
	u.want("", "cairn attach w /home dir:home --write")
	u.says(2, "Permission denied", "ls home/m/home/m/x")
	u.want("a\n", "cat home/m/x/f")
}

func TestIntegrationProgramsOnAMount(t *testing.T) {
	if os.Getenv("CAIRN_INTEGRATION") == "" {
		t.Skip("make integration runs this")
	}
	needMounts(t, "fusermount3", "git", "go", "sqlite3", "tar", "rsync", "fio")
	u := newUser(t, "store", "GIT_CONFIG_GLOBAL=/dev/null", "GOFLAGS=-buildvcs=false", "GOWORK=off")
	u.want("", `cairn create w && cp -rL "$(go env GOROOT)/src/encoding" src && chmod -R u+w src && ln -s json src/link && ln src/encoding.go src/hard &&
		chmod 444 src/hard && tar -cf src.tar --owner 1234 src`)
	m := u.mount("w", "m")
	u.want("", "tar -xf src.tar -C m && diff -r src m/src && test m/src/hard -ef m/src/encoding.go")
	u.want("", "rsync -aH src/ m/synced/ && rsync -aHci --no-owner --no-group src/ m/synced/")
	u.want("", `cd m/src && git init -qb main && git config user.name a && git config user.email a@b && git add . && git commit -qm one &&
		git checkout -qb other && git rm -rq json && git commit -qm two && git checkout -q main && git gc -q && git fsck --strict && git status --short`)
	u.want("built\n", `mkdir m/go && cd m/go && echo 'module m' > go.mod && echo 'package main; func main() { println("built") }' > m.go && go build && ./m`)
	for _, mode := range []string{"delete", "wal"} {
		u.want(mode+"\n80\nok\n", fmt.Sprintf(`db=m/%s.db; sqlite3 $db 'pragma journal_mode=%[1]s; create table t(a)' && for writer in 1 2; do
			seq 40 | sed 's/.*/insert into t values (randomblob(5000));/' | sqlite3 -cmd '.timeout 60000' $db & done; wait
			sqlite3 $db 'select count(*) from t; pragma integrity_check'`, mode))
	}
	u.says(0, "", `fio --directory=m --size=8m --rw=randwrite --bsrange=4k-64k --verify=crc32c --verify_fatal=1 --verify_state_save=0 --end_fsync=1 \
		--name=plain --name=mapped --ioengine=mmap --name=direct --direct=1 --name=odd --bsrange=1000-70000 --bs_unaligned=1 --rw=write`)
	u.want("", "cp -a m seen")
	check(m.Process.Signal(syscall.SIGTERM))
	u.awaitUnmount(m, 0, "")
	u.want("", "cairn stop && cairn export w stored >/dev/null 2>&1 && diff -r --no-dereference seen stored")
}
