package preview1

import (
	"syscall"

	"github.com/cairn/cairn/vfs"
)

const (
	direntSize = 24
	dots       = 2 // "." and ".." have the first cookies
	listPage   = 256
)

// A listing turns cookies, which count entries, into names to go on after. It remembers those of the
// last call, which is where a guest resumes; so removing entries as they are read skips none.
type listing struct {
	first uint64   // the cookie of names[0]
	names []string // the name before each cookie's entry
}

// seek returns the name that the entry of a cookie comes after.
func (l *listing) seek(dir vfs.Handle, cookie uint64) (after string, err error) {
	if cookie > dots && cookie >= l.first && cookie-l.first < uint64(len(l.names)) {
		return l.names[cookie-l.first], nil
	}
	for skip := cookie - dots; skip > 0; {
		infos, err := dir.ReadDir(after, int(min(skip, listPage)))
		if err != nil || len(infos) == 0 {
			return after, err
		}
		after, skip = infos[len(infos)-1].Name, skip-uint64(len(infos))
	}
	return after, nil
}

func (p *Process) fdReaddir(a args) error {
	d, err := p.file(a.u32(0), syscall.ENOTDIR)
	if err != nil {
		return err
	}
	if d.filetype != typeDirectory {
		return syscall.ENOTDIR
	}
	buf, result, cookie := p.mem.slice(a, 1), p.mem.bytes(a.u32(4), 4), a[3]
	dir, used := d.file.Handle(), 0
	// An entry that does not fit is cut, which tells the guest that there is more.
	put := func(name string, info vfs.Info) {
		var head [direntSize]byte
		cookie++
		le.PutUint64(head[:], cookie)
		le.PutUint64(head[8:], info.Inode)
		le.PutUint32(head[16:], uint32(len(name)))
		head[20] = filetype(info.Mode)
		used += copy(buf[used:], head[:])
		used += copy(buf[used:], name)
	}
	for cookie < dots {
		name := ".."[:cookie+1]
		info, err := p.files.In(d.file).Lstat(name)
		if err != nil {
			return err
		}
		put(name, info)
	}

	after, err := d.listing.seek(dir, cookie)
	if err != nil {
		return err
	}
	d.listing = listing{cookie, append(d.listing.names[:0], after)}
	for more := true; more && used < len(buf); {
		want := min((len(buf)-used)/(direntSize+1)+1, listPage)
		infos, err := dir.ReadDir(after, want)
		if err != nil {
			return err
		}
		for i := 0; i < len(infos) && used < len(buf); i++ {
			after = infos[i].Name
			put(after, infos[i])
			d.listing.names = append(d.listing.names, after)
		}
		more = len(infos) == want
	}
	le.PutUint32(result, uint32(used))
	return nil
}
