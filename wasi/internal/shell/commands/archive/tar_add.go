package archive

import (
	"archive/tar"
	"io"
	"os"
	"strings"
	"time"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/commands/meta"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

func (k *packer) addNamed(n tarName) {
	if n.dir != "." {
		if _, err := k.p.Stat(proc.Join(n.dir, ".")); err != nil {
			k.fatalf("%s: Cannot open: %v", escape(n.dir), err)
		}
	}
	name := n.name
	if trimmed := strings.TrimRight(name, "/"); trimmed != "" {
		name = trimmed
	}
	if k.excludes(name) {
		return
	}
	if info, err := k.p.Lstat(within(n.dir, name)); err != nil {
		k.relative(name, "member names")
		k.p.Errorf("%s: Cannot stat: %v", escape(name), err)
	} else {
		k.add(within(n.dir, name), name, info)
	}
}

// add packs the file at a path, which the user knows by name.
func (k *packer) add(at, name string, info vfs.Info) {
	var err error
	if meta.IsLink(info) && k.opts.Has("h") {
		if info, err = k.p.Stat(at); err != nil {
			k.p.Errorf("%s: Cannot stat: %v", escape(name), err)
			return
		}
	}
	h := k.template
	h.Name, h.Mode = k.relative(name, "member names"), int64(meta.Bits(info.Mode))
	if !k.opts.Has("mtime") {
		h.ModTime = info.ModTime
	}
	h.ModTime = h.ModTime.Truncate(time.Second)
	switch first, seen := k.linked[info.Inode]; {
	case info.IsDir():
		h.Typeflag, h.Name = tar.TypeDir, proc.Join(h.Name, "")
		if k.header(&h, proc.Join(name, "")); !k.opts.Has("no-recursion") {
			err = k.addBelow(at, name)
		}
	case seen:
		h.Typeflag, h.Linkname = tar.TypeLink, first
		k.header(&h, name)
	case meta.IsLink(info):
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = k.p.Readlink(at); err == nil {
			k.header(&h, name)
			k.remember(name, info)
		}
	case !info.Mode.IsRegular():
		k.p.Warnf("%s: Unknown file type; file ignored", escape(name))
	case info.Inode == k.self.Inode && k.self.Mode.IsRegular():
		k.p.Warnf("%s: file is the archive; not dumped", escape(name))
	default:
		h.Typeflag, h.Size = tar.TypeReg, info.Size
		if err = k.addContent(at, name, &h); err == nil {
			k.remember(name, info)
		}
	}
	if err != nil {
		k.p.Errorf("%s: Cannot open: %v", escape(name), err)
	}
}

// remember notes a member whose file may be met again.
func (k *packer) remember(name string, info vfs.Info) {
	if info.Links > 1 || len(k.names) > 1 || k.opts.Has("h") {
		k.linked[info.Inode] = k.relative(name, "hard link targets")
	}
}

func (k *packer) header(h *tar.Header, name string) {
	k.announce(h, name)
	k.must(k.w.WriteHeader(h))
}

func (k *packer) addBelow(at, name string) error {
	entries, err := k.p.WalkDir(at)
	for _, entry := range entries {
		if below := proc.Join(name, entry.Name); !k.excludes(below) {
			k.add(proc.Join(at, entry.Name), below, entry)
		}
	}
	return err
}

func (k *packer) addContent(at, name string, h *tar.Header) error {
	f, err := k.p.OpenFile(at, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	k.header(h, name)
	n, err := pour(k.w, io.LimitReader(f, h.Size), k.buf)
	if err != nil {
		k.fatalf("%s: Cannot add: %v", escape(name), err)
	}
	if more, _ := f.Read(k.buf[:1]); more > 0 || n < h.Size {
		k.p.Warnf("%s: file changed as we read it", escape(name))
		k.p.Status = max(k.p.Status, 1)
	}
	for ; n < h.Size; n += bufferSize {
		clear(k.buf)
		_, err = k.w.Write(k.buf[:min(bufferSize, h.Size-n)])
		k.must(err)
	}
	return nil
}
