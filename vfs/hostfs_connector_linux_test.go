package vfs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func TestDirConnectorLeavesOutPipes(t *testing.T) {
	c, dir := hostConnector(t)
	if err := syscall.Mkfifo(dir+"/sub/pipe", 0o644); err != nil {
		t.Fatal(err)
	}
	for e, err := range c.List(t.Context(), "sub") {
		if err != nil || e.Name != "f" {
			t.Error(e, err)
		}
	}
	_, err := c.Write(t.Context(), "sub/pipe", "", 0o644, sectionOf("x"))
	if read := c.Read(t.Context(), "sub/pipe", "1", make([]byte, 1), 0); !errors.Is(err, fs.ErrPermission) || !errors.Is(read, fs.ErrPermission) {
		t.Error(err, read)
	}
}

func TestDirConnectorKeepsTheOwner(t *testing.T) {
	c, dir := hostConnector(t)
	if err := os.Chown(dir+"/sub/f", 1234, 5678); err != nil {
		t.Skip("cannot give a file away:", err)
	}
	e, _ := c.Stat(t.Context(), "sub/f")
	_, err := c.Write(t.Context(), "sub/f", e.Version, 0o644, sectionOf("x"))
	var st syscall.Stat_t
	if err := errors.Join(err, syscall.Stat(dir+"/sub/f", &st)); err != nil || st.Uid != 1234 || st.Gid != 5678 {
		t.Error(err, st.Uid, st.Gid)
	}
}
