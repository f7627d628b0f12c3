package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cairn/cairn/host/internal/sweep"
)

// newBenchUser has a file of 30 KB that ends in zeros, and must leave nothing in its temporary directory.
func newBenchUser(t *testing.T) *user {
	temp := t.TempDir()
	u := newUser(t, "store", "TMPDIR="+temp)
	u.want("", "seq 4000 > sample && truncate -s 30000 sample")
	t.Cleanup(func() {
		if left := must(os.ReadDir(temp)); len(left) > 0 {
			t.Error("it left", left)
		}
	})
	return u
}

func TestBenchReportsBothSidesOfEveryCell(t *testing.T) {
	u := newBenchUser(t)
	u.want("", `mkdir -p top/d && mv sample top && ln -s ../sample top/d/link && cairn create w && cairn import w top /top &&
		cairn snapshot w old >/dev/null && cairn rm w top/sample`)
	cells := map[sweep.Cell]string{}
	for line := range bytes.Lines(must(u.command("bench", "w@old:top/d/link", "--duration", "1ms", "--json").Output())) {
		var row sweep.Row
		if check(json.Unmarshal(line, &row)); row.Reads < 1 || row.Throughput <= 0 || row.P99 < row.P50 || row.Resident <= 0 {
			t.Errorf("%s", line)
		}
		cells[row.Cell] += row.Subject + " "
	}
	for _, cell := range []sweep.Cell{{Cache: "cold", Pattern: "random", Size: 4096, Readers: 1}, {Cache: "warm", Pattern: "strided", Size: 4096, Readers: 16}} {
		if cells[cell] != "cairn pread " {
			t.Errorf("%v has the rows %q", cell, cells[cell])
		}
	}
}

func TestBenchRefuses(t *testing.T) {
	u := newBenchUser(t)
	u.want("", "echo hi > tiny && truncate -s 8T huge && cairn create w && cairn mkdir w d")
	u.says(2, "smallest read is 4.0KiB", "cairn bench tiny")
	u.says(2, "--dir names another place", "cairn bench huge")
	u.says(2, "not a regular file", "cairn bench .")
	u.says(2, "not a regular file", "cairn bench w:d")
	u.says(2, "no such file", "cairn bench missing")
	u.says(2, "/missing: no such file", "cairn bench w:missing")
	u.says(2, "no such file", "cairn bench sample --dir missing")
	u.says(2, "--dir is empty", "cairn bench sample --dir ''")
	u.says(2, "at least 64MiB", "CAIRN_MEMORY=128 cairn bench sample")
}

func TestAnInterruptedBenchLeavesNothing(t *testing.T) {
	u := newBenchUser(t)
	check(os.Mkdir(filepath.Join(u.dir, "disk"), 0o755))
	cmd := u.command("bench", "sample", "--duration", "1h", "--dir", "disk")
	said := bufio.NewReader(must(cmd.StderrPipe()))
	check(cmd.Start())
	must(said.ReadString('\n')) // that it has imported the file
	u.says(0, "plain\nstore\n", "ls disk/*")
	check(cmd.Process.Signal(syscall.SIGINT))
	if status := statusOf(cmd.Wait()); status != 130 {
		t.Errorf("its status is %d", status)
	}
	u.want("", "ls disk; test ! -e store")
}

func TestABenchThatIsInterruptedAgainAndAgainLeavesNothing(t *testing.T) {
	cmd := newBenchUser(t).command("bench", "sample", "--duration", "1h")
	said := bufio.NewReader(must(cmd.StderrPipe()))
	check(cmd.Start())
	must(said.ReadString('\n'))
	for range 5000 {
		check(cmd.Process.Signal(syscall.SIGINT))
	}
	if cmd.Wait() == nil {
		t.Error("it ran to its end")
	}
}

func TestTheMemoryBudget(t *testing.T) {
	u := newUser(t, "store")
	u.says(2, "at least 64MiB", "CAIRN_MEMORY=128 cairn create w")
	u.want("same\n", `export CAIRN_MEMORY=64MiB; head -c 14000000 /dev/urandom > big && cairn create w && cairn import w big &&
		cairn cat w big | cmp - big && echo same`)
}
