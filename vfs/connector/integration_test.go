package connector_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/postgres"
	"github.com/cairn/cairn/vfs/connector/s3"
	"github.com/cairn/cairn/vfs/internal/testserver"
	"github.com/cairn/cairn/vfs/source"
)

func noError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// attached has a source at /private, and again at /live, where it is written through.
func attached(t *testing.T, from string, credentials []byte) *vfs.Workspace {
	s, err := store.OpenMemory(nil)
	noError(t, err)
	all := vfs.NewWorkspaces(s, &vfs.Options{Connectors: map[string]connector.Driver{"s3": s3.Driver(), "postgres": postgres.Driver()}})
	t.Cleanup(func() { noError(t, all.Close(), s.Close()) })
	w, err := all.Create("w", vfs.Tree{}, nil)
	file := filepath.Join(t.TempDir(), "credentials")
	noError(t, err, os.WriteFile(file, credentials, 0o600))
	noError(t, w.Attach(vfs.Route{Path: "/private", Source: from, Private: true, Credentials: file}),
		w.Attach(vfs.Route{Path: "/live", Source: from, Write: true, Credentials: file}))
	return w
}

// landsBoth has the source change under a private change, and wants a conflict until a refresh.
func landsBoth(t *testing.T, w *vfs.Workspace, name string, ours, theirs *strings.Replacer) {
	t.Helper()
	for i, edit := range []*strings.Replacer{ours, theirs} {
		at := []string{"/private/", "/live/"}[i] + name
		data, err := w.ReadFile(at)
		noError(t, err, w.WriteFile(at, []byte(edit.Replace(string(data))), 0o644))
	}
	var conflict *vfs.ConflictError
	if _, err := source.Apply(t.Context(), w, "", nil); !errors.As(err, &conflict) || len(conflict.Conflicts) != 1 {
		t.Fatalf("got %v, want one conflict", err)
	}
	_, errRefresh := source.Refresh(t.Context(), w, vfs.Report, nil)
	_, errApply := source.Apply(t.Context(), w, "", nil)
	noError(t, errRefresh, errApply)
	if modified, err := w.Modified(); modified || err != nil {
		t.Errorf("changes are left: %v", err)
	}
}

func TestIntegrationABucketInAWorkspace(t *testing.T) {
	server := testserver.StartS3(t)
	w := attached(t, server.URL("top"), server.Credentials)
	noError(t, w.MkdirAll("/live/d/e", 0o755), w.WriteFile("/live/d/e/a b%", []byte("a"), 0o644), w.WriteFile("/live/text", []byte("1\n2\n3\n4\n"), 0o644),
		w.Mkdir("/live/gone", 0o755), w.WriteFile("/live/gone/f", []byte("f"), 0o644))
	noError(t, w.Rename("/private/d", "/private/moved"), w.RemoveAll("/private/gone"))
	landsBoth(t, w, "text", strings.NewReplacer("1", "one"), strings.NewReplacer("4", "four"))
	top, err := w.ReadDir("/live")
	moved, errMoved := w.ReadFile("/live/moved/e/a b%")
	text, errText := w.ReadFile("/live/text")
	if noError(t, err, errMoved, errText); len(top) != 2 || string(moved)+string(text) != "aone\n2\n3\nfour\n" {
		t.Errorf("the bucket has %v, with %q and %q", top, moved, text)
	}
}

func TestIntegrationATableInAWorkspace(t *testing.T) {
	server := testserver.StartPostgres(t)
	server.Exec(t, `create table users (id int primary key, name text, age int, plan text);
		insert into users select i, 'user' || i, 30, 'trial' from generate_series(1, 100000) i;
		create table orders (buyer int references users on update cascade); insert into orders values (3)`)
	w := attached(t, server.Source("users"), server.Credentials)
	noError(t, w.Remove("/private/2.json"), w.Rename("/private/3.json", "/private/0.json"), w.WriteFile("/private/-1.json", []byte(`{"name": "new"}`), 0o644))
	dir, err := w.Open("/private")
	noError(t, err)
	listed := 0
	for _, err := range vfs.Entries(dir.Handle()) {
		listed++
		noError(t, err)
	}
	landsBoth(t, w, "1.json", strings.NewReplacer("trial", "paid"), strings.NewReplacer("user1", "first"))
	var rows string
	noError(t, server.Conn.QueryRow(t.Context(), `select string_agg(u::text, ' ' order by id) || (select buyer from orders) from users u where id < 4`).Scan(&rows))
	if got := fmt.Sprint(listed, rows); got != "100000(-1,new,,) (0,user3,30,trial) (1,first,30,paid)0" {
		t.Error(got)
	}
}
