package mount

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/vfs"
)

// another is the same workspace through a second mount.
func (f *fixture) another() *fixture {
	other := *f
	other.m = f.mount("w", nil)
	other.dir = other.m.Dir()
	return &other
}

func flock(file *os.File, how int) error { return unix.Flock(int(file.Fd()), how) }

func lockRange(file *os.File, command int, kind int16, start, length int64) error {
	return unix.FcntlFlock(file.Fd(), command, &unix.Flock_t{Type: kind, Start: start, Len: length})
}

func (f *fixture) needs(program string) {
	if _, err := exec.LookPath(program); err != nil {
		unavailable(f.T, err)
	}
}

func TestLocksOnTwoMountsAreAsOnOneDisk(t *testing.T) {
	f, plain := setUp(t), t.TempDir()+"/f"
	check(f.w.Link("/d/f", "/g"))
	ours := []*os.File{f.open("/d/f", os.O_RDWR), f.open("/g", os.O_RDWR), f.another().open("/d/f", os.O_RDWR)}
	var theirs []*os.File
	for range ours {
		file := must(os.Create(plain))
		defer file.Close()
		theirs = append(theirs, file)
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			i, kind := rapid.IntRange(0, 2).Draw(t, "file"), rapid.IntRange(0, 2).Draw(t, "kind")
			lock := unix.Flock_t{Type: []int16{unix.F_RDLCK, unix.F_WRLCK, unix.F_UNLCK}[kind], Start: rapid.Int64Range(0, 8).Draw(t, "start"), Len: rapid.Int64Range(0, 4).Draw(t, "length")}
			step := rapid.SampledFrom([]func(*os.File) any{
				func(file *os.File) any { return lockRange(file, unix.F_OFD_SETLK, lock.Type, lock.Start, lock.Len) },
				func(file *os.File) any {
					found := unix.Flock_t{Type: []int16{unix.F_RDLCK, unix.F_WRLCK}[kind%2], Start: lock.Start, Len: lock.Len}
					check(unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &found))
					return found.Type == unix.F_UNLCK
				},
				func(file *os.File) any {
					return flock(file, []int{unix.LOCK_SH, unix.LOCK_EX, unix.LOCK_UN}[kind]|unix.LOCK_NB)
				},
			}).Draw(t, "step")
			if got, want := step(ours[i]), step(theirs[i]); got != want {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestALockStaysWithItsFile(t *testing.T) {
	f, outside := setUp(t), t.TempDir()
	other := f.another()
	try := func(path string) error { return flock(other.open(path, os.O_RDWR), unix.LOCK_EX|unix.LOCK_NB) }
	must(f.w.Snapshot("s", ""))
	check(flock(f.open("/d/f", os.O_RDWR), unix.LOCK_EX))
	f.put("/d/more", "")
	check(f.w.RestorePath("s", "/d")) // which renumbers it
	check(f.w.Rename("/d/f", "/moved"))
	check(f.w.SetPolicy("rules: [{deny: read, paths: /none}]"))
	f.fails(try("/moved"), syscall.EAGAIN)
	check(f.w.Restore("s"))
	f.fails(try("/d/f"), nil)

	check(errors.Join(os.WriteFile(outside+"/f", nil, 0o644), f.w.Attach(vfs.Route{Path: "/r", Source: "dir:" + outside, Write: true})))
	check(flock(f.open("/r/f", os.O_RDWR), unix.LOCK_EX))
	f.fails(try("/r/f"), syscall.EAGAIN)
}

func TestAWaitForALockEnds(t *testing.T) {
	f := setUp(t)
	f.needs("flock")
	other, waited := f.another(), make(chan error)
	wait := func(file *os.File) {
		go func() { waited <- flock(file, unix.LOCK_EX) }()
	}
	held := f.open("/d/f", os.O_RDWR)
	check(flock(held, unix.LOCK_EX))
	if err := exec.Command("flock", "-w", "0.05", "-E", "7", other.dir+"/d/f", "true").Run(); fmt.Sprint(err) != "exit status 7" {
		t.Error("after a signal:", err)
	}
	wait(other.open("/d/f", os.O_RDWR))
	check(held.Close())
	f.fails(<-waited, nil)

	third := f.another()
	wait(third.open("/d/f", os.O_RDWR))
	check(third.m.Close())
	f.fails(<-waited, syscall.ESTALE)

	wait(f.open("/d/f", os.O_RDWR))
	check(other.m.Close())
	f.fails(<-waited, nil)
}

func TestALockBringsWhatWasWrittenUnderTheLast(t *testing.T) {
	f := setUp(t)
	files := []*os.File{f.open("/d/f", os.O_RDWR), f.another().open("/d/f", os.O_RDWR)}
	maps, want := []mapped{f.mmap(files[0], 3), f.mmap(files[1], 3)}, "old"
	for round := range 40 {
		file, m := files[round%2], maps[round%2]
		if check(flock(file, unix.LOCK_EX)); m.String() != want || contents(file) != want {
			t.Fatalf("round %d: %q and %q, and not %q", round, m, contents(file), want)
		}
		if want = fmt.Sprint(100 + round); round%3 == 0 {
			must(file.WriteAt([]byte(want), 0))
		} else {
			pipeCopy(m, []byte(want))
		}
		check(flock(file, unix.LOCK_UN))
	}
}

func TestLocksHaveALimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 10,000 locks")
	}
	f := setUp(t)
	var file *os.File
	for i := range int64(10_000) {
		if i%100 == 0 {
			file = f.open(fmt.Sprint("/", i), os.O_RDWR|os.O_CREATE)
		}
		check(lockRange(file, unix.F_OFD_SETLK, unix.F_WRLCK, 2*i+2, 1))
	}
	f.fails(lockRange(file, unix.F_OFD_SETLK, unix.F_WRLCK, 0, 1), syscall.ENOLCK)
	check(flock(f.another().open("/d/f", os.O_RDWR), unix.LOCK_EX))
	check(lockRange(file, unix.F_OFD_SETLK, unix.F_WRLCK, 0, 0)) // which joins a hundred
	check(flock(file, unix.LOCK_EX))
}

func sqlite(db, script string) *exec.Cmd {
	cmd := exec.Command("sqlite3", "-bail", "-cmd", ".timeout 60000", db)
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

func TestSQLiteWritersOnTwoMounts(t *testing.T) {
	f := setUp(t)
	f.needs("sqlite3")
	dirs := []string{f.dir, f.another().dir}
	for _, mode := range []string{"delete", "wal"} {
		db, said := "/"+mode, make(chan string)
		check(sqlite(f.dir+db, "pragma journal_mode="+mode+"; create table t(a)").Run())
		for _, dir := range dirs {
			go func() {
				out, _ := sqlite(dir+db, strings.Repeat("insert into t values (randomblob(5000));\n", 20)).CombinedOutput()
				said <- string(out)
			}()
		}
		got := <-said + <-said
		if got += string(must(sqlite(f.dir+db, "select count(*) from t; pragma integrity_check").Output())); got != "40\nok\n" {
			t.Errorf("%s: %s", mode, got)
		}
	}
}

func TestAKilledProgramLosesItsLocks(t *testing.T) {
	f := setUp(t)
	f.needs("sqlite3")
	other, cmd := f.another(), exec.Command("sqlite3", f.dir+"/db")
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	must(io.WriteString(in, "pragma journal_mode=wal; create table t(a); select 'ready';\n"))
	for lines := bufio.NewScanner(out); lines.Text() != "ready"; {
		if !lines.Scan() {
			t.Fatal("it ended with", cmd.Wait())
		}
	}
	db, index := other.open("/db", os.O_RDWR), other.open("/db-shm", os.O_RDWR)
	found := unix.Flock_t{Type: unix.F_WRLCK}
	if check(unix.FcntlFlock(db.Fd(), unix.F_GETLK, &found)); int(found.Pid) != cmd.Process.Pid {
		t.Errorf("%+v", found)
	}
	f.fails(lockRange(index, unix.F_SETLK, unix.F_RDLCK, 0, 1), syscall.EAGAIN) // nobody has that byte, but it is another mount's turn
	_, _ = cmd.Process.Kill(), cmd.Wait()
	check(errors.Join(lockRange(db, unix.F_SETLK, unix.F_WRLCK, 0, 0), lockRange(index, unix.F_SETLK, unix.F_WRLCK, 0, 0)))
}
