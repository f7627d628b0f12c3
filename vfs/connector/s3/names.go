package s3

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/cairn/cairn/vfs/connector/internal/names"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

const (
	maxKey       = 1024
	escapedMark  = "%%"    // starts a name that is not its segment as it is
	shadowedMark = "%file" // ends the name of a file whose own a directory has
)

var errName = fmt.Errorf("%w: %w", fs.ErrNotExist,
	network.Invalid("a new name must be UTF-8 without control characters, and not start with %s", escapedMark))

// dotted reports whether a server or a proxy might clean a segment out of a path.
func dotted(segment string) bool { return segment == "" || segment == "." || segment == ".." }

// nameOf returns the name for what is between two of a key's slashes.
func nameOf(segment string, shadowed bool) string {
	escaped := func() string { return escapedMark + names.Escape(segment, "") }
	switch {
	case shadowed:
		return names.Fit(escaped(), shadowedMark)
	case len(segment) <= names.Max && !dotted(segment) && !strings.HasPrefix(segment, escapedMark) && !strings.ContainsFunc(segment, names.Control):
		return segment
	}
	name := escaped()
	if ext := path.Ext(name); len(name) > names.Max && len(ext) <= 16 && !strings.Contains(ext, "%") {
		return names.Fit(name[:len(name)-len(ext)], ext)
	}
	return names.Fit(name, "")
}

// parseName undoes nameOf. Of a long segment it has only the start.
func parseName(name string) (segment string, whole, shadowed bool, err error) {
	segment, whole = name, true
	if rest, ok := strings.CutPrefix(name, escapedMark); ok {
		rest, shadowed = strings.CutSuffix(rest, shadowedMark)
		segment, whole, err = names.Unescape(rest)
	}
	if err != nil || !utf8.ValidString(segment) || strings.Contains(segment, "/") || whole && nameOf(segment, shadowed) != name {
		return "", false, false, errName
	}
	return segment, whole, shadowed, nil
}

// A place is what a path stands for.
type place struct {
	key      string
	name     string
	shadowed bool
}

func (b *bucket) resolve(ctx context.Context, at string) (p place, err error) {
	dir := b.prefix
	for name := range strings.SplitSeq(at, "/") {
		if p.shadowed {
			return p, syscall.ENOTDIR
		}
		segment, whole, shadowed, err := parseName(name)
		if err != nil {
			return p, err
		} else if len(dir)+len(segment) > maxKey {
			return p, fmt.Errorf("%w: a key has at most %d bytes", syscall.ENAMETOOLONG, maxKey)
		}
		// A dotted segment must be listed already, or a server that cleans paths would let it lead out of the prefix.
		if !whole || dotted(segment) {
			if segment, err = b.find(ctx, dir, segment, name, shadowed); err != nil {
				return p, err
			}
		}
		p, dir = place{dir + segment, name, shadowed}, dir+segment+"/"
	}
	return p, nil
}

// find returns the segment in a directory that has a start and a name.
func (b *bucket) find(ctx context.Context, dir, start, name string, shadowed bool) (string, error) {
	for object, err := range b.objects(ctx, dir+start, pageSize) {
		if err != nil {
			return "", err
		}
		if segment := strings.TrimSuffix(object.Key[len(dir):], "/"); nameOf(segment, shadowed) == name && !isMarker(object, dir) {
			return segment, nil
		}
	}
	return "", errName
}
