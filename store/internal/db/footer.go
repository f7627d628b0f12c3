package db

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// footerFS refuses a table whose footer names a format that this package never writes. No checksum covers that
// number, and with a wrong one Pebble misreads values, or panics on a goroutine of its own.
type footerFS struct{ vfs.FS }

func (fs footerFS) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	f, err := fs.FS.Open(name, opts...)
	if err == nil && strings.HasSuffix(name, ".sst") && hasOtherFormat(f) {
		return nil, errors.Join(fmt.Errorf("%w: the footer of %s names the wrong format", pebble.ErrCorruption, fs.PathBase(name)), f.Close())
	}
	return f, err
}

// hasOtherFormat leaves any other fault for Pebble to find.
func hasOtherFormat(f vfs.File) bool {
	info, err := f.Stat()
	var tail [12]byte // the version, and then the magic number
	if err != nil || info.Size() < int64(len(tail)) {
		return false
	}
	magic, version := sstable.TableFormatPebblev4.AsTuple()
	n, _ := f.ReadAt(tail[:], info.Size()-int64(len(tail)))
	return n == len(tail) && string(tail[4:]) == magic && binary.LittleEndian.Uint32(tail[:]) != version
}
