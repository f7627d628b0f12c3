// Package wire is what a worker and its parent say to each other.
//
// The worker says Hello. The parent sends Load and the module in Code pieces, and the worker answers Done.
// Then, for each job, the parent sends Start, the worker makes requests, and it ends with Done.
// The parent trusts nothing that it reads: every size is bounded before anything is allocated.
package wire

import "errors"

// Version changes with any change to the protocol, since the worker may be another executable.
const Version = 2

// Bounds on one message.
const (
	MaxData = 1 << 20
	MaxPath = 64 << 10
)

// ErrProtocol is a message that no honest peer sends.
var ErrProtocol = errors.New("a message breaks the protocol")

// Op says what a message is.
type Op uint8

// The messages that frame a job.
const (
	Hello Op = iota + 1 // Count is the Version
	Load                // Data is a Loading
	Code                // Data is the next piece of the module
	Start               // Data is a Job
	Done                // see Result
	Reply               // to a request; Errno, Stale, and what the request lists after "gives"
)

// Requests. A Path starts at the directory Handle, and an OtherPath at the directory Other.
const (
	Output   Op = iota + Reply + 1 // Data to the stream Handle, 1 or 2. It has no reply
	Close                          // Handle. It has no reply
	Input                          // up to Count bytes, waiting with FlagInput; gives Data, which is empty at the end
	Wait                           // for Count nanoseconds, or with FlagInput until there is input; gives FlagInput
	Open                           // Path with Flag; gives Handle, and lends as Read does from 0
	Read                           // Count bytes of Handle at Offset; lends Stat, Data and FlagEnd
	Write                          // Data to Handle at Offset, or with FlagAppend at its end; gives the new Offset and Count
	Truncate                       // Handle to Count bytes; with FlagGrow, never to fewer
	Sync                           // Handle
	List                           // Handle from the cookie Offset; gives about Count bytes of whole dirents, the next Offset and FlagEnd
	Stat                           // Path; gives Stat
	SetTimes                       // of Path, or with FlagSelf of Handle, to those in Stat that Flag names; with FlagPerm, only the mode
	Mkdir                          // Path
	Rmdir                          // Path
	Unlink                         // Path
	Readlink                       // Path; gives Path
	Symlink                        // Path, to the target OtherPath
	Rename                         // Path to OtherPath
	Link                           // Path to OtherPath
)

// Requests that only the shell makes. A task is work that goes on in the parent between requests.
const (
	Scan      Op = iota + Link + 1 // the directory Path after the name OtherPath, with FlagDeep those below too; gives listings in Data
	Copy                           // Path to OtherPath by reference, or ENOTSUP
	RemoveAll                      // Path
	Usage                          // of the tree at Path, or ENOTSUP; gives bytes in Count, files in Offset and directories in Stat.Size
	Tools                          // gives their names in Data, each ended by a NUL
	Spawn                          // Data is a Command; gives a task's Handle
	Search                         // see Query; gives a task's Handle
	Next                           // waits up to Count nanoseconds for the task Handle; gives an Event in Other, or EAGAIN
	Feed                           // Data to the task Handle, after WantsInput; none is the end
	Stop                           // the task Handle
)

// MaxTasks is how many a script can have at once. Past it, starting one is EAGAIN.
const MaxTasks = 8

// Event is what a task has to say.
type Event = uint32

// Events.
const (
	WantsInput Event = iota // up to Count bytes
	Printed                 // Data
	Complained              // Data, on its standard error
	Ended                   // with the status Count; Data may say why
)

// Flags. The first four are path_open's oflags.
const (
	FlagCreate = 1 << iota
	FlagDirectory
	FlagExclusive
	FlagTruncate
	FlagRead
	FlagWrite
	FlagFollow
	FlagAppend
	FlagGrow
	FlagSelf
	FlagAccessTime
	FlagModTime
	FlagInput
	FlagEnd
	FlagPerm // Open, Mkdir and SetTimes take Stat.Perm
	FlagDeep
)

// Root is the handle of "/", which is open from the start.
const Root = 0

// Slots is how many handles at once can have bytes and attributes on loan. A loan saves round trips: the
// worker may answer from it until the handle's bit, 1<<(handle%Slots), is set in a reply's Stale, or
// another handle takes that slot. So a guest never sees a file older than anything else that it has seen.
const Slots = 32

// Message is any of the above. The fields that its Op does not list are zero.
type Message struct {
	Op              Op
	Errno           Errno
	Flag, Stale     uint32
	Handle, Other   uint32
	Offset, Count   int64
	Stat            FileStat
	Path, OtherPath string
	Data            []byte
}

// FileStat is a file's attributes, as preview1 has them.
type FileStat struct {
	Type                byte
	Perm                uint32 // as chmod(2) has them; preview1 has none
	Inode, Links, Size  uint64
	AccessTime, ModTime uint64
}

// File types. A stream's is 0, unknown, as for a pipe.
const (
	TypeDevice    = 2
	TypeDirectory = 3
	TypeFile      = 4
	TypeSymlink   = 7
)

// DirentSize is the size of what comes before each name in a listing.
const DirentSize = 24

// Parent takes a guest's requests.
type Parent interface {
	// Call returns the reply, if the request has one. That is valid until the next call.
	// An error means that the job is over.
	Call(request *Message) (*Message, error)
}
