package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A user has a folder and a store, and runs cairn as a process.
type user struct {
	*testing.T
	dir, store string
	env        []string
}

func newUser(t *testing.T, store string, env ...string) *user {
	u := &user{T: t, dir: t.TempDir()}
	u.store = filepath.Join(u.dir, store)
	u.env = append(append(os.Environ(), "CAIRN_STORE="+u.store, "TERM=xterm", "NO_COLOR="), env...)
	t.Cleanup(func() { u.want("", "cairn stop --force") })
	return u
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command("cairn", args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

func (u *user) shell(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

// want runs a script that must succeed, and print exactly this.
func (u *user) want(output, script string) {
	u.Helper()
	if got, err := u.shell(script).CombinedOutput(); err != nil || string(got) != output {
		u.Errorf("%s: %v\ngot  %q\nwant %q", script, err, got, output)
	}
}

// says runs a script that must end with this status, and print this among the rest.
func (u *user) says(status int, part, script string) {
	u.Helper()
	if got, err := u.shell(script).CombinedOutput(); statusOf(err) != status || !strings.Contains(string(got), part) {
		u.Errorf("%s: %v\ngot  %q\nwant %q", script, err, got, part)
	}
}

func statusOf(err error) int {
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return exited.ExitCode()
	}
	check(err)
	return 0
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
