package mount

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/web"
)

var drivers = map[string]connector.Driver{
	"http": web.Driver(),
	"down": {Open: func(context.Context, string, []byte) (connector.Connector, error) { return failing{}, nil }},
}

// failing is an empty source that is down for writing.
type failing struct{ connector.Connector }

func (failing) List(context.Context, string) iter.Seq2[connector.Entry, error] {
	return func(func(connector.Entry, error) bool) {}
}

func (failing) Write(context.Context, string, string, fs.FileMode, *io.SectionReader) (connector.Entry, error) {
	return connector.Entry{}, fmt.Errorf("the line is dead: %w", syscall.ECONNRESET)
}

func TestAFailedUploadReachesTheProgramAndTheOperator(t *testing.T) {
	f := setUp(t)
	check(f.w.Attach(vfs.Route{Path: "/out", Source: "down://x", Write: true}))
	var reports []error
	m := f.mount("w", &Options{Report: func(err error) { reports = append(reports, err) }})
	file := must(os.Create(m.Dir() + "/out/f"))
	must(file.WriteString("text"))
	f.fails(file.Close(), syscall.EIO)
	_ = m.Close() // it fails too, if it comes before the kernel's release of the file
	if said := fmt.Sprint(errors.Join(reports...)); !strings.Contains(said, "close /out/f") || !strings.Contains(said, "the line is dead") {
		t.Error("it reported", said)
	}
}

func TestAURLIsFreshAtEachOpen(t *testing.T) {
	var text atomic.Value
	text.Store("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, text.Load()) }))
	defer server.Close()
	f := setUp(t)
	check(f.w.Attach(vfs.Route{Path: "/d/url", Source: server.URL}))
	for _, want := range []string{"short", strings.Repeat("long", 10_000), "tiny"} {
		text.Store(want)
		f.has("/d/url", want)
		if size := must(f.open("/d/url", os.O_RDONLY).Stat()).Size(); size != int64(len(want)) {
			t.Errorf("it has %d bytes, and not %d", size, len(want))
		}
	}
}

func TestAPrivateRouteOnAMount(t *testing.T) {
	f, outside := setUp(t), t.TempDir()
	check(errors.Join(os.Mkdir(outside+"/a", 0o755), os.WriteFile(outside+"/a/f", []byte("theirs"), 0o644)))
	check(f.w.Attach(vfs.Route{Path: "/p", Source: "dir:" + outside, Private: true}))
	must(f.w.Snapshot("s", ""))
	file := f.open("/p/a/f", os.O_RDWR|os.O_APPEND)
	must(file.WriteString(", ours"))
	check(os.Rename(f.dir+"/p/a/f", f.dir+"/p/g"))
	must(file.WriteString("!"))
	check(file.Close())
	f.has("/p/g", "theirs, ours!")
	check(f.w.Restore("s"))
	f.has("/p/a/f", "theirs")
	f.fails(failure(os.Stat(f.dir+"/p/g")), fs.ErrNotExist)
}

func TestIntegrationAStuckMountLetsWritersGoOn(t *testing.T) {
	if os.Getenv("CAIRN_INTEGRATION") == "" {
		t.Skip("make integration runs this")
	}
	var hangs atomic.Bool
	asked, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if hangs.Swap(false) {
			close(asked)
			<-release
		}
	}))
	defer server.Close()
	f := setUp(t)
	check(f.w.Attach(vfs.Route{Path: "/d/url", Source: server.URL}))
	f.has("/d/f", "old")
	hangs.Store(true)
	created := make(chan error)
	go func() { created <- os.WriteFile(f.dir+"/d/url", nil, 0o644) }() // the kernel locks /d for this
	<-asked
	check(f.w.Remove("/d/f"))
	for i := range 100 {
		f.put("/d/f", fmt.Sprint(i))
	}
	select {
	case err := <-created:
		t.Fatal("the writer waited until the mount gave up:", err)
	default:
	}
	close(release)
	f.fails(<-created, syscall.EROFS)
	f.has("/d/f", "99")
}
