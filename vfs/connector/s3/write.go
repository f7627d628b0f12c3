package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

// expect returns the file at a path if it has the version. Not every server honours a request's own condition.
func (b *bucket) expect(ctx context.Context, at, version string) (p place, old minio.ObjectInfo, err error) {
	if p, err = b.resolve(ctx, at); err != nil {
		return p, old, err
	}
	if version == "" {
		switch isDir, err := b.hasKeys(ctx, p.key+"/"); {
		case err != nil:
			return p, old, err
		case isDir && !p.shadowed:
			return p, old, syscall.EISDIR
		case !isDir && p.shadowed:
			return p, old, errName
		}
	}
	if old, err = b.head(ctx, p.key); err == nil && old.ETag != version {
		err = connector.ErrChanged
	}
	return p, old, err
}

// attributes are what a new object takes from the one that it follows.
func attributes(key string, old minio.ObjectInfo) minio.PutObjectOptions {
	return minio.PutObjectOptions{
		ContentType:          cmp.Or(old.ContentType, mime.TypeByExtension(path.Ext(key))),
		ContentEncoding:      old.Metadata.Get("Content-Encoding"),
		ContentDisposition:   old.Metadata.Get("Content-Disposition"),
		CacheControl:         old.Metadata.Get("Cache-Control"),
		UserMetadata:         old.UserMetadata,
		DisableContentSha256: true, // not every server takes signed chunks
	}
}

func (b *bucket) Write(ctx context.Context, at, version string, _ fs.FileMode, data *io.SectionReader) (connector.Entry, error) {
	p, old, err := b.expect(ctx, at, version)
	if err != nil {
		return connector.Entry{}, err
	} else if data.Size() == 0 && strings.HasSuffix(p.key, "/") {
		return connector.Entry{}, network.Invalid("its key ends with a slash, so emptying it would remove it")
	}
	var etag string
	if opts := attributes(p.key, old); data.Size() <= b.partSize {
		err = conditionally(ctx, version, func(ctx context.Context) error {
			sum, err := checksum(data, 0, data.Size())
			if err != nil {
				return err
			}
			info, err := b.client.PutObject(ctx, b.name, p.key, io.NewSectionReader(data, 0, data.Size()), data.Size(), sum, "", opts)
			etag = info.ETag
			return err
		})
	} else {
		etag, err = b.inParts(ctx, p.key, version, data.Size(), b.partSize, opts, func(id string, n int, offset, size int64) (string, error) {
			sum, err := checksum(data, offset, size)
			if err != nil {
				return "", err
			}
			part, err := b.client.PutObjectPart(ctx, b.name, p.key, id, n, io.NewSectionReader(data, offset, size), size,
				minio.PutObjectPartOptions{Md5Base64: sum, DisableContentSha256: true})
			return part.ETag, err
		})
	}
	if err != nil {
		return connector.Entry{}, err
	}
	return fileEntry(p.name, minio.ObjectInfo{Size: data.Size(), ETag: etag, LastModified: time.Now()}), nil
}

// copied catches a copy that failed after the server had said 200, which the client takes for success.
func copied(etag string, err error) error {
	if err == nil && etag == "" {
		return minio.ErrorResponse{Code: "InternalError", StatusCode: http.StatusOK}
	}
	return err
}

// Move copies at the server, and then removes. If it fails between the two, both files are left.
func (b *bucket) Move(ctx context.Context, from, fromVersion, to, toVersion string) error {
	src, object, err := b.expect(ctx, from, fromVersion)
	if err != nil || fromVersion == "" {
		return cmp.Or(err, fs.ErrNotExist)
	}
	dst, _, err := b.expect(ctx, to, toVersion)
	if err != nil || src.key == dst.key {
		return err
	}
	unchanged := map[string]string{"x-amz-copy-source-if-match": `"` + fromVersion + `"`}
	if object.Size <= b.copySize {
		err = conditionally(ctx, toVersion, func(ctx context.Context) error {
			info, err := b.client.CopyObject(ctx, b.name, src.key, b.name, dst.key, unchanged, minio.CopySrcOptions{}, minio.PutObjectOptions{})
			return copied(info.ETag, err)
		})
	} else {
		_, err = b.inParts(ctx, dst.key, toVersion, object.Size, b.copySize, attributes(dst.key, object), func(id string, n int, offset, size int64) (string, error) {
			part, err := b.client.CopyObjectPart(ctx, b.name, src.key, b.name, dst.key, id, n, offset, size, unchanged)
			return part.ETag, copied(part.ETag, err)
		})
	}
	if err != nil {
		return err
	}
	return b.removeFile(ctx, src.key, fromVersion)
}

func (b *bucket) Remove(ctx context.Context, at, version string) error {
	p, _, err := b.expect(ctx, at, version)
	switch {
	case errors.Is(err, syscall.EISDIR):
		return b.removeDir(ctx, p.key)
	case err != nil || version == "":
		return cmp.Or(err, fs.ErrNotExist)
	}
	return b.removeFile(ctx, p.key, version)
}

func (b *bucket) removeFile(ctx context.Context, key, version string) error {
	err := conditionally(ctx, version, func(ctx context.Context) error {
		return b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	})
	if err == nil {
		b.keepParent(ctx, key)
	}
	return err
}

func (b *bucket) removeDir(ctx context.Context, key string) error {
	for object, err := range b.objects(ctx, key+"/", 2) {
		if err != nil || !isMarker(object, key+"/") {
			return cmp.Or[error](err, syscall.ENOTEMPTY)
		}
	}
	if err := b.client.RemoveObject(ctx, b.name, key+"/", minio.RemoveObjectOptions{}); err != nil {
		return explain(ctx, err)
	}
	b.keepParent(ctx, key)
	return nil
}

// keepParent marks a directory that would go with its last key. The removal stands even if that fails.
func (b *bucket) keepParent(ctx context.Context, key string) {
	if dir, _ := path.Split(key); dir != b.prefix {
		if exists, err := b.hasKeys(ctx, dir); err == nil && !exists {
			_ = b.mark(ctx, dir)
		}
	}
}

func (b *bucket) mark(ctx context.Context, dir string) error {
	_, err := b.client.PutObject(ctx, b.name, dir, strings.NewReader(""), 0, emptyChecksum, "", minio.PutObjectOptions{DisableContentSha256: true})
	return explain(ctx, err)
}

func (b *bucket) Mkdir(ctx context.Context, at string) error {
	switch p, _, err := b.expect(ctx, at, ""); {
	case errors.Is(err, syscall.EISDIR) || errors.Is(err, connector.ErrChanged):
		return fs.ErrExist
	case err != nil || p.shadowed:
		return cmp.Or(err, errName)
	case len(p.key) == maxKey:
		return syscall.ENAMETOOLONG
	default:
		return b.mark(ctx, p.key+"/")
	}
}
