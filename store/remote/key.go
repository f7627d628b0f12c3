package remote

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
)

const (
	keySize    = 32
	maxKeyFile = 1023
)

// NewKey returns the contents of a new key file.
func NewKey() []byte { return fmt.Appendf(nil, "%x\n", random(keySize)) }

// readKey returns nil for the name "".
func readKey(file string) ([]byte, error) {
	if file == "" {
		return nil, nil
	}
	if info, err := os.Stat(file); err != nil {
		return nil, fmt.Errorf("the key file cannot be read: %s", err.Error()) // which is not the absence of the remote
	} else if info.Mode().IsRegular() && info.Size() <= maxKeyFile {
		text, err := os.ReadFile(file)
		if key := parseKey(text); err != nil || key != nil {
			return key, err
		}
	}
	return nil, fmt.Errorf("%w: a key file is a regular file of 64 hex digits, which %s is not", fs.ErrInvalid, file)
}

// parseKey takes a key file as any editor may have saved it, and returns nil for anything else.
func parseKey(text []byte) []byte {
	text = bytes.Trim(bytes.ReplaceAll(text, []byte{0}, nil), " \t\r\n\ufeff")
	if key, err := hex.DecodeString(string(bytes.TrimLeft(text, "\xff\xfe"))); err == nil && len(key) == keySize {
		return key
	}
	return nil
}
