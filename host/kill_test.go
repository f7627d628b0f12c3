package host_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

var kills = flag.Int("kills", 15, "how many times TestKills kills a writer")

func TestMain(m *testing.M) {
	if dir := os.Getenv("WRITE_UNTIL_KILLED"); dir != "" {
		writeUntilKilled(dir)
	}
	m.Run()
}

func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// Contents come round again, so that some are found just as they are being collected.
func payload(n int) []byte { return noise(n%23, []int{100, 30_000, 700_000}[n%3]) }

func counter(w *host.Workspace) int {
	text, _ := w.ReadFile("n")
	n, _ := strconv.Atoi(string(text))
	return n
}

// writeUntilKilled prints each number once it is acknowledged.
func writeUntilKilled(dir string) {
	ctx, h := context.Background(), must(host.Open(dir, &host.Options{Checkpoints: vfs.Retention{Count: 3}}))
	w := must(h.Workspace("w"))
	go func() {
		for {
			must(h.Collect(ctx))
		}
	}()
	for n := counter(w) + 1; ; n++ {
		plan := host.Plan{Ops: []host.Op{
			{Op: "write", Path: "n", Content: new(strconv.Itoa(n))}, {Op: "write", Path: fmt.Sprint("d/", n%4), ContentBase64: payload(n)},
		}}
		if _ = h.Drop("fork", &host.DropOptions{Force: true}); n%5 == 0 {
			must(must(w.Fork("", "fork", nil)).Batch(ctx, plan))
			must(w.Merge(ctx, "fork", vfs.Report))
		} else {
			must(w.Batch(ctx, plan))
		}
		fmt.Println(n)
	}
}

func TestKillsLoseNothing(t *testing.T) {
	dir, r, acknowledged := t.TempDir(), rand.New(rand.NewPCG(1, 0)), 0
	h := must(host.Open(dir, nil))
	must(h.Create(t.Context(), "w", "", nil))
	check(h.Close())
	for range *kills {
		writer := exec.Command(os.Args[0])
		writer.Env, writer.Stderr = append(os.Environ(), "WRITE_UNTIL_KILLED="+dir), os.Stderr
		said := bufio.NewScanner(must(writer.StdoutPipe()))
		check(writer.Start())
		if r.IntN(4) > 0 && said.Scan() { // the others may die as they open the store
			acknowledged = must(strconv.Atoi(said.Text()))
		}
		time.Sleep(time.Duration(r.Int64N(int64(60 * time.Millisecond))))
		check(writer.Process.Kill())
		for said.Scan() {
			acknowledged = must(strconv.Atoi(said.Text()))
		}
		if _ = writer.Wait(); writer.ProcessState.Exited() {
			t.Fatal("the writer failed")
		}
		copied := filepath.Join(t.TempDir(), "store") // so that the next writer has to recover too
		check(os.CopyFS(copied, os.DirFS(dir)))
		h := must(host.Open(copied, nil))
		w := must(h.Workspace("w"))
		n := counter(w)
		if damage := must(h.Check(t.Context(), &vfs.CheckOptions{ReadData: true})); damage != nil || n < acknowledged {
			t.Fatalf("it has %d of %d, and %v", n, acknowledged, damage)
		}
		for i := n; i > max(0, n-4); i-- {
			if !bytes.Equal(must(w.ReadFile(fmt.Sprint("d/", i%4))), payload(i)) {
				t.Fatalf("write %d of %d is lost", i, n)
			}
		}
		check(errors.Join(h.Close(), os.RemoveAll(copied)))
	}
	t.Logf("%d kills, %d writes", *kills, acknowledged)
}
