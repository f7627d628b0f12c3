package policy

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAMistakeHasItsLine(t *testing.T) {
	const first = "rules:\n  - deny: read\n    paths: a\n"
	for text, want := range map[string]string{
		"rule:\n":                                                  `line 1: a policy has no key "rule"`,
		"- deny: read\n":                                           "line 1: a policy must be a mapping",
		first + "  - deny: raed\n    paths: b\n":                   `line 4: "raed" is neither`,
		first + "  - deny: read\n":                                 `line 4: a rule needs "paths"`,
		first + "  - deny: read\n    path: b\n":                    `line 5: a rule has no key "path"`,
		first + "    deny: write\n":                                `line 4: a rule has "deny" twice`,
		first + "    allow: write\n":                               `line 2: a rule needs one of`,
		first + "  - deny: read\n    paths: *.pem\n":               "line 5: ",
		first + "  - deny: read\n    paths: *pem\n# c\n":           "line 5: ",
		first + "  - deny: read\n\tpaths: b\n\n# c\n":              "line 5: ",
		first + "  - deny: read\n    paths: [b, '[c']\n":           "line 5: \"[c\" has a [",
		first + "  - deny: read\n    paths: b, c\n":                "line 5: \"b, c\" has a space",
		first + "  - deny: read\n    paths: 'a\\b'\n":              "line 5: \"a\\\\b\" has a backslash",
		first + "  - deny: read\n    paths: '!b'\n":                "line 5: a glob cannot start",
		first + "  - deny: read\n    paths: “b”\n":                 "curly",
		first + "  - deny: read\n    paths: # b\n":                 "line 5: paths must be text",
		first + "  - deny: read\n    paths:\n      -b\n      -c\n": "line 6: a dash needs",
		first + "  - deny: read\n    paths: /home/p/b\n":           `in the workspace that is "/b"`,
		first + "---\nrules: []\n":                                 "line 4: a second document",
		first + "redact:\n  patterns:\n    - 'a('\n":               "line 6: error parsing regexp",
		first + "redact:\n  patterns:\n    - 'a*'\n":               "line 6: this regexp matches everywhere",
		first + "redact:\n  patterns:\n  - refuse: yes\n":          `line 6: a pattern needs "regexp"`,
		first + "redact: sure\n":                                   "line 4: this must be true or false",
	} {
		if _, err := ParseFor(text, "/home/p"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %s", text, err, want)
		}
	}
}

func TestTheFirstMatchWins(t *testing.T) {
	text := strings.ReplaceAll(`rules:
  - {allow: [read, write], paths: .env.example}
  - {deny: read, paths: [".env*", keys/, /top/*, "café", '/app/\[id\]', "/**/deep/*.{a,b}"]}
  - {allow: write, paths: [/src/**, /out/reports]}
  - {deny: write, paths: "**"}
`, "\n", "\r\n")
	p := must(Parse(Text(must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))))))
	for path, want := range map[string]string{
		"/": "r", "/README": "r", "/src": "rw", "/src/a/b": "rw", "/srcx": "r", "/x/src": "r", "/out": "r", "/out/reports/r": "rw",
		"/.env": "", "/src/.env.local": "", "/.env.example": "rw", "/src/keys/k": "", "/top": "r", "/top/a/b": "",
		"/src/cafe\u0301": "", "/app/[id]": "", "/app/i": "r", "/src/deep/x.a": "", "/deep/x.b": "", "/src/deep/x.c": "rw", "/.cairn/tmp/x": "rw",
	} {
		got := map[bool]string{true: "r"}[!p.Hides(path)] + map[bool]string{true: "w"}[p.MayChange(path) == nil]
		if got != want {
			t.Errorf("%s: %q, want %q", path, got, want)
		}
	}
	p = must(Parse(`rules: [{allow: write, paths: /out/reports}, {deny: write, paths: /}]`))
	if p.MayPut("/out", fs.ModeDir) != nil || p.MayPut("/out", 0) == nil || p.MayPut("/other", fs.ModeDir) == nil {
		t.Error("only a directory on the way to what is allowed can be made")
	}
}

func newFiles(t *testing.T) *vfs.Files {
	s := must(store.OpenMemory(nil))
	t.Cleanup(func() { _ = s.Close() })
	return must(vfs.NewWorkspaces(s, nil).Create("w", vfs.Tree{}, nil)).Files
}

func TestAnAllowListShowsOnlyTheWayToWhatItAllows(t *testing.T) {
	files := newFiles(t)
	for _, path := range []string{"/docs/deep/a.md", "/docs/b.txt", "/private/c.txt"} {
		must(0, files.WithParents(path, func() error { return files.WriteFile(path, nil, 0o644) }))
	}
	seen := vfs.NewFiles(Guard{Policy: must(Parse(`rules: [{allow: read, paths: "*.md"}, {deny: read, paths: "**"}]`))}.Wrap(files.Unwrap()))
	for dir, want := range map[string]string{"/": "docs", "/docs": "deep", "/docs/deep": "a.md"} {
		if infos := must(seen.ReadDir(dir)); len(infos) != 1 || infos[0].Name != want {
			t.Errorf("%s has %v", dir, infos)
		}
	}
	for _, path := range []string{"/private", "/docs/b.txt", "/missing"} {
		if _, err := seen.Stat(path); !errors.Is(err, ErrDenied) {
			t.Errorf("%s: %v", path, err)
		}
	}
	for _, path := range []string{"/new/dir/d.md", "/tmp/x", "/dev/null"} {
		if err := seen.WithParents(path, func() error { return seen.WriteFile(path, []byte("x"), 0o644) }); err != nil {
			t.Error(err)
		}
	}
}

// In these, « and » stand around what is masked. They are put together so that no scanner takes them for real.
var samples = []string{
	"id = «AK" + "IAABCDEFGHIJKLMNOP»;", "aws_secret_access_key = «" + strings.Repeat("Ab1/", 10) + "»",
	"«gh" + "p_" + strings.Repeat("aB3", 12) + "»", `"key":"«s` + `k-proj-` + strings.Repeat("aB3_", 8) + `»"`, "s«k_li" + "ve_" + strings.Repeat("aB3", 8) + "»",
	"Cookie: «ey" + "JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJl»", "Authorization: Bearer «" + strings.Repeat("t0k", 9) + "»",
	"mongodb+srv://app:«p@ss:w0rd»@db.example/x", "redis://:«hunter2»@cache", "Server=db;User Id=sa;Password=«hunter2»;", "host=db password=«hunter2» port=1",
	"jdbc:mysql://db/x?user=a&password=«hunter2»&ssl=1", "export DB_PASSWORD=«hunter2»", "STRIPE_SECRET=\"«two words»\"",
	"-----BEGIN RSA PRIV" + "ATE KEY-----\r\n«" + strings.Repeat("MIIE", 16) + "»\r\n«QUJD==»\r\n-----END RSA PRIVATE KEY-----",
	`"k": "-----BEGIN PRIV` + `ATE KEY-----«\n` + strings.Repeat("MIIE", 16) + `\n»-----END PRIVATE KEY-----\n"`,
	"-----BEGIN OPENSSH PRIV" + "ATE KEY-----\n«" + strings.Repeat("b3Bl", 16) + "»",
	"a=1\rAPI_KEY=«abcdef»\r", "DB_PASSWORD=«my long passphrase»", "db.password=«hunter2pass»", `API_KEY = "«abcdef»"`, "ENV API_KEY=«abcdef»", "# API_KEY=«abcdef»", "  DB_PASSWORD: «hunter2pass»",
	"badge «ACME-12345678»", "pin=«1234»", "«密码是九九八八»",

	"a task-1234567890-1234567890-list", "https://example.com:8080/a@b", "postgres://app:${PASSWORD}@db", "postgres://%s:%s@%s",
	"connect(host=h, user=u, password=pw)", "password=password", `if strings.HasPrefix(s, "-----BEGIN PRIVATE KEY-----") {`, "API_TOKEN=$TOKEN ./run", "x.MAX_TOKEN=1000000",
	"  API_KEY: z.string().min(1),", "API_KEY = load_key_v2()", "MAX_TOKEN = 1000000", "    password=password2", "API_KEY: SecretStr",
}

const ownPatterns = `redact: {patterns: ['ACME-\d{8}', '^pin=(?P<secret>\d+)$', '密码是\p{Han}+']}`

func unmark(sample string) (plain, masked string) {
	for i, part := range strings.FieldsFunc("-"+sample, func(r rune) bool { return r == '«' || r == '»' }) {
		if plain += part; i%2 == 1 {
			part = strings.Repeat("*", len(part))
		}
		masked += part
	}
	return plain[1:], masked[1:]
}

func TestSecretsAreMaskedHoweverTheyAreSaved(t *testing.T) {
	p := must(Parse(ownPatterns))
	for _, sample := range samples {
		plain, want := unmark(sample)
		for _, around := range [][2]string{{"", ""}, {"\ufeff", "\r\n"}, {"line\n", "\n"}} {
			if got := p.Mask([]byte(around[0] + plain + around[1])).Masked; string(got) != around[0]+want+around[1] {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		}
		squeeze := strings.NewReplacer("*", "")
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			codec := unicode.UTF16(order, unicode.UseBOM)
			if got := must(codec.NewDecoder().Bytes(p.Mask(must(codec.NewEncoder().Bytes([]byte(plain)))).Masked)); squeeze.Replace(string(got)) != squeeze.Replace(want) {
				t.Errorf("in UTF-16: %q", got)
			}
		}
		added := "a log\n" + must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String("\nmore\n"+plain))
		if got := p.Mask([]byte(strings.Repeat("x", 9000) + added)); (got.Spans == nil) != (plain == want) {
			t.Errorf("added in UTF-16: %q", plain)
		}
		if got := p.Mask(must(simplifiedchinese.GBK.NewEncoder().Bytes([]byte(plain)))).Masked; squeeze.Replace(string(got)) != squeeze.Replace(want) {
			t.Errorf("in GBK: %q", got)
		}
	}
}

func TestAReadIsMaskedAtAnyOffset(t *testing.T) {
	files := newFiles(t)
	seen := vfs.NewFiles(Guard{Policy: must(Parse(ownPatterns))}.Wrap(files.Unwrap()))
	rapid.Check(t, func(r *rapid.T) {
		plain, masked := unmark(rapid.SampledFrom(samples[:16]).Draw(r, "sample"))
		before := strings.Repeat("\n", blockSize-rapid.IntRange(0, len(plain)).Draw(r, "before the block's end"))
		must(0, files.WriteFile("f", []byte(before+plain+"\n"), 0o644))
		f := must(seen.Open("f"))
		defer f.Close()
		off, size := rapid.IntRange(0, len(plain)).Draw(r, "offset"), rapid.IntRange(1, 200).Draw(r, "size")
		got := must(io.ReadAll(io.NewSectionReader(f, int64(len(before)+off), int64(size))))
		if want := (masked + "\n")[off:]; !bytes.Equal(got, []byte(want[:min(size, len(want))])) {
			r.Fatalf("got %q of %q", got, masked)
		}
	})
}

func TestNoEditsUncoverASecret(t *testing.T) {
	p := must(Parse("redact: true"))
	key := strings.Repeat("MIIE", 16)
	rapid.Check(t, func(r *rapid.T) {
		file := []byte("a postgres://app:hunter2@db\n-----BEGIN PRIV" + "ATE KEY-----\n" + key + "\n-----END PRIVATE KEY-----\nz\n")
		for range 30 {
			seen := string(p.Mask(file).Masked)
			start := rapid.IntRange(0, len(seen)-1).Draw(r, "start")
			from := seen[start:min(len(seen), start+rapid.IntRange(1, 30).Draw(r, "size"))]
			cut := rapid.IntRange(0, len(from)).Draw(r, "cut")
			to := from[:cut] + rapid.SampledFrom([]string{"", "@", "\n", ":", "$", "://x:", "-----", "\x00", "\xff\xfe"}).Draw(r, "put") + from[min(len(from), cut+rapid.IntRange(0, 3).Draw(r, "drop")):]
			if edited, _, err := p.Edit(file, from, to, true, 1<<20); err == nil {
				file = edited
			}
			if seen := p.Mask(file).Masked; !bytes.Contains(file, []byte("hunter2")) || !bytes.Contains(file, []byte(key)) || bytes.Contains(seen, []byte("ter2")) || bytes.Contains(seen, []byte("MIIE")) {
				r.Fatalf("%q is seen as %q", file, seen)
			}
		}
	})
}

func TestAPolicyIsBoundedByWhatItStandsFor(t *testing.T) {
	deny := func(glob string) string { return "rules: [{deny: read, paths: '" + glob + "'}]" }
	for text, want := range map[string]string{
		"rules: [{paths: a, deny: [&w '" + strings.Repeat("read ", 1000) + "'" + strings.Repeat(", *w", 60) + "]}]": "aliases",
		"rules: &r [*r]": "aliases",
		"rules: [{deny: read, paths: [" + strings.Repeat("a,", maxGlobs+1) + "]}]": "1000 globs",
		"redact: {patterns: [" + strings.Repeat("a,", maxPatterns+1) + "]}":        "100 patterns",
		"redact: {patterns: ['" + strings.Repeat(`\pL{1000}`, 101) + "']}":         "100000 parts",
		strings.Repeat("#", MaxSize+1):                                             "64 KiB",
		deny(strings.Repeat("{a,b}", 9)):                                           "256 names",
		deny("{x," + strings.Repeat("{a,b}", 8) + "}"):                             "256 names",
		deny(strings.Repeat(`{a,b}\{[{,]`, 8)):                                     "",
	} {
		if _, err := Parse(text); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v; want %s", text, err, want)
		}
	}
}
