//go:build !unix

package vfs

import "io/fs"

func hostIdentity(info fs.FileInfo) (inode uint64, links int) {
	return max(1, hashOf(info.Name()+info.ModTime().String())), 1
}
