package vfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/hoststat"
)

// change runs op in its turn, and makes the names that it changed durable.
func (c *dirConnector) change(op func() error) error {
	c.mu.Lock()
	err := op()
	c.mu.Unlock()
	return cmp.Or(err, c.host.sync())
}

// replaceable is expect for a name that must not hold a directory.
func (c *dirConnector) replaceable(d *hostHandle, name, version string) (fs.FileInfo, error) {
	info, err := c.expect(d, name, version)
	if info != nil && info.IsDir() {
		return nil, syscall.EISDIR
	}
	return info, err
}

func (c *dirConnector) Write(ctx context.Context, at, version string, perm fs.FileMode, data *io.SectionReader) (e connector.Entry, err error) {
	err = c.in(ctx, at, func(d *hostHandle, name string) error {
		old, err := c.replaceable(d, name, version)
		if err != nil {
			return err
		}
		temp := c.temp + rand.Text()[:16]
		f, err := d.dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		defer func() { _ = d.dir.Remove(temp) }()
		if old != nil {
			hoststat.CopyOwner(f, old)
		}
		if err := cmp.Or(fillHostFile(ctx, f, perm, data), f.Close()); err != nil {
			return err
		}
		return c.change(func() error {
			if _, err := c.replaceable(d, name, version); err != nil {
				return err
			}
			err := c.host.change(d, name, func(*hostHandle, fs.FileInfo) error { return d.dir.Rename(temp, name) })
			if err != nil {
				return err
			}
			info, err := d.dir.Lstat(name)
			if err == nil {
				e, err = hostEntry(d, name, info)
			}
			return err
		})
	})
	return e, err
}

func fillHostFile(ctx context.Context, f *os.File, perm fs.FileMode, data *io.SectionReader) error {
	const step = 8 << 20
	for offset := int64(0); offset < data.Size(); offset += step {
		n := min(step, data.Size()-offset)
		if _, err := io.CopyN(f, io.NewSectionReader(data, offset, n), n); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	_ = f.Chmod(perm.Perm()) // some disks have no permissions
	return f.Sync()
}

func (c *dirConnector) Move(ctx context.Context, from, fromVersion, to, toVersion string) error {
	return c.in(ctx, from, func(src *hostHandle, fromName string) error {
		return c.in(ctx, to, func(dst *hostHandle, toName string) error {
			return c.change(func() error {
				moved, err := c.replaceable(src, fromName, fromVersion)
				if err != nil || moved == nil {
					return cmp.Or[error](err, syscall.ENOENT)
				}
				old, err := c.replaceable(dst, toName, toVersion)
				if err != nil || from == to {
					return err
				} else if os.SameFile(moved, old) { // a rename would leave both links
					return c.host.Unlink(src, fromName)
				}
				if err = c.host.Rename(src, fromName, dst, toName); errors.Is(err, syscall.EXDEV) {
					return fmt.Errorf("%w: the move is between disks", errors.ErrUnsupported)
				}
				return err
			})
		})
	})
}

func (c *dirConnector) Remove(ctx context.Context, at, version string) error {
	return c.in(ctx, at, func(d *hostHandle, name string) error {
		return c.change(func() error {
			if _, err := c.expect(d, name, version); err != nil {
				return err
			}
			return c.host.remove(d, name, version == "")
		})
	})
}

func (c *dirConnector) Mkdir(ctx context.Context, at string) error {
	return c.in(ctx, at, func(d *hostHandle, name string) error {
		return c.change(func() error { return c.host.Mkdir(d, name, 0o755) })
	})
}

func (c *dirConnector) Symlink(ctx context.Context, at, target string) error {
	return c.in(ctx, at, func(d *hostHandle, name string) error {
		return c.change(func() error { return c.host.Symlink(d, name, target) })
	})
}
