package nfs

import (
	"cmp"
	"strings"
	"syscall"

	gonfs "github.com/willscott/go-nfs"
)

// mount gives the handle of any directory. That confines nobody, since ".." leads out of it.
func (c *call) mount() error {
	at := c.args.text()
	if c.args.bad || len(at) > gonfs.MntPathLen {
		return errGarbage
	}
	f, err := c.find(rootID)
	for name := range strings.SplitSeq(at, "/") {
		if err != nil || name == "" || name == "." {
			continue
		}
		if err = cmp.Or(checkName(name, syscall.EINVAL), c.enter(f)); err == nil {
			f = c.in(f, name)
			err = c.look(f)
		}
	}
	if err == nil && !f.info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return err
	}
	c.putHandle(f)
	c.reply.words(1, authUnix)
	return nil
}
