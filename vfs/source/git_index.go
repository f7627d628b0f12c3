package source

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	maxGitIndex = 1 << 30 // bytes, of the file and of its paths
	// In version 4 an entry of 64 bytes can repeat a path of any length. This allows each to be of 4 KiB.
	maxIndexGrowth = 64
)

var (
	errGitIndex     = errors.New("not a git index of version 2, 3 or 4")
	errGitIndexSize = errors.New("it is too large to read; import without git's ignore rules")
)

// readTracked returns, sorted, the paths in the index of a git directory. Those that a split index has
// removed from its shared part still count, which only keeps a file that could have been left out.
func readTracked(gitDir string, hashSize int) ([]string, error) {
	tracked, extensions, err := readIndex(gitDir, "index", hashSize)
	if name := sharedIndex(extensions, hashSize); name != "" {
		var shared []string
		shared, _, err = readIndex(gitDir, name, hashSize)
		tracked = append(tracked, shared...)
	}
	slices.Sort(tracked)
	return tracked, err
}

func readIndex(gitDir, name string, hashSize int) (paths []string, extensions []byte, err error) {
	file := filepath.Join(gitDir, name)
	if info, statErr := os.Lstat(file); statErr == nil && info.Size() > maxGitIndex {
		err = errGitIndexSize
	} else {
		paths, extensions, err = parseIndex(readSmall(file, maxGitIndex), hashSize)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("git's %s: %w", name, err)
	}
	return paths, extensions, nil
}

// sharedIndex returns the name of the file that has the rest of a split index, or "".
func sharedIndex(extensions []byte, hashSize int) string {
	for rest := extensions; len(rest) >= 8+hashSize; {
		if string(rest[:4]) == "link" {
			return "sharedindex." + hex.EncodeToString(rest[8:8+hashSize])
		}
		rest = rest[min(8+uint64(binary.BigEndian.Uint32(rest[4:])), uint64(len(rest))):]
	}
	return ""
}

// parseIndex returns the paths in a git index, and the extensions that follow them. See gitformat-index(5).
func parseIndex(data []byte, hashSize int) (paths []string, extensions []byte, err error) {
	if len(data) == 0 {
		return nil, nil, nil
	}
	if len(data) < 12 || string(data[:7]) != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return nil, nil, errGitIndex
	}
	version, count := data[7], binary.BigEndian.Uint32(data[8:])
	data = data[12:]
	previous, room := "", min(maxIndexGrowth*int64(len(data)), maxGitIndex)
	for range count {
		at := 40 + hashSize + 2 // ten stat fields, the object's id, flags
		if at < len(data) && data[at-2]&0x40 != 0 {
			at += 2 // extended flags
		}
		strip := len(previous)
		if version == 4 { // a path is the previous one, less some bytes, and a suffix
			strip = -1
			for more := true; more && at < len(data) && strip <= len(previous); at++ {
				strip, more = (strip+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
			}
		}
		n := bytes.IndexByte(data[min(at, len(data)):], 0)
		if n < 0 || strip > len(previous) {
			return nil, nil, errGitIndex
		}
		previous = previous[:len(previous)-strip] + string(data[at:at+n])
		if room -= int64(len(previous)); room < 0 {
			return nil, nil, errGitIndexSize
		}
		paths = append(paths, previous)
		if at += n + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	return paths, data, nil
}
