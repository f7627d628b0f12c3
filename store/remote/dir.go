package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"github.com/cairn/cairn/store/remote/internal/keys"
)

const (
	dirDrafts   = ".drafts" // no key has a dot
	dirLock     = ".lock"
	dirDraftAge = 24 * time.Hour // a draft so old has no writer, whatever the clocks of machines that share the folder
	dirLockWait = time.Minute
	dirHashed   = 16 << 20
)

// Dir returns the Bucket in a folder, which the first Put makes, private to its owner. Processes may share it.
// An object under 16 MiB has the tag that Put compares only when it is read from offset 0. Other tags are of size and time.
func Dir(path string) Bucket { return &dirBucket{root: filepath.Clean(path)} }

type dirBucket struct {
	root   string
	making sync.Mutex // no Put uses a folder before it is durable
	swept  sync.Once
}

func (d *dirBucket) path(ctx context.Context, key string) (string, error) {
	if !keys.Valid(key) {
		return "", fmt.Errorf("key %q: %w", key, fs.ErrInvalid)
	}
	return filepath.Join(d.root, key), ctx.Err()
}

func (d *dirBucket) Get(ctx context.Context, key string, offset, length int64) ([]byte, string, error) {
	path, err := d.path(ctx, key)
	if err != nil {
		return nil, "", err
	} else if offset < 0 || length < 0 {
		return nil, "", &fs.PathError{Op: "read", Path: path, Err: fs.ErrInvalid}
	}
	if _, err := d.regular(path); err != nil { // opening a device may do something
		return nil, "", err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, "", err
	}
	data := make([]byte, max(0, min(length, info.Size()-offset)))
	if _, err := f.ReadAt(data, offset); err != nil {
		return nil, "", fmt.Errorf("read %s: %w", path, err)
	}
	if offset > 0 || info.Size() >= dirHashed {
		return data, fmt.Sprintf("%x@%x", info.Size(), info.ModTime().UnixNano()), nil
	}
	hash, n := xxhash.New(), int64(len(data))
	_, _ = hash.Write(data)
	if _, err := io.Copy(hash, io.NewSectionReader(f, n, info.Size()-n)); err != nil {
		return nil, "", err
	}
	return data, fmt.Sprintf("%x-%x", info.Size(), hash.Sum64()), nil
}

var errDirIrregular = errors.New("it is not a regular file")

func (*dirBucket) regular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: errDirIrregular}
	}
	return info, err
}

func (d *dirBucket) Put(ctx context.Context, key string, data []byte, ifTag *string) error {
	path, err := d.path(ctx, key)
	if err != nil {
		return err
	}
	drafts := filepath.Join(d.root, dirDrafts)
	d.making.Lock()
	if err = d.mkdir(drafts); err == nil {
		err = d.mkdir(filepath.Dir(path))
	}
	d.making.Unlock()
	if err != nil {
		return err
	}
	d.swept.Do(func() { d.sweep(drafts) })
	f, err := os.CreateTemp(drafts, "put-")
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = d.change(ctx, path, func() error {
			if ifTag != nil {
				if _, tag, err := d.Get(ctx, key, 0, 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				} else if tag != *ifTag {
					return &fs.PathError{Op: "put", Path: path, Err: ErrCondition}
				}
			}
			return os.Rename(f.Name(), path)
		})
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// change alters a file's name, durably. Every change takes the lock, so that none comes between a condition and its rename.
func (d *dirBucket) change(ctx context.Context, path string, do func() error) error {
	lock := flock.New(filepath.Join(d.root, dirLock), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS locks only what is open for writing
	if _, err := d.regular(lock.Path()); errors.Is(err, errDirIrregular) {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, dirLockWait, errors.New("another process has held it for a minute"))
	defer cancel()
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return &fs.PathError{Op: "lock", Path: lock.Path(), Err: err}
	}
	if err := errors.Join(do(), lock.Close()); err != nil {
		return err
	}
	return d.sync(filepath.Dir(path))
}

// mkdir is a durable os.MkdirAll.
func (d *dirBucket) mkdir(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := d.mkdir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.sync(parent)
}

// sync makes a folder's names durable, where the system has a way to.
func (*dirBucket) sync(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(path)
	if err == nil {
		err = errors.Join(f.Sync(), f.Close())
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// sweep removes what killed writers left.
func (*dirBucket) sweep(drafts string) {
	entries, _ := os.ReadDir(drafts)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "put-") && time.Since(info.ModTime()) > dirDraftAge {
			_ = os.Remove(filepath.Join(drafts, e.Name()))
		}
	}
}

func (d *dirBucket) List(ctx context.Context, dir string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		if err := d.list(ctx, dir, yield); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.EOF) {
			yield(Item{}, err)
		}
	}
}

// list reads a page at a time, so that a caller who stops at a limit has not paid for the rest.
func (d *dirBucket) list(ctx context.Context, dir string, yield func(Item, error) bool) error {
	path, err := d.path(ctx, dir)
	if err != nil {
		return err
	}
	f, err := os.Open(path + "/.") // which no pipe or device can be
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		names, err := f.Readdirnames(1024)
		if err != nil {
			return err
		}
		for _, name := range names {
			if !keys.IsName(name) {
				continue
			}
			switch info, err := d.regular(filepath.Join(path, name)); {
			case ctx.Err() != nil:
				return ctx.Err()
			case errors.Is(err, fs.ErrNotExist), errors.Is(err, errDirIrregular):
			case err != nil:
				return err
			case !yield(Item{Name: name, Size: info.Size(), Time: info.ModTime()}, nil):
				return nil
			}
		}
	}
}

func (d *dirBucket) Delete(ctx context.Context, key string) error {
	path, err := d.path(ctx, key)
	if err == nil {
		_, err = os.Lstat(path)
	}
	if err == nil {
		err = d.change(ctx, path, func() error { return os.Remove(path) })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
