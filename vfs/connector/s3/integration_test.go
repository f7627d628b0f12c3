package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/connectortest"
	"github.com/cairn/cairn/vfs/internal/testserver"
)

func TestIntegrationSeaweedFS(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	server := testserver.StartS3(t)
	put := func(key, data string, opts minio.PutObjectOptions) error {
		opts.DisableContentSha256 = true
		_, err := server.Client.PutObject(t.Context(), server.Bucket, key, strings.NewReader(data), int64(len(data)), opts)
		return err
	}
	run := func(name string, test func(t *testing.T, b *bucket) error) {
		t.Run(name, func(t *testing.T) {
			if err := test(t, attach(t, server.URL(name), server.Credentials)); err != nil {
				t.Fatal(err)
			}
		})
	}
	run("many", func(t *testing.T, b *bucket) error { // first, as the server takes empty objects while it warms up
		var g errgroup.Group
		g.SetLimit(8)
		for i := range 5000 {
			g.Go(func() error { return put(fmt.Sprint(b.prefix, i), "", minio.PutObjectOptions{}) })
		}
		if err := g.Wait(); err != nil {
			return err
		} else if n := len(files(t, b, ".")); n != 5000 {
			return fmt.Errorf("%d keys are listed", n)
		}
		return nil
	})
	run("conforms", func(t *testing.T, b *bucket) error {
		return connectortest.Test(t.Context(), b, connectortest.Options{Put: func(at string, data []byte) error {
			return put(b.prefix+at, string(data), minio.PutObjectOptions{})
		}})
	})
	run("awkward", func(t *testing.T, b *bucket) error {
		want := map[string]string{}
		for _, at := range []string{"a b+c", "100%", "%2e%2e", "..%2Fx", "é/日本.txt", "?#&=", "%%tab%09", "%%%25%25", "%%line%0A"} {
			e, err := b.Write(t.Context(), "new", "", 0, section(at))
			if err := errors.Join(err, b.Move(t.Context(), "new", e.Version, at, "")); err != nil {
				t.Errorf("%q: %v", at, err)
			}
			want[at] = at
		}
		if got := files(t, b, "."); !maps.Equal(got, want) {
			return fmt.Errorf("got %q", got)
		}
		return nil
	})
	run("parts", func(t *testing.T, b *bucket) error {
		b.partSize, b.copySize = 5<<20, 5<<20
		data := strings.Repeat("0123456789a", 600_000)
		err := put(b.prefix+"a", "old", minio.PutObjectOptions{ContentType: "text/x-kept", UserMetadata: map[string]string{"Owner": "me"}})
		old, statErr := b.Stat(t.Context(), "a")
		e, writeErr := b.Write(t.Context(), "a", old.Version, 0, section(data))
		if err := errors.Join(err, statErr, writeErr, b.Move(t.Context(), "a", e.Version, "b", "")); err != nil {
			return err
		}
		object, err := b.head(t.Context(), b.prefix+"b")
		if !maps.Equal(files(t, b, "."), map[string]string{"b": data}) || object.ContentType != "text/x-kept" || object.UserMetadata["Owner"] != "me" {
			return fmt.Errorf("it has become %+v", object)
		}
		return err
	})
	run("conditions", func(t *testing.T, b *bucket) error { // the server's own, without the check beforehand
		key := b.prefix + "a"
		if err := errors.Join(put(key, "a", minio.PutObjectOptions{}), put(key+"2", "b", minio.PutObjectOptions{})); err != nil {
			return err
		}
		copyErr := conditionally(t.Context(), "", func(ctx context.Context) error {
			_, err := b.client.CopyObject(ctx, b.name, key+"2", b.name, key, nil, minio.CopySrcOptions{}, minio.PutObjectOptions{})
			return err
		})
		if err := b.removeFile(t.Context(), key, "stale"); !errors.Is(err, connector.ErrChanged) || !errors.Is(copyErr, connector.ErrChanged) {
			t.Errorf("a delete: %v; a copy: %v", err, copyErr)
		}
		return nil
	})
	run("refusals", func(t *testing.T, b *bucket) error {
		wrong := attach(t, server.URL(""), bytes.Replace(server.Credentials, []byte("secret_access_key = "), []byte("secret_access_key = x"), 1))
		if _, err := wrong.Stat(t.Context(), "."); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("a wrong key: %v", err)
		}
		b.name = "missing"
		if _, err := b.Stat(t.Context(), "a"); fmt.Sprint(err) != "the bucket does not exist" {
			t.Errorf("a missing bucket: %v", err)
		}
		return nil
	})
}
