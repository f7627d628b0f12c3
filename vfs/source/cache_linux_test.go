package source_test

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/vfs/source"
)

// watchOpens returns a way to learn which files have been opened in some directories.
func watchOpens(t *testing.T, dirs ...string) func() string {
	fd := must(unix.InotifyInit1(unix.IN_NONBLOCK))
	t.Cleanup(func() { check(unix.Close(fd)) })
	for _, dir := range dirs {
		must(unix.InotifyAddWatch(fd, dir, unix.IN_OPEN))
	}
	return func() (names string) {
		events := make([]byte, 64<<10)
		for events = events[:must(unix.Read(fd, events))]; len(events) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			if binary.NativeEndian.Uint32(events[4:])&unix.IN_ISDIR == 0 {
				names += strings.TrimRight(string(events[unix.SizeofInotifyEvent:end]), "\x00")
			}
			events = events[end:]
		}
		return names
	}
}

func TestARepeatImportReadsOnlyWhatChanged(t *testing.T) {
	s, dir := newStore(t), makeDir(t, "same", poem, "d/same", poem, "d/sly", "old", "gone", "x")
	info := must(os.Stat(dir + "/d/sly"))
	time.Sleep(30 * time.Millisecond) // what has only just changed is always read again
	must(source.Import(t.Context(), s, dir, nil))
	check(errors.Join(os.WriteFile(dir+"/d/sly", []byte("new"), 0), os.Chtimes(dir+"/d/sly", info.ModTime(), info.ModTime()), os.Remove(dir+"/gone")))
	opened := watchOpens(t, dir, dir+"/d")
	if got := listing(must(source.Import(t.Context(), s, dir, nil)).Files().FS()); strings.Contains(got, "gone") || !strings.Contains(got, "sly=new") {
		t.Error(got)
	}
	if got := opened(); got != "sly" {
		t.Errorf("it opened %s", got)
	}
}
