// Package testserver starts real servers for a test, on loopback and in temporary directories, until the test ends.
// A test skips unless $CAIRN_INTEGRATION is set. If the server is not installed it skips too, or fails when $CI is set.
package testserver

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const patience = 2 * time.Minute

func getenv(name string) string { return os.Getenv(name) } //nolint:forbidigo // only tests get here

// find returns the first of the programs that is installed.
func find(t testing.TB, hint string, programs ...string) string {
	t.Helper()
	if getenv("CAIRN_INTEGRATION") == "" {
		t.Skip("starts a server: set CAIRN_INTEGRATION=1, or run make integration")
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	if getenv("CI") != "" {
		t.Fatal(hint)
	}
	t.Skip(hint)
	return ""
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freePort returns one that was free just now.
func freePort(t testing.TB) int {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

// serve runs a server until the test ends, and waits until it is ready. Another process may take its port
// first, so one that exits gets two more tries.
func serve(t testing.TB, command func() *exec.Cmd, stop os.Signal, ready func() error) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer log.Close()
	for try, deadline := 0, time.Now().Add(patience); try < 3 && time.Now().Before(deadline); try++ {
		cmd, exited := command(), make(chan struct{})
		cmd.Stdout, cmd.Stderr = log, log
		endWithParent(cmd, stop)
		check(t, cmd.Start())
		go func() { _ = cmd.Wait(); close(exited) }()
		t.Cleanup(func() {
			if cmd.Process.Signal(stop) != nil {
				_ = cmd.Process.Kill()
			}
			<-exited
		})
		for running := true; running && time.Now().Before(deadline); {
			select {
			case <-exited:
				running = false
			case <-time.After(50 * time.Millisecond):
				if err = ready(); err == nil {
					return
				}
			}
		}
	}
	output, _ := os.ReadFile(log.Name())
	t.Fatalf("the server did not start: %v\n%s", err, output[max(0, len(output)-4096):])
}
