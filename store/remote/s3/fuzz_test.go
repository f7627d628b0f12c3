package s3

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"testing"

	"gopkg.in/ini.v1"
)

func FuzzConfig(f *testing.F) {
	for _, url := range []string{
		"s3://bkt", "s3://bkt//a b/é?profile=work", "s3://bkt?profile=inline&region=r", "s3://bkt?profile=sso",
		"s3://bkt/p?endpoint=http://[::1]:5/", "s3://id:key@bkt",
	} {
		f.Add(url, configFile, credentialsFile)
	}
	f.Add("s3://bkt", "\xff\xfe[\x00a\x00]\x00", "[default]\r\naws_access_key_id = \"\"\"a\nb\"\"\"\r\n  c = `d`")
	f.Fuzz(func(t *testing.T, given, config, credentials string) {
		file := func(text string) func() (*ini.File, error) {
			return func() (*ini.File, error) { return parseFile(strings.NewReader(text), "it", "") }
		}
		a, err := findAccount(given, surroundings{environment(""), file(config), file(credentials)})
		if err != nil {
			return
		}
		canonical := a.String()
		if again, err := Locate(canonical, environment("AWS_ENDPOINT_URL=http://127.0.0.1:9")); again != canonical {
			t.Errorf("%s is elsewhere %s, %v", canonical, again, err)
		}
		if u, err := url.Parse(canonical); err != nil || u.User != nil || strings.Contains(u.Query().Get("endpoint"), "@") {
			t.Errorf("%s could have a secret: %v", canonical, err)
		}
		if key := a.keyPrefix() + "packs/" + strings.Repeat("0", 32); !fs.ValidPath(key) || len(key) > 1024 {
			t.Errorf("a key is %q", key)
		}
		if a.anonymous() != (a.keys.SecretAccessKey == "") || a.anonymous() != a.keys.SignerType.IsAnonymous() {
			t.Errorf("the keys are %+v", a.keys)
		}
	})
}

// FuzzRange has a server send bytes that are where its header says, whatever was asked for.
func FuzzRange(f *testing.F) {
	f.Add("bytes 2-4/10", int16(3), uint8(3), uint8(2), uint8(3))
	f.Add("bytes 1-9/10", int16(-1), uint8(9), uint8(8), uint8(30))
	f.Add("bytes 0-9223372036854775807/*", int16(-1), uint8(5), uint8(0), uint8(1))
	f.Add("", int16(-1), uint8(10), uint8(20), uint8(3))
	f.Fuzz(func(t *testing.T, contentRange string, size int16, sent, offset, length uint8) {
		var first int64
		_, _ = fmt.Sscanf(contentRange, "bytes %d", &first)
		object := func(from int64, n int) (b []byte) {
			for i := range int64(n) {
				b = append(b, byte((from+i)%251))
			}
			return b
		}
		data, err := readRange(bytes.NewReader(object(first, int(sent))), max(int64(size), -1), contentRange, int64(offset), int64(length))
		if err == nil && (len(data) > int(length) || !bytes.Equal(data, object(int64(offset), len(data)))) {
			t.Errorf("got %v", data)
		}
	})
}
