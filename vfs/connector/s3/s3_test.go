package s3

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/connectortest"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func section(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

type tester interface {
	Context() context.Context
	Fatalf(format string, args ...any)
}

// files returns the contents of all that is below a directory, by path.
func files(t tester, b *bucket, dir string) map[string]string {
	found := map[string]string{}
	for e, err := range b.List(t.Context(), dir) {
		at, data := path.Join(dir, e.Name), make([]byte, e.Size)
		if err == nil && e.Size > 0 {
			err = b.Read(t.Context(), at, e.Version, data, 0)
		}
		if err != nil {
			t.Fatalf("%q: %v", at, err)
		}
		if e.Mode.IsDir() {
			maps.Copy(found, files(t, b, at))
		} else {
			found[at] = string(data)
		}
	}
	return found
}

func TestAwkwardKeysConform(t *testing.T) {
	long := strings.Repeat("é", 150)
	objects, want := map[string]string{"p/": "", "p/empty/": "", "p2/other": "?", "p": "?"}, map[string]string{}
	for key, name := range map[string]string{
		"a b/100%.txt": "a b/100%.txt", "é+&?#.txt": "é+&?#.txt", "%2F": "%2F", " ": " ",
		"a//b": "a/%%/b", "/lead": "%%/lead", "trail/": "trail/%%", ".": "%%.", "../up": "%%../up", "x/./y": "x/%%./y",
		"tab\t%": "%%tab%09%25", "%%": "%%%25%25", "both": "%%both%file", "both/in": "both/in",
		long + ".txt": "%%" + long[:198] + "%~HASH.txt",
	} {
		objects["p/"+key], want[name] = key, key
	}
	b := newFake(t, objects).attach(t, "p")
	got := map[string]string{}
	for at, data := range files(t, b, ".") {
		if head, hash, cut := strings.Cut(at, "%~"); cut {
			at = head + "%~HASH" + hash[32:]
		}
		got[at] = data
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if err := connectortest.Test(t.Context(), b, connectortest.Options{Want: []string{"empty"}, Files: [2]string{"%%new%0A", "a/%%/c"}}); err != nil {
		t.Error(err)
	}
}

func segments() *rapid.Generator[string] {
	pieces := []string{"a", ".", "%", "%%", "%file", "%~", "%2F", "\n", " ", "é", ".txt", strings.Repeat("x", 250), strings.Repeat("\x01", 60)}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3), func(p []string) string { return strings.Join(p, "") })
}

func TestNamesMapBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		segment := rapid.OneOf(segments(), rapid.StringMatching(`[^/]{0,300}`)).Draw(t, "segment")
		shadowed := rapid.Bool().Draw(t, "shadowed")
		name := nameOf(segment, shadowed)
		got, whole, gotShadowed, err := parseName(name)
		if !fs.ValidPath(name) || len(name) > 255 || err != nil || gotShadowed != shadowed || !strings.HasPrefix(segment, got) || whole && got != segment {
			t.Fatalf("%q gives %q, %v, %v", name, got, whole, err)
		}
	})
}

func TestEveryKeyIsOneFile(t *testing.T) {
	if testing.Short() {
		t.Skip("makes thousands of requests")
	}
	f := newFake(t, nil)
	b := f.attach(t, "p/")
	keys := rapid.Map(rapid.SliceOfN(segments(), 1, 3), func(s []string) string { return "p/" + strings.Join(s, "/") }).
		Filter(func(key string) bool { return len(key) <= maxKey })
	rapid.Check(t, func(t *rapid.T) {
		objects := map[string]string{}
		for _, key := range rapid.SliceOfN(keys, 1, 4).Draw(t, "keys") {
			objects[key] = key
		}
		f.with(func() { f.objects = maps.Clone(objects) })
		found := files(t, b, ".")
		if got := slices.Sorted(maps.Values(found)); !slices.Equal(got, slices.Sorted(maps.Keys(objects))) {
			t.Fatalf("found %q", found)
		}
		for at, key := range found {
			e, err := b.Stat(t.Context(), at)
			if err == nil {
				_, err = b.Write(t.Context(), at, e.Version, 0, section("new"))
			}
			objects[key] = "new"
			f.with(func() {
				if err != nil || !maps.Equal(objects, f.objects) {
					t.Fatalf("writing %q: %v, leaving %q", at, err, f.objects)
				}
			})
		}
	})
}

func TestADirectoryPagesAwayTakesItsName(t *testing.T) {
	objects := map[string]string{"0": "", "a": "", "a/in": ""}
	for i := range 1500 {
		objects[fmt.Sprint("a-", i)], objects[fmt.Sprint("b", i)] = "", "" // '-' sorts before '/'
	}
	got := files(t, newFake(t, objects).attach(t, ""), ".")
	if _, ok := got["%%a%file"]; !ok || len(got) != len(objects) {
		t.Errorf("%d of %d files; the shadowed one: %v", len(got), len(objects), ok)
	}
}

func TestNoNameLeadsOutOfThePrefix(t *testing.T) {
	f := newFake(t, map[string]string{"p/f": "f"})
	b := f.attach(t, "p")
	for _, at := range []string{"%%../x", "%%..", "%%./f", "%%/f", "../x", "%%a%2Fb", "%%a%2Fb%0A", "%%%25%25%2F..%2F..%2Fx", "%%a%2F%~00", "%%f", "%%g%file", "%%f%~00", "\xff", "a\n"} {
		if _, err := b.Write(t.Context(), at, "", 0, section("x")); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%q: %v", at, err)
		}
	}
}

func TestAMoveKeepsWhatItHasNotCopied(t *testing.T) {
	f := newFake(t, nil)
	b := f.attach(t, "")
	for name, before := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"an error after 200": func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPut {
				_, _ = io.WriteString(w, "<Error><Code>InternalError</Code></Error>")
			}
			return r.Method == http.MethodPut
		},
		"a write before the delete": func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodDelete {
				f.objects["a"] = "newer"
			}
			return false
		},
	} {
		f.with(func() { f.objects, f.before = map[string]string{"a": "a"}, before })
		err := b.Move(t.Context(), "a", strings.Trim(etag("a"), `"`), "b", "")
		if _, kept := files(t, b, ".")["a"]; err == nil || !kept {
			t.Errorf("%s: %v; kept: %v", name, err, kept)
		}
	}
}

func TestAServerWithoutConditionsIsCheckedBeforehand(t *testing.T) {
	f := newFake(t, map[string]string{})
	f.before = func(w http.ResponseWriter, r *http.Request) bool {
		conditional := r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != ""
		if conditional {
			w.WriteHeader(http.StatusNotImplemented)
		}
		return conditional
	}
	b := f.attach(t, "")
	for _, want := range []error{nil, connector.ErrChanged} {
		if _, err := b.Write(t.Context(), "a", "", 0, section("x")); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAFailureIsOneRequestAndNamesNothing(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "other")
	t.Setenv("AWS_PROFILE", "other")
	f := newFake(t, nil)
	var signed []string
	f.before = func(w http.ResponseWriter, r *http.Request) bool {
		signed = append(signed, r.Header.Get("Authorization"))
		http.Error(w, "<Error><Code>SlowDown</Code><Message>"+r.Host+"</Message></Error>", http.StatusServiceUnavailable)
		return true
	}
	_, err := f.attach(t, "").Stat(t.Context(), "a")
	f.with(func() {
		if fmt.Sprint(err) != "the server says SlowDown" || len(signed) != 1 || !strings.Contains(signed[0], "Credential=id/") {
			t.Error(err, signed)
		}
	})
}

func TestOpenRefusesWithoutRepeatingASecret(t *testing.T) {
	endpoint := "?endpoint=" + newFake(t, nil).url
	for _, c := range [][3]string{
		{"s3://id:hush@bucket" + endpoint, testCredentials, "--credentials"},
		{"s3://bucket" + strings.Replace(endpoint, "//", "//id:hush@", 1), testCredentials, "--credentials"},
		{"s3://bucket" + endpoint + "&secret=hush", testCredentials, "--credentials"},
		{"s3://bucket" + endpoint + "&profile=x", testCredentials, `no profile "x"`},
		{"s3://bucket" + endpoint + "/path", testCredentials, "endpoint must be"},
		{"s3://bucket" + endpoint, "hush", "not an AWS credentials file"},
	} {
		_, err := Driver().Open(t.Context(), c[0], []byte(c[1]))
		if !errors.Is(err, fs.ErrInvalid) || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestAnEndlessListingIsRefused(t *testing.T) {
	f := newFake(t, nil)
	f.before = func(w http.ResponseWriter, _ *http.Request) bool {
		for block, err := strings.Repeat(" ", 1<<16), error(nil); err == nil; {
			_, err = io.WriteString(w, block)
		}
		return true
	}
	if _, err := f.attach(t, "").Stat(t.Context(), "."); fmt.Sprint(err) != "the server gave no usable reply" {
		t.Error(err)
	}
}
