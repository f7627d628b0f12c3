package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/store/remote/s3"
	"github.com/cairn/cairn/store/remote/testdata/remotetest"
)

// A bucketTrial is one test of the contract, on storage of its own.
type bucketTrial struct {
	*testing.T
	remote.Bucket
	open func() remote.Bucket // the same storage, as another process would have it
	keys int                  // for a listing
}

func (b bucketTrial) is(err, want error) {
	b.Helper()
	if !errors.Is(err, want) {
		b.Fatalf("got the error %v, want %v", err, want)
	}
}

func (b bucketTrial) put(key, data string, ifTag *string) error {
	return b.Put(b.Context(), key, []byte(data), ifTag)
}

// swap makes a conditional Put of "head" that must work, though its answer may be lost.
func (b bucketTrial) swap(data, ifTag string) string {
	b.Helper()
	if err := b.put("head", data, &ifTag); !errors.Is(err, remote.ErrCondition) {
		b.is(err, nil)
	}
	return b.holds("head", data)
}

func (b bucketTrial) holds(key, want string) (tag string) {
	b.Helper()
	data, tag, err := b.Get(b.Context(), key, 0, math.MaxInt64)
	if err != nil || string(data) != want || tag == "" {
		b.Fatalf("%s has %q with the tag %q and the error %v, want %q", key, data, tag, err, want)
	}
	return tag
}

func (b bucketTrial) lists(dir string, want map[string]int64) {
	b.Helper()
	got, n := map[string]int64{}, 0
	for item, err := range b.List(b.Context(), dir) {
		b.is(err, nil)
		if got[item.Name], n = item.Size, n+1; time.Since(item.Time).Abs() > time.Hour {
			b.Fatalf("%s was put at %v", item.Name, item.Time)
		}
	}
	if n != len(want) || !maps.Equal(got, want) {
		b.Fatalf("%s lists %d: %v, want %v", dir, n, got, want)
	}
}

var bucketContract = map[string]func(bucketTrial){
	"missing": func(b bucketTrial) {
		for range 2 { // with nothing there, and then after a delete
			_, _, err := b.Get(b.Context(), "a/b", 0, 1)
			b.is(err, fs.ErrNotExist)
			b.lists("a", nil)
			b.is(b.Delete(b.Context(), "a/b"), nil)
			b.is(b.put("a/b", "x", nil), nil)
			b.is(b.Delete(b.Context(), "a/b"), nil)
		}
	},
	"ranges": func(b bucketTrial) {
		const size = 1 << 20
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		b.is(b.Put(b.Context(), "a/b", data, nil), nil)
		for _, offset := range []int64{0, 1, size - 1, size, size + 1, math.MaxInt64} {
			for _, length := range []int64{0, 1, 4096, size, math.MaxInt64} {
				got, _, err := b.Get(b.Context(), "a/b", offset, length)
				want := data[min(offset, size):]
				if want = want[:min(length, int64(len(want)))]; err != nil || !bytes.Equal(got, want) {
					b.Fatalf("%d bytes from %d: got %d and %v, want %d", length, offset, len(got), err, len(want))
				}
			}
		}
	},
	"conditions": func(b bucketTrial) {
		b.is(b.put("head", "no", new("0123")), remote.ErrCondition)
		first := b.swap("one", "")
		b.is(b.put("head", "no", new("")), remote.ErrCondition)
		second := b.swap("onf", first)
		b.is(b.put("head", "no", &first), remote.ErrCondition)
		if _, tag, err := b.Get(b.Context(), "head", 0, 1); tag != second {
			b.Fatalf("a part has the tag %q and the error %v, want %q", tag, err, second)
		}
		empty := b.swap("", second)
		b.is(b.put("head", "no", new("")), remote.ErrCondition)
		last := b.swap("two", empty)
		b.is(b.Delete(b.Context(), "head"), nil)
		b.is(b.put("head", "no", &last), remote.ErrCondition)
		b.is(b.put("head", "three", nil), nil)
		b.is(b.put("head", "4", nil), nil)
		b.holds("head", "4")
	},
	"race": func(b bucketTrial) {
		for round, tag := 0, ""; round < 2; round++ { // to make it, and then to replace it
			var group errgroup.Group
			errs := make([]error, 4)
			for i := range errs {
				group.Go(func() error {
					errs[i] = b.open().Put(b.Context(), "a/b", fmt.Append(nil, round, i), &tag)
					return nil
				})
			}
			_ = group.Wait()
			data, next, err := b.Get(b.Context(), "a/b", 0, 100)
			if err != nil || next == tag {
				b.Fatalf("nobody won: %v, %v", errs, err)
			}
			for i, err := range errs {
				if err != nil || string(data) != fmt.Sprint(round, i) {
					b.is(err, remote.ErrCondition)
				}
			}
			tag = next
		}
	},
	"list": func(b bucketTrial) {
		var group errgroup.Group
		group.SetLimit(64)
		want := map[string]int64{}
		for i := range b.keys {
			want[fmt.Sprint(i)] = int64(i % 3)
			group.Go(func() error { return b.put(fmt.Sprint("a/", i), strings.Repeat("x", i%3), nil) })
		}
		b.is(errors.Join(group.Wait(), b.put("ab/c", "x", nil), b.put("a0", "x", nil)), nil)
		b.lists("a", want)
		b.lists("ab", map[string]int64{"c": 1})
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		var last error
		for _, last = range b.List(ctx, "a") {
			cancel()
		}
		b.is(last, context.Canceled)
		for _, err := range b.List(b.Context(), "a") {
			b.is(err, nil)
			break // going on would panic
		}
	},
	"refusals": func(b bucketTrial) {
		for _, key := range []string{"", "../a", "a/..", "a/b/c", "/a", "a/", "A", ".lock", `a\b`} {
			_, _, err := b.Get(b.Context(), key, 0, 1)
			b.is(err, fs.ErrInvalid)
			b.is(b.put(key, "x", nil), fs.ErrInvalid)
			b.is(b.Delete(b.Context(), key), fs.ErrInvalid)
		}
		_, _, err := b.Get(b.Context(), "a", -1, 1)
		b.is(err, fs.ErrInvalid)
		ctx, cancel := context.WithCancel(b.Context())
		cancel()
		b.is(b.Put(ctx, "a/b", nil, nil), context.Canceled)
		b.lists("a", nil)
	},
}

func TestDirContract(t *testing.T) {
	for name, test := range bucketContract {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "new", "remote")
			test(bucketTrial{t, remote.Dir(path), func() remote.Bucket { return remote.Dir(path) }, 10})
		})
	}
}

func TestIntegrationBucket(t *testing.T) {
	t.Parallel()
	server := remotetest.New(t)
	run := func(name string, test func(bucketTrial, *remotetest.Proxy)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := bucketTrial{T: t, keys: 1010}
			proxy, err := server.Proxy()
			b.is(err, nil)
			t.Cleanup(proxy.Close)
			b.open = func() remote.Bucket {
				bucket, err := s3.Open(proxy.URL("a b+é/"+name), proxy.Getenv)
				if err != nil {
					t.Error(err)
				}
				return bucket
			}
			b.Bucket = b.open()
			test(b, proxy)
		})
	}
	for name, test := range bucketContract {
		run(name, func(b bucketTrial, proxy *remotetest.Proxy) {
			proxy.SetFaults(remotetest.Faults{Seed: 1, Delay: 5 * time.Millisecond, Slow: 4, Busy: 25, CutBefore: 25, CutAfter: 25, CutWithin: 25})
			test(b)
			if name == "list" {
				proxy.SetFaults(remotetest.Faults{CutWithin: 2}) // the second page
				n := 0
				for _, err := range b.List(b.Context(), "a") {
					b.is(err, nil)
					n++
				}
				if n != b.keys {
					b.Fatalf("a listing that was cut has %d keys", n)
				}
			}
		})
	}
	run("traffic", func(b bucketTrial, proxy *remotetest.Proxy) {
		data := strings.Repeat("x", 100_000)
		b.is(b.put("a/b", data, new("")), nil)
		b.is(b.put("a/b", "y", new(b.holds("a/b", data))), nil)
		b.lists("a", map[string]int64{"b": 1})
		b.is(b.Delete(b.Context(), "a/b"), nil)
		if c := proxy.Reset(); c.Requests != 5 || min(c.Up, c.Down) < 100_000 || max(c.Up, c.Down) > 105_000 {
			b.Fatalf("five calls took %+v", c)
		}
	})
	run("faults", func(b bucketTrial, proxy *remotetest.Proxy) {
		proxy.SetFaults(remotetest.Faults{CutAfter: 2})
		b.is(b.put("a", "one", nil), nil)
		b.is(b.put("b", "two", new("")), remote.ErrCondition)
		b.holds("b", "two")
		proxy.SetFaults(remotetest.Faults{DropConditions: 1})
		b.is(b.put("b", "three", new("")), nil)
		b.is(proxy.SetOffline(true), nil)
		if _, _, err := b.Get(b.Context(), "b", 0, 1); err == nil || !strings.Contains(err.Error(), "cannot reach") {
			b.Fatalf("offline: %v", err)
		}
		b.is(proxy.SetOffline(false), nil)
		b.holds("b", "three")
	})
	run("denied", func(b bucketTrial, proxy *remotetest.Proxy) {
		absent, err := s3.Open("s3://absent", proxy.Getenv)
		b.is(err, nil)
		if _, _, err := absent.Get(b.Context(), "a", 0, 1); errors.Is(err, fs.ErrNotExist) || !strings.Contains(fmt.Sprint(err), "bucket does not exist") {
			b.Fatalf("a missing bucket: %v", err)
		}
		wrong, err := s3.Open(proxy.URL("denied"), func(name string) string {
			if name == "AWS_SECRET_ACCESS_KEY" {
				return "wrong"
			}
			return proxy.Getenv(name)
		})
		b.is(err, nil)
		b.is(wrong.Put(b.Context(), "a", nil, nil), fs.ErrPermission)
	})
}
