package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/connectortest"
)

// hostConnector has a file, a store, and symlinks that lead in and out.
func hostConnector(t *testing.T) (c *dirConnector, dir string) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	dir = filepath.Join(base, "dir")
	err = errors.Join(err, os.MkdirAll(dir+"/sub", 0o755), os.Mkdir(dir+"/store", 0o755),
		os.WriteFile(base+"/outside", []byte("secret"), 0o644), os.WriteFile(dir+"/store/token", []byte("secret"), 0o644),
		os.WriteFile(dir+"/sub/f", []byte("file"), 0o644), os.Symlink("sub", dir+"/in"), os.Symlink("..", dir+"/out"))
	if err == nil {
		c, err = newDirConnector(dir, dir+"/store")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c, dir
}

func sectionOf(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func TestDirConnectorConforms(t *testing.T) {
	c, dir := hostConnector(t)
	err := connectortest.Test(t.Context(), c, connectortest.Options{
		Want: []string{"sub/f", "in", "out"}, Files: [2]string{"a", "sub/b"},
		Put: func(path string, data []byte) error { return os.WriteFile(filepath.Join(dir, path), data, 0o644) }, // in place
	})
	if left, _ := os.ReadDir(dir); err != nil || len(left) != 4 {
		t.Fatal(err, left)
	}
}

func TestDirConnectorStaysInside(t *testing.T) {
	c, dir := hostConnector(t)
	f, _ := c.Stat(t.Context(), "sub/f")
	for _, at := range []string{"../outside", "..", "out/outside", "in/f", "store", "store/token", "sub/../../outside", "/outside"} {
		_, statErr := c.Stat(t.Context(), at)
		_, writeErr := c.Write(t.Context(), at, "", 0o644, sectionOf("x"))
		for i, err := range []error{
			statErr, writeErr, c.Read(t.Context(), at, f.Version, make([]byte, 1), 0), c.Move(t.Context(), "sub/f", f.Version, at, ""),
			c.Remove(t.Context(), at, ""), c.Mkdir(t.Context(), at), c.Symlink(t.Context(), at, "x"),
		} {
			if !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), dir) {
				t.Errorf("%s, call %d: %v", at, i, err)
			}
		}
	}
	if _, err := newDirConnector(dir+"/store", dir+"/store"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("the store's folder: %v", err)
	}
}

func TestDirConnectorKeepsLinksAndModesStraight(t *testing.T) {
	c, dir := hostConnector(t)
	e, err := c.Write(t.Context(), "run", "", 0o775|fs.ModeSetuid, sectionOf("true"))
	if info, _ := os.Stat(dir + "/run"); err != nil || info.Mode() != 0o775 {
		t.Fatal(info, err)
	}
	if err := os.Link(dir+"/run", dir+"/twin"); err != nil {
		t.Fatal(err)
	}
	e, _ = c.Stat(t.Context(), "run")
	err = c.Move(t.Context(), "run", e.Version, "twin", e.Version)
	if _, gone := os.Lstat(dir + "/run"); err != nil || gone == nil {
		t.Errorf("a move over another link to the file: %v, %v", err, gone)
	}
}

func TestDirConnectorNoticesItsLoss(t *testing.T) {
	c, dir := hostConnector(t)
	for _, lose := range []func() error{func() error { return os.Rename(dir, dir+"2") }, func() error { return os.Mkdir(dir, 0o755) }} {
		if err := lose(); err != nil {
			t.Fatal(err)
		}
		if _, err := c.Stat(t.Context(), "sub/f"); !errors.Is(err, errDirLost) || errors.Is(err, connector.ErrChanged) {
			t.Error(err)
		}
	}
}
