package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

const pageSize = 1000

// objects yields the keys with a prefix, up to their next slash. Each page has its objects, and then its directories.
func (b *bucket) objects(ctx context.Context, prefix string, page int) iter.Seq2[minio.ObjectInfo, error] {
	return func(yield func(minio.ObjectInfo, error) bool) {
		if len(prefix) > maxKey {
			return
		}
		for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: page, FetchOwner: new(false)}) {
			err := explain(ctx, object.Err)
			if err == nil && !strings.HasPrefix(object.Key, prefix) {
				err = errors.New("the server lists keys that were not asked for")
			}
			if !yield(object, err) || err != nil {
				return
			}
		}
		if err := ctx.Err(); err != nil { // the client just stops
			yield(minio.ObjectInfo{}, err)
		}
	}
}

// isMarker reports whether an object is there only to keep a directory.
func isMarker(object minio.ObjectInfo, dir string) bool { return object.Key == dir && object.Size == 0 }

// hasKeys reports whether a directory exists.
func (b *bucket) hasKeys(ctx context.Context, dir string) (bool, error) {
	for _, err := range b.objects(ctx, dir, 1) {
		return err == nil, err
	}
	return false, nil
}

// fileEntry has whole seconds, as a HEAD has.
func fileEntry(name string, object minio.ObjectInfo) connector.Entry {
	return connector.Entry{Name: name, Size: object.Size, ModTime: object.LastModified.Truncate(time.Second), Version: object.ETag}
}

func (b *bucket) List(ctx context.Context, dir string) iter.Seq2[connector.Entry, error] {
	return func(yield func(connector.Entry, error) bool) {
		if err := b.list(ctx, dir, yield); err != nil {
			yield(connector.Entry{}, err)
		}
	}
}

func (b *bucket) list(ctx context.Context, dir string, yield func(connector.Entry, error) bool) error {
	prefix, exists := b.prefix, dir == "."
	if dir != "." {
		p, err := b.resolve(ctx, dir)
		if err != nil || p.shadowed {
			return cmp.Or(err, fs.ErrNotExist)
		}
		prefix = p.key + "/"
	}
	dirs := map[string]bool{}
	var held []minio.ObjectInfo // files, until it is known whether a directory has their name
	release := func() bool {
		file := held[0]
		held = held[1:]
		return yield(fileEntry(nameOf(file.Key[len(prefix):], dirs[file.Key]), file), nil)
	}
	for object, err := range b.objects(ctx, prefix, pageSize) {
		if err != nil {
			return err
		}
		exists = true
		if segment, isDir := strings.CutSuffix(object.Key[len(prefix):], "/"); isDir && !dirs[prefix+segment] {
			dirs[prefix+segment] = true
			if !yield(connector.Entry{Name: nameOf(segment, false), Mode: fs.ModeDir}, nil) {
				return nil
			}
		} else if !isDir && !isMarker(object, prefix) {
			held = append(held, object)
		}
		// A file that is a page behind is from a page whose directories have all come.
		for len(held) > pageSize && held[len(held)-1-pageSize].Key > held[0].Key+"/" {
			if !release() {
				return nil
			}
		}
	}
	if !exists {
		return fs.ErrNotExist
	}
	for len(held) > 0 {
		if !release() {
			break
		}
	}
	return nil
}

// head returns the file with a key, which has no ETag if there is none.
func (b *bucket) head(ctx context.Context, key string) (minio.ObjectInfo, error) {
	object, err := b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	if err = explain(ctx, err); errors.Is(err, fs.ErrNotExist) || err == nil && strings.HasSuffix(key, "/") && object.Size == 0 {
		return minio.ObjectInfo{}, nil
	}
	return object, err
}

func (b *bucket) Stat(ctx context.Context, at string) (connector.Entry, error) {
	if at == "." {
		_, err := b.hasKeys(ctx, b.prefix)
		return connector.Entry{Name: ".", Mode: fs.ModeDir}, err
	}
	p, err := b.resolve(ctx, at)
	if err != nil {
		return connector.Entry{}, err
	}
	switch isDir, err := b.hasKeys(ctx, p.key+"/"); {
	case err != nil || p.shadowed && !isDir:
		return connector.Entry{}, cmp.Or(err, fs.ErrNotExist)
	case isDir && !p.shadowed:
		return connector.Entry{Name: p.name, Mode: fs.ModeDir}, nil
	}
	object, err := b.head(ctx, p.key)
	if err != nil || object.ETag == "" {
		return connector.Entry{}, cmp.Or(err, fs.ErrNotExist)
	}
	return fileEntry(p.name, object), nil
}

func (b *bucket) Read(ctx context.Context, at, version string, p []byte, offset int64) error {
	where, err := b.resolve(ctx, at)
	if err != nil {
		return err
	}
	var opts minio.GetObjectOptions
	if cmp.Or(opts.SetMatchETag(version), opts.SetRange(offset, offset+int64(len(p))-1)) != nil {
		return fs.ErrInvalid
	}
	body, object, header, err := b.client.GetObject(ctx, b.name, where.key, opts)
	if err = explain(ctx, err); errors.Is(err, fs.ErrNotExist) {
		return connector.ErrChanged
	} else if err != nil {
		return err
	}
	defer body.Close()
	if object.ETag != version { // a server may ignore the condition
		return connector.ErrChanged
	} else if offset > 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)) {
		return errors.New("the server sent another range than was asked for")
	}
	if _, err := io.ReadFull(body, p); err != nil {
		return network.Failure(ctx, err)
	}
	return nil
}
