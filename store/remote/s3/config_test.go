package s3

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// environment makes a getenv from words of NAME=VALUE.
func environment(words string) func(string) string {
	values := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

const (
	configFile = `[default]
region = eu-west-1 # near
[profile work]
region = auto
services = mine
endpoint_url = http://127.0.0.1:1
[services mine]
s3 =
  endpoint_url = http://127.0.0.1:2
[profile inline]
endpoint_url = http://127.0.0.1:3/
aws_access_key_id = inline
aws_secret_access_key = hunter2
[profile sso]
sso_session = x
`
	credentialsFile = `[default]
aws_access_key_id=first
aws_secret_access_key=hunter2
[work]
AWS_ACCESS_KEY_ID = work
aws_secret_access_key = hunter2
`
)

func TestLocateAndKeys(t *testing.T) {
	const amazon, keys = "s3://bkt?endpoint=https://s3.amazonaws.com", "AWS_ACCESS_KEY_ID=variable AWS_SECRET_ACCESS_KEY=hunter2 "
	cases := []struct{ url, env, want string }{ // want has the URL and the key's id, or a part of the error
		{"s3://bkt/", "HOME=", amazon + " <>"},
		{"s3://bkt", "", amazon + "&region=eu-west-1 <first>"},
		{"s3://bkt", "AWS_CONFIG_FILE=~/none AWS_SHARED_CREDENTIALS_FILE=~/none", amazon + " <>"},
		{"s3://bkt", keys + "AWS_REGION=a AWS_DEFAULT_REGION=b", amazon + "&region=a <variable>"},
		{"s3://bkt//a b//c/", "HOME= AWS_ENDPOINT_URL=http://127.0.0.1:4", "s3://bkt/a%20b/c?endpoint=http://127.0.0.1:4&region=us-east-1 <>"},
		{"s3://bkt", "AWS_ENDPOINT_URL=http://127.0.0.1:4 AWS_ENDPOINT_URL_S3=http://[::1]:5 AWS_DEFAULT_REGION=b", "=http://%5B::1%5D:5&region=b <first>"},
		{"s3://bkt", "AWS_PROFILE=work", "127.0.0.1:2&region=auto&profile=work <work>"},
		{"s3://bkt", keys + "AWS_PROFILE=work", "127.0.0.1:2&region=auto <variable>"},
		{"s3://bkt?profile=inline&region=r", keys + "AWS_PROFILE=work AWS_REGION=a", "127.0.0.1:3&region=r&profile=inline <inline>"},
		{"s3://bkt?profile=sso", keys, "profile=sso <variable>"},
		{"s3://bkt?profile=sso", "", "has sso_session and no keys"},
		{"s3://bkt?profile=typo", "", `no profile "typo"`},
		{"s3://bkt", "AWS_ACCESS_KEY_ID=alone", "incomplete"},
		{"s3://bkt", "AWS_CONFIG_FILE=~/.aws/broken", "is not an AWS config file"},
		{"s3://id:hunter2@bkt", "", "the URL must be"},
		{"s3://id:hunter2/x@bkt", "", "the URL must be"},
		{"s3://bkt?key=hunter2", "", "the URL must be"},
		{"s3://bkt/" + strings.Repeat("a", maxPrefix+1), "", "the prefix must be"},
		{"s3://bkt/a/../b", "", "the prefix must be"},
		{"s3://bkt", "AWS_ENDPOINT_URL=http://id:hunter2@127.0.0.1", "endpoint must be"},
		{"s3://bkt?region=a%26b", "", "region must be"},
	}
	windows := func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }
	for name, encode := range map[string]func(string) string{"plain": strings.Clone, "BOM and CRLF": windows, "UTF-16": func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(windows(s))
		return s
	}} {
		home := t.TempDir()
		_ = os.Mkdir(filepath.Join(home, ".aws"), 0o700)
		for name, text := range map[string]string{"config": configFile, "credentials": credentialsFile, "broken": "hunter2\n"} {
			if err := os.WriteFile(filepath.Join(home, ".aws", name), []byte(encode(text)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, c := range cases {
			getenv := func(name string) string {
				if name == "HOME" && !strings.Contains(c.env, "HOME=") {
					return home
				}
				return environment(c.env)(name)
			}
			p, settings, err := locate(c.url, surroundingsOf(getenv))
			got := fmt.Sprint(err)
			if err == nil {
				keys, err := p.findKeys(settings, surroundingsOf(getenv))
				got = fmt.Sprintf("%v <%s> %v", p, keys.AccessKeyID, err)
				if again, err := Locate(p.String(), environment("AWS_ENDPOINT_URL=http://127.0.0.1:9")); again != p.String() {
					t.Errorf("%v is elsewhere %s, %v", p, again, err)
				}
			}
			if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
				t.Errorf("%s: %s with %q: got %s, want %s", name, c.url, c.env, got, c.want)
			}
		}
	}
}

func TestAClientHasOnlyTheKeysThatItIsGiven(t *testing.T) {
	const url = "s3://bkt/a/b?endpoint=http://127.0.0.1:1&profile="
	t.Setenv("AWS_ACCESS_KEY_ID", "other")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "other")
	file := []byte("\ufeff[default]\r\nAWS_ACCESS_KEY_ID=a\r\naws_secret_access_key = b#;/+ \r\n; note\r\n[profile two]\r\n" +
		"aws_access_key_id = c\r\naws_secret_access_key = d # note\r\naws_session_token = e==")
	for _, c := range []struct {
		profile string
		file    []byte
		want    string
	}{{"", file, "a|b#;/+|"}, {"two", file, "c|d|e=="}, {"", nil, "||"}} {
		client, bucket, prefix, err := NewClient(url+c.profile, c.file, &http.Transport{})
		if err != nil {
			t.Fatal(err)
		}
		k, err := client.GetCreds()
		if got := k.AccessKeyID + "|" + k.SecretAccessKey + "|" + k.SessionToken; err != nil || got != c.want || bucket != "bkt" || prefix != "a/b/" {
			t.Errorf("%q: got %s for %s and %s, %v; want %s", c.profile, got, bucket, prefix, err, c.want)
		}
	}
	if _, _, _, err := NewClient(strings.Replace(url, "/b?", "//b?", 1), nil, &http.Transport{}); !strings.Contains(fmt.Sprint(err), "empty name") {
		t.Errorf("a prefix with two slashes: %v", err)
	}
	for want, file := range map[string][]byte{"no aws_access_key_id": {}, "larger than": make([]byte, maxFile+1)} {
		if _, _, _, err := NewClient(url, file, &http.Transport{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
