// Package private is the stored form of what a workspace has changed in its private routes. That is a part of the
// workspace's own tree, so history and merging need know nothing of it. docs/format.md describes the layout.
package private

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/internal/tree"
)

// Dir has a directory for each route, named by its ID. No path leads there, since scratch space answers for it.
const Dir = "/" + tree.PrivateName

// These are in a route's directory. All but Bytes are laid out by the workspace's paths.
const (
	Now   = "now"   // what was written. With Flag, a directory hides the source's, and a file is a stub: the Mark of one that is unread
	Was   = "was"   // the source's directories, and a Mark for each of its files, that were touched; with Flag, removed
	From  = "from"  // for a file in Now that was moved there and is no stub, the Mark of where it came from
	Bytes = "bytes" // the source's files as they were, by Mark.Key
)

// Flag is a bit that no source's mode has.
const Flag = fs.ModeSticky

// ID keeps what was changed in one source from being taken for changes to another.
func ID(at, source string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(at+"\x00"+source)))
}

// Shown returns the workspace's path for one in the tree. It is "" for one in Dir that stands for none.
func Shown(stored string) string {
	rest, ok := strings.CutPrefix(stored, Dir)
	if !ok || rest != "" && rest[0] != '/' {
		return stored
	}
	if parts := strings.SplitN(rest, "/", 4); len(parts) == 4 && parts[2] != Bytes {
		return "/" + parts[3]
	}
	return ""
}

// Show is Shown for the paths in a text.
func Show(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		words[i] = cmp.Or(Shown(word), word)
	}
	return strings.Join(words, " ")
}

// A Mark says what file or symlink the source had.
type Mark struct {
	Path string // in the workspace
	Gone bool   // the workspace removed it. Flag says so too, but merges do not conflict over modes
	connector.Entry
}

// Key names its bytes.
func (m *Mark) Key() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(m.Path+"\x00"+m.Version)))
}

// Differs reports whether m, which may be nil, is of another file or version.
func (m *Mark) Differs(other *Mark) bool {
	return m == nil || m.Path != other.Path || m.Version != other.Version
}

// Encode has NULs, so that no merge goes by lines.
func (m *Mark) Encode() string {
	return fmt.Sprintf("%t\x00%d\x00%d\x00%d\x00%s\x00%s\x00%s", m.Gone, m.Mode.Perm(), m.Size, m.ModTime.UnixNano(), m.Path, m.Target, m.Version)
}

const maxMark = 128 << 10

var errBadMark = fmt.Errorf("%w: a private route's record of its source", store.ErrDamaged)

// decode is the reverse of Encode.
func decode(text string) (*Mark, error) {
	fields := strings.SplitN(text, "\x00", 7)
	if len(fields) < 7 || !isPath(fields[4]) || len(fields[5]) > tree.MaxTarget {
		return nil, errBadMark
	}
	var numbers [3]int64
	for i := range numbers {
		var err error
		if numbers[i], err = strconv.ParseInt(fields[i+1], 10, 64); err != nil || i < 2 && uint64(numbers[i]) > tree.MaxFileSize {
			return nil, errBadMark
		}
	}
	m := &Mark{fields[4], fields[0] == "true", connector.Entry{
		Mode: fs.FileMode(numbers[0]).Perm(), Size: numbers[1], ModTime: time.Unix(0, numbers[2]), Target: fields[5], Version: fields[6],
	}}
	if m.Target != "" {
		m.Mode |= fs.ModeSymlink
	}
	return m, nil
}

// isPath reports whether at is clean, absolute and below the top. A mark's goes to a connector, and may be a remote's.
func isPath(at string) bool { return len(at) > 1 && at[0] == '/' && path.Clean(at) == at }

// ReadMark returns nil unless e, which may be nil, is a regular file.
func ReadMark(s *store.Store, e *tree.Entry) (*Mark, error) {
	if e == nil || !e.Mode.IsRegular() {
		return nil, nil
	} else if e.Size > maxMark {
		return nil, errBadMark
	}
	text, err := e.Text(s)
	if err != nil {
		return nil, err
	}
	return decode(text)
}

// Flagged reports whether e, which may be nil, is a stub, or in Was, removed.
func Flagged(e *tree.Entry) bool { return e != nil && e.Mode&Flag != 0 }

// Split returns a workspace's tree without Dir, and that, or nil.
func Split(s *store.Store, top tree.Entry) (own tree.Entry, dir *tree.Entry, err error) {
	if dir, err = tree.Child(s, &top, tree.PrivateName); dir == nil {
		return top, nil, err
	}
	own, err = tree.Edit(s, top, []tree.Change{{Entry: *dir, Remove: true}})
	return own, dir, err
}
