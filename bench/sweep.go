package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// sweepTime is for each subject on each kind of data.
const sweepTime = 25 * time.Second

// A sweepRow is a row of "cairn bench --json", and the kind of data.
type sweepRow struct {
	Data       string  `json:"data"`
	Subject    string  `json:"subject"`
	Cache      string  `json:"cache"`
	Pattern    string  `json:"pattern"`
	Size       int64   `json:"read_size,omitzero"`
	Readers    int     `json:"readers"`
	Reads      int64   `json:"reads,omitzero"`
	Throughput float64 `json:"bytes_per_second"`
	P50        int64   `json:"p50_ns,omitzero"`
	P99        int64   `json:"p99_ns,omitzero"`
	Allocs     float64 `json:"allocs_per_read"`
	Resident   int64   `json:"resident_bytes,omitzero"`
}

var sweepData = []string{"text", "incompressible", "sparse"}

// sweepReads runs "cairn bench" on 1 GiB of each kind of data, and the same sweep on SQLite.
func sweepReads(b *bench) {
	cairn, sqlite := b.build("cmd/cairn", "cairn"), b.path("sqlite")
	build := b.command("go", "build", "-tags", "sqlite", "-o", sqlite, module+"/host/internal/sweep/sqlite")
	if build.Env = append(os.Environ(), "CGO_ENABLED=1"); build.Run() != nil {
		check(errors.New("the SQLite peer needs a C compiler and SQLite's headers: Debian's gcc and libsqlite3-dev"))
	}
	var rows []sweepRow
	for _, data := range sweepData {
		path := b.sweepFile(data)
		rows = append(rows, b.sweepWith(data, cairn, "bench", path, "--json", "--dir", b.dir, "--duration", (2*sweepTime).String())...)
		rows = append(rows, b.sweepWith(data, sqlite, path, b.path("table.db"), sweepTime.String())...)
		rows = append(rows, b.sweepZstd(data, path)...)
		if check(os.Remove(b.path("table.db"))); path != b.big.path {
			check(os.Remove(path))
		}
	}
	var lines bytes.Buffer
	for _, row := range rows {
		check(json.NewEncoder(&lines).Encode(row))
	}
	base := filepath.Join(b.out, "sweep")
	check(errors.Join(os.MkdirAll(b.out, 0o755), os.WriteFile(base+".json", lines.Bytes(), 0o644), os.WriteFile(base+".svg", drawSweep(rows), 0o644)))
	fmt.Printf("The read sweep's %d rows are in %s.json, and its chart in %[2]s.svg.\n", len(rows), base)
}

// sweepFile makes 1 GiB. Of the sparse one, each sixteenth MiB is text.
func (b *bench) sweepFile(data string) string {
	text := must(os.Open(b.bigFile().path))
	defer text.Close()
	if data == "text" {
		return text.Name()
	}
	f := must(os.Create(b.path(data)))
	if data == "incompressible" {
		must(io.CopyN(f, rand.NewChaCha8([32]byte{}), gib))
	}
	for off := int64(0); data == "sparse" && off < gib; off += 16 * mib {
		must(io.Copy(io.NewOffsetWriter(f, off), io.NewSectionReader(text, off, mib)))
	}
	check(errors.Join(f.Truncate(gib), f.Sync(), f.Close()))
	return f.Name()
}

func (b *bench) sweepWith(data, program string, args ...string) (rows []sweepRow) {
	for line := range bytes.Lines(must(b.command(program, args...).Output())) {
		row := sweepRow{Data: data}
		check(json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}

// sweepZstd times all that "zstd -dc" can do: read the whole file in order, in a process for each reader.
func (b *bench) sweepZstd(data, path string) (rows []sweepRow) {
	compressed := b.compress(path)
	for _, readers := range []int{1, runtime.GOMAXPROCS(0)} {
		var took times
		for range 3 {
			took.add(func() { b.decompress(compressed, readers) })
		}
		rows = append(rows, sweepRow{
			Data: data, Subject: "zstd -dc", Cache: "cold", Pattern: "sequential", Readers: readers,
			Throughput: float64(readers) * gib / took.median().Seconds(),
		})
	}
	check(os.Remove(compressed))
	return rows
}

func (b *bench) compress(path string) string {
	check(b.command("zstd", "-q", "-T0", path, "-o", path+".zst").Run())
	return path + ".zst"
}

func (b *bench) decompress(path string, processes int) {
	var started []*exec.Cmd
	var err error
	for len(started) < processes && err == nil {
		cmd := b.command("zstd", "-dc", "--no-sparse", path)
		if err = cmd.Start(); err == nil {
			started = append(started, cmd)
		}
	}
	for _, cmd := range started {
		err = cmp.Or(cmd.Wait(), err)
	}
	check(err)
}
