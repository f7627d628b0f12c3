package nfs

import (
	"cmp"
	"math"

	gonfs "github.com/willscott/go-nfs"

	"github.com/cairn/cairn/vfs"
)

// What a workspace without a quota claims to have room for.
const (
	nominalBytes = 1 << 40
	nominalFiles = 1 << 30
)

// about begins the reply to a call that asks about the filesystem.
func (c *call) about() error {
	f, err := c.file(c.args.opaque())
	if err == nil {
		c.putAttributes(f)
	}
	return err
}

func (c *call) fsstat() error {
	err := c.about()
	quota, used := c.w.Quota(), vfs.Quota{}
	if err == nil && quota != (vfs.Quota{}) {
		used, err = c.w.QuotaUsed()
	}
	if err != nil {
		return err
	}
	room := func(total, used int64) {
		free := uint64(total - min(max(used, 0), total))
		c.reply.longs(uint64(total), free, free)
	}
	room(cmp.Or(quota.Bytes, nominalBytes+used.Bytes), used.Bytes)
	room(cmp.Or(quota.Files, nominalFiles+used.Files), used.Files)
	c.reply.words(0) // it may change at any time
	return nil
}

func (c *call) fsinfo() error {
	if err := c.about(); err != nil {
		return err
	}
	c.reply.words(maxData, maxData, 4096, maxData, maxData, 4096, 64<<10) // reads, writes and listings
	c.reply.longs(vfs.MaxFileSize)
	c.reply.words(0, 1) // times are to the nanosecond
	c.reply.words(gonfs.FSInfoPropertyLink | gonfs.FSInfoPropertySymlink | gonfs.FSInfoPropertyHomogeneous | gonfs.FSInfoPropertyCanSetTime)
	return nil
}

func (c *call) pathconf() error {
	if err := c.about(); err != nil {
		return err
	}
	c.reply.words(math.MaxInt32, vfs.MaxName) // links, and bytes in a name
	c.reply.words(1, 1, 0, 1)                 // no name is cut short, no file is given away, case matters, and is kept
	return nil
}
