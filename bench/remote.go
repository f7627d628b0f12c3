package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/store/remote/s3"
	"github.com/cairn/cairn/store/remote/testdata/remotetest"
	"github.com/cairn/cairn/vfs/source"
)

// A bucket is an S3 server on loopback, with a proxy that counts, and the key that every remote in it has.
type bucket struct {
	*remotetest.Server
	proxy   *remotetest.Proxy
	keyFile string
	calls   tally
}

// server starts the bucket when it is first needed.
func (b *bench) server() *bucket {
	if b.bucket == nil {
		b.bucket = &bucket{Server: must(remotetest.Start(b.ctx)), keyFile: b.path("key")}
		b.bucket.proxy = must(b.bucket.Proxy())
		check(os.WriteFile(b.bucket.keyFile, remote.NewKey(), 0o600))
	}
	return b.bucket
}

func (b *bench) stopServer() {
	if b.bucket == nil {
		return
	} else if b.bucket.proxy != nil {
		b.bucket.proxy.Close()
	}
	b.bucket.Close()
	b.bucket = nil
}

// open connects afresh, as each command does, so its requests are part of a push's or a pull's.
func (b *bench) open(h *host.Host, url string, create bool) *remote.Remote {
	s := b.server()
	return must(h.Remote(b.ctx, url, &host.RemoteOptions{KeyFile: s.keyFile, Create: create, Buckets: func(url string) (remote.Bucket, error) {
		opened, err := s3.Open(url, s.Getenv)
		return tallied{opened, &s.calls}, err
	}}))
}

func (b *bench) push(h *host.Host, w *host.Workspace, url, name string) remote.Sent {
	return must(w.Push(b.ctx, "", b.open(h, url, true), name, nil))
}

// pull takes the name "main".
func (b *bench) pull(h *host.Host, url, into string, lazy bool) *host.Workspace {
	w, _, err := h.Pull(b.ctx, b.open(h, url, false), "main", into, &host.PullOptions{Lazy: lazy})
	check(err)
	return w
}

// withNewHost opens an empty store, and removes it afterwards.
func (b *bench) withNewHost(fn func(*host.Host)) {
	dir := must(os.MkdirTemp(b.dir, "store"))
	b.withHost(dir[len(b.dir):], fn)
	check(os.RemoveAll(dir))
}

func addLine(w *host.Workspace, path, line string) {
	check(w.WriteFile(path, append(must(w.ReadFile(path)), "// "+line+"\n"...), 0o644))
}

func pushAndPull(b *bench) {
	s, src := b.server(), b.goTree()
	var backup, restore, start, push, importAndPush, pull, pullAndExport times
	for round := range 5 {
		restic := func(args ...string) {
			cmd := b.command("restic", append([]string{"--quiet", "--no-cache", "--repo", fmt.Sprintf("s3:%s/%s/restic%d", s.Endpoint, s.Bucket, round)}, args...)...)
			cmd.Env = append(s.Environ(), "AWS_DEFAULT_REGION="+s.Getenv("AWS_REGION"), "RESTIC_PASSWORD=bench", "HOME="+b.dir, "TMPDIR="+b.dir)
			check(cmd.Run())
		}
		// The trees stay until the end, so that no round pays for removing those of another.
		url, ours, theirs := s.URL(fmt.Sprint("cairn", round)), b.path(fmt.Sprint("exported", round)), b.path(fmt.Sprint("restored", round))
		restic("init")
		start.add(func() { restic("cat", "config") })
		backup.add(func() { restic("backup", src) })
		b.withNewHost(func(h *host.Host) {
			importAndPush.add(func() {
				w := must(h.Create(b.ctx, "go", src, nil))
				push.add(func() { b.push(h, w, url, "main") })
			})
		})
		restore.add(func() { restic("restore", "latest", "--target", theirs) })
		b.withNewHost(func(h *host.Host) {
			pullAndExport.add(func() {
				var w *host.Workspace
				pull.add(func() { w = b.pull(h, url, "go", false) })
				check(source.Export(b.ctx, must(w.Tree("/")), ours, nil))
			})
		})
		check(b.command("diff", "-rq", src, ours).Run())
	}
	ms := func(ts times) time.Duration { return ts.median().Round(time.Millisecond) }
	b.atMost("Import and push the Go tree", importAndPush.over(backup), 1, "of restic",
		fmt.Sprintf("%v, of which the push is %v; backup %v, of which starting is %v", ms(importAndPush), ms(push), ms(backup), ms(start)))
	b.atMost("Pull and export it", pullAndExport.over(restore), 1, "of restic",
		fmt.Sprintf("%v, of which the pull is %v; restore %v", ms(pullAndExport), ms(pull), ms(restore)))
}

// traffic returns the requests that fn makes through the proxy, and their bytes both ways.
func (s *bucket) traffic(fn func()) (requests, size float64) {
	s.proxy.Reset()
	fn()
	c := s.proxy.Reset()
	return float64(c.Requests), float64(c.Up + c.Down)
}

func smallTransfers(b *bench) {
	const file = "net/http/server.go"
	s := b.server()
	url, stored := s.proxy.URL("small"), 0.0
	b.withNewHost(func(h *host.Host) {
		w := must(h.Create(b.ctx, "go", b.goTree(), nil))
		stored = float64(b.push(h, w, url, "main").Bytes)
		addLine(w, file, "edited")
		requests, size := s.traffic(func() { b.push(h, w, url, "main") })
		b.atMost("Push after one small edit", requests, 8, "requests", "")
		b.atMost("Its bytes", size/kib, 256, "KiB", "")
	})
	b.withNewHost(func(h *host.Host) {
		var got []byte
		requests, size := s.traffic(func() { got = must(b.pull(h, url, "go", true).ReadFile(file)) })
		if string(got) != string(must(os.ReadFile(b.goTree()+"/"+file)))+"// edited\n" {
			check(errors.New("a lazy file has the wrong bytes"))
		}
		b.atMost("Lazy pull, then read one file", requests, 15, "requests", "")
		b.atMost("Its bytes", 100*size/stored, 2, "%", fmt.Sprintf("%.0f KiB of %.1f MiB", size/kib, stored/mib))
	})
}

func middleOfALazyFile(b *bench) {
	s, big := b.server(), b.bigFile()
	url := s.proxy.URL("big")
	b.withHost(big.store, func(h *host.Host) { b.push(h, must(h.Workspace("w")), url, "main") })
	b.withNewHost(func(h *host.Host) {
		got, want := make([]byte, readSize), make([]byte, readSize)
		requests, size := s.traffic(func() {
			f := must(b.pull(h, url, "w", true).Open("/text"))
			defer f.Close()
			must(f.ReadAt(got, gib/2))
		})
		text := must(os.Open(big.path))
		defer text.Close()
		if must(text.ReadAt(want, gib/2)); !bytes.Equal(got, want) {
			check(errors.New("a lazy read gave the wrong bytes"))
		}
		b.atMost("4 KiB of a lazy 1 GiB file", size/mib, 2, "MiB", fmt.Sprintf("%.0f requests, with the pull's", requests))
	})
}
