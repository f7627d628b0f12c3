package testserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres is a PostgreSQL server with an empty database.
type Postgres struct {
	Address     string    // HOST:PORT
	Credentials []byte    // a pgpass file
	Conn        *pgx.Conn // as the superuser, whom the sources name too
}

// Source returns the source for a table.
func (p *Postgres) Source(table string) string {
	return "postgres://tester@" + p.Address + "/postgres?table=" + url.QueryEscape(table)
}

// Exec runs statements, which must succeed.
func (p *Postgres) Exec(t testing.TB, sql string, args ...any) {
	t.Helper()
	_, err := p.Conn.Exec(t.Context(), sql, args...)
	check(t, err)
}

// StartPostgres runs Debian's newest server, or the one on PATH.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	slices.Reverse(installed)
	initdb, err := filepath.EvalSymlinks(find(t, "PostgreSQL is not installed: install postgresql, or run make integration", append(installed, "initdb")...))
	check(t, err)
	dir, err := os.MkdirTemp("", "cairn-postgres-") // another user cannot reach into t.TempDir
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), program), args...)
		cmd.Dir, cmd.Env = dir, []string{"LC_ALL=C"}
		unprivileged(t, cmd)
		return cmd
	}
	password := rand.Text()
	check(t, os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o644))
	check(t, os.Chmod(filepath.Join(dir, "password"), 0o644)) // whatever the umask
	output, err := command("initdb", "-D", "data", "-U", "tester", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync").CombinedOutput()
	if err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	p := &Postgres{Credentials: []byte("127.0.0.1:*:postgres:tester:" + password + "\n")}
	serve(t, func() *exec.Cmd {
		port := fmt.Sprint(freePort(t))
		p.Address = "127.0.0.1:" + port
		return command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-c", "shared_buffers=32MB")
	}, syscall.SIGQUIT, func() (err error) { // at once, and with its children and shared memory
		p.Conn, err = pgx.Connect(t.Context(), "postgres://tester:"+password+"@"+p.Address+"/postgres?sslmode=disable&connect_timeout=20")
		return err
	})
	t.Cleanup(func() { _ = p.Conn.Close(context.Background()) })
	return p
}
