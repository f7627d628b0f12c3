package preview1

import "github.com/cairn/cairn/wasi/internal/wire"

const (
	rightDatasync = 1 << iota
	rightRead
	rightSeek
	rightSetFlags
	rightSync
	rightTell
	rightWrite
	rightAdvise
	rightAllocate
	rightMkdir
	rightCreate
	rightLinkFrom
	rightLinkTo
	rightOpen
	rightList
	rightReadlink
	rightRenameFrom
	rightRenameTo
	rightPathStat
	rightPathSetSize
	rightPathSetTimes
	rightStat
	rightSetSize
	rightSetTimes
	rightSymlink
	rightRmdir
	rightUnlink
	rightPoll

	rightsAll       = 1<<iota - 1
	rightsOfStream  = rightSetFlags | rightStat | rightPoll
	rightsFileAlone = rightRead | rightSeek | rightTell | rightWrite | rightAllocate | rightSetSize | rightPoll
	rightsOfFile    = rightsFileAlone | rightsOfStream | rightDatasync | rightSync | rightAdvise | rightSetTimes
	rightsOfDir     = rightsAll &^ rightsFileAlone
)

func (d *descriptor) need(rights uint64) error {
	if d.rights&rights != rights {
		return wire.ENOTCAPABLE
	}
	return nil
}

// grant returns the rights of what is opened in dir. Of those asked for, only reading and writing count:
// Go asks for too few to truncate a file in a directory that it has opened, and other runtimes let it.
// A right that was given up is gone for good.
func (d *descriptor) grant(asked uint64, filetype byte) (rights, inherit uint64) {
	if filetype == wire.TypeDirectory {
		return d.inherit & rightsOfDir, d.inherit
	}
	return d.inherit & rightsOfFile &^ ((rightRead | rightWrite) &^ asked), 0
}

func (p *Process) fdFdstatSetRights(a args) error {
	d, err := p.descriptor(a.u32(0))
	if err != nil {
		return err
	}
	if a[1]&^d.rights != 0 || a[2]&^d.inherit != 0 {
		return wire.ENOTCAPABLE
	}
	d.rights, d.inherit = a[1], a[2]
	return nil
}
