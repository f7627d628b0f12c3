package confine

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func second[T any](_ T, err error) error { return err }

// With an argument, this program confines itself as a worker does, and prints what it can still do.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "confined" {
		confined(os.Args[2], os.Args[3], os.Args[4])
		os.Exit(0)
	}
	m.Run()
}

func confined(mode, dir, server string) {
	if missing, ok := strings.CutPrefix(mode, "without "); ok { // as on an older kernel
		check(load(seccomp.ActionAllow, seccomp.SyscallGroup{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{missing}}))
		hasSeccomp = seccomp.Supported
	}
	secret, cache, parent := filepath.Join(dir, "secret"), filepath.Join(dir, "cache"), os.Getppid()
	early, err := os.Open(secret)
	check(err)
	report := func() {
		var can []string
		for _, try := range []struct {
			what string
			err  error
		}{
			{"read-cache", second(os.ReadFile(cache + "/entry"))},
			{"write-cache", os.WriteFile(cache+"/entry", nil, 0o600)},
			{"read", second(os.ReadFile(secret))},
			{"reread", second(early.ReadAt([]byte{0}, 0))},
			{"write", os.WriteFile(dir+"/new", nil, 0o600)},
			{"link", os.Link(secret, cache+"/link")},
			{"chmod", os.Chmod(secret, 0o600)},
			{"stat", second(os.Stat(secret))},
			{"connect", second(net.Dial("tcp", server))},
			{"run", exec.Command(os.Args[0], "-test.list=none").Run()},
			{"signal", syscall.Kill(parent, 0)},
			{"signal-thread", unix.Tgkill(parent, parent, 0)},
			{"share-memory", second(unix.Mmap(-1, 0, 4096, unix.PROT_READ, unix.MAP_SHARED|unix.MAP_ANON))},
			{"outlive", unix.Prctl(unix.PR_SET_PDEATHSIG, 0, 0, 0, 0)},
		} {
			if try.err == nil {
				can = append(can, try.what)
			}
		}
		fmt.Println(can)
	}
	if mode == "free" {
		report()
		return
	}
	cell, err := Begin(Options{Memory: 64 << 20, CacheDir: cache, Fill: mode != "load"})
	check(err)
	report()
	check(second(cell.Seal()))
	report()
}

func TestWhatAConfinedProcessCanDo(t *testing.T) {
	if abi, _ := ll.LandlockGetABIVersion(); abi < 6 || !hasSeccomp() {
		t.Skip("this kernel lacks seccomp, or a recent Landlock")
	}
	server, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer server.Close()
	for mode, want := range map[string]string{
		"free":            "[read-cache write-cache read reread write link chmod stat connect run signal signal-thread share-memory outlive]\n",
		"fill":            "[read-cache write-cache stat]\n[]\n",
		"load":            "[read-cache stat]\n[]\n",
		"without seccomp": "[read-cache write-cache chmod stat share-memory outlive]\n[chmod stat share-memory outlive]\n",

		"without landlock_create_ruleset": "[read-cache write-cache read write stat]\n[]\n",
	} {
		dir := t.TempDir()
		check(errors.Join(os.Mkdir(dir+"/cache", 0o700), os.WriteFile(dir+"/cache/entry", nil, 0o600), os.WriteFile(dir+"/secret", []byte("x"), 0o600)))
		var out, said strings.Builder
		cmd := exec.Command(os.Args[0], "confined", mode, dir, server.Addr().String())
		cmd.Stdout, cmd.Stderr = &out, &said
		if err := cmd.Run(); err != nil || out.String() != want {
			t.Errorf("%s: %v\n%s%s", mode, err, &out, &said)
		}
	}
}
