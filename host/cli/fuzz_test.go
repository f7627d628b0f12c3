package cli

import (
	"math"
	"math/big"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// FuzzArguments gives one text to each parser of an argument, and to what prints a name.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		"0", "4096", "512MiB", "1.5 GB", "1,000", "1.5", "1.k", "0.0001k", "8388608TiB", "30s", "7d", "1h30m", "0.1ns", "-1s", "65535d",
		"~/a:b:~/c", "node_modules", "~", ":x", "s3://b/p/w?region=r", "file:///a%23/../b//w", "file:///a#b/w", "s3://k:s@b/w", "s3:///w",
		"a\tb\x1b[0m\u202e\x9b", "2026-01-31 09:00",
	} {
		f.Add(seed)
	}
	size := regexp.MustCompile(`^(\d+)(?: ?[bB])?$|^(\d+(?:\.\d+)?) ?([kKmMgGtTpPeE])([iI]?)[bB]?$`)
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 1000 {
			t.Skip()
		}
		got, err := parseSize(text)
		if want, ok := plainSize(size.FindStringSubmatch(text)); got != want || ok != (err == nil) {
			t.Errorf("as a size it is %d, %v; want %d, %v", got, err, want, ok)
		}
		for _, u := range []unit{durations, counts} {
			if n, err := u.parse(text); err == nil {
				if again, err := u.parse(u.show(n)); again != n || err != nil || n < 0 || n == 0 && strings.ContainsAny(text, "123456789") {
					t.Errorf("as %s it is %d, which shows as %s: %v", u.name, n, u.show(n), err)
				}
			}
		}
		if m := (moment{inv: &invocation{zone: time.UTC}}); m.Set(text) == nil && m.Year() > 9999 {
			t.Errorf("as a time it is %v", m.Time)
		}
		if from, to, err := parseBind(text, ""); err == nil && (from == "" || text != from+":"+to && (text != from || to != "" && to != from)) {
			t.Errorf("as a bind it is %q at %q", from, to)
		}
		checkRemote(t, text)
		checkPrinting(t, text)
	})
}

// plainSize works out in fractions what the pattern of a size has matched.
func plainSize(m []string) (n int64, ok bool) {
	if m == nil {
		return 0, false
	}
	exact, _ := new(big.Rat).SetString(m[1] + m[2] + when(!strings.Contains(m[2], "."), ".0"))
	base := map[bool]int64{true: 1000, false: 1024}[m[4] == ""]
	for range strings.Index(" kmgtpe", strings.ToLower(m[3])) {
		exact.Mul(exact, big.NewRat(base, 1))
	}
	whole := new(big.Int).Div(exact.Num(), exact.Denom())
	if whole.Cmp(big.NewInt(math.MaxInt64)) > 0 || whole.Sign() != exact.Sign() {
		return 0, false
	}
	return whole.Int64(), true
}

// checkRemote wants the URL that a name was pushed to to be the one that lists it.
func checkRemote(t *testing.T, text string) {
	u, name, err := parseRemote(text, true)
	if err != nil {
		return
	}
	if given := must(url.Parse(text)); !strings.HasSuffix(given.Path, "/"+name) || given.Fragment != "" || u.User != nil {
		t.Errorf("as a remote it is %q at %s", name, u)
	}
	if again, _, err := parseRemote(u.String(), false); err != nil || again.String() != u.String() {
		t.Errorf("as a remote it is %s, which is %s: %v", u, again, err)
	}
}

func checkPrinting(t *testing.T, text string) {
	quoted := (&invocation{stdoutIsTerminal: true}).quote(text)
	if plain, _ := strconv.Unquote(quoted); quoted != text && plain != text {
		t.Errorf("it is quoted as %s", quoted)
	}
	for _, shown := range []string{quoted, strings.ReplaceAll(escape(text), "\t", " ")} {
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, commandsTerminal) {
			t.Errorf("a terminal is sent %q", shown)
		}
	}
}
