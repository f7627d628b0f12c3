package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"
)

const maxFile = 4 << 20

// surroundings have the keys, and what a URL leaves out.
type surroundings struct {
	getenv              func(string) string
	config, credentials func() (*ini.File, error)
}

// surroundingsOf returns some variables, and the files that they lead to.
func surroundingsOf(getenv func(string) string) surroundings {
	return surroundings{
		getenv:      getenv,
		config:      func() (*ini.File, error) { return load(getenv, "AWS_CONFIG_FILE", "config") },
		credentials: func() (*ini.File, error) { return load(getenv, "AWS_SHARED_CREDENTIALS_FILE", "credentials") },
	}
}

// load parses the file that a variable names, or else the one of that kind in ~/.aws. One that is missing is empty.
func load(getenv func(string) string, variable, kind string) (*ini.File, error) {
	path := cmp.Or(getenv(variable), "~/.aws/"+kind)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
		if home == "" {
			return ini.Empty(), nil
		}
		path = filepath.Join(home, rest)
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) && getenv(variable) == "" {
		return ini.Empty(), nil // a service's HOME may be another user's
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return parseFile(f, path, kind)
}

func parseFile(r io.Reader, name, kind string) (*ini.File, error) {
	text, err := readText(r, name)
	if err != nil {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, SpaceBeforeInlineComment: true, AllowNestedValues: true, IgnoreContinuation: true}, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not an AWS %s file, of [sections] and lines of name = value", name, kind)
	}
	return file, nil
}

// readText reads UTF-8, or what a byte order mark says.
func readText(r io.Reader, name string) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxFile>>20)
	}
	return text, err
}

// section returns a section's values, with nested ones as OUTER.INNER, or nil if there is no such section.
func section(file *ini.File, name string) map[string]string {
	s, err := file.GetSection(name)
	if err != nil {
		return nil
	}
	values := s.KeysHash()
	for _, key := range s.Keys() {
		for _, line := range key.NestedValues() {
			inner, value, _ := strings.Cut(line, "=")
			values[key.Name()+"."+strings.TrimSpace(inner)] = strings.TrimSpace(value)
		}
	}
	return values
}
