// Package preview1 is the descriptor, path and polling functions of WASI preview1, over requests
// to the parent.
// wazero's own cannot be mended from outside: they lack errnos, and know a directory only by its path.
// Those for arguments, the environment, clocks, randomness and exiting are wazero's.
package preview1

import (
	"context"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	stock "github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"github.com/cairn/cairn/wasi/internal/wire"
)

// ModuleName is what guests import from.
const ModuleName = stock.ModuleName

// args are a call's parameters, in the order of the specification.
type args []uint64

func (a args) u32(i int) uint32 { return uint32(a[i]) }

// A function's params have an "i" for each 32-bit parameter and an "I" for each 64-bit one.
// Every one returns an errno.
var functions = []struct {
	name, params string
	call         func(*Process, args) error
}{
	{"fd_advise", "iIIi", (*Process).fdAdvise},
	{"fd_allocate", "iII", (*Process).fdAllocate},
	{"fd_close", "i", (*Process).fdClose},
	{"fd_datasync", "i", (*Process).fdDatasync},
	{"fd_fdstat_get", "ii", (*Process).fdFdstatGet},
	{"fd_fdstat_set_flags", "ii", (*Process).fdFdstatSetFlags},
	{"fd_fdstat_set_rights", "iII", (*Process).fdFdstatSetRights},
	{"fd_filestat_get", "ii", (*Process).fdFilestatGet},
	{"fd_filestat_set_size", "iI", (*Process).fdFilestatSetSize},
	{"fd_filestat_set_times", "iIIi", (*Process).fdFilestatSetTimes},
	{"fd_pread", "iiiIi", (*Process).fdPread},
	{"fd_prestat_dir_name", "iii", (*Process).fdPrestatDirName},
	{"fd_prestat_get", "ii", (*Process).fdPrestatGet},
	{"fd_pwrite", "iiiIi", (*Process).fdPwrite},
	{"fd_read", "iiii", (*Process).fdRead},
	{"fd_readdir", "iiiIi", (*Process).fdReaddir},
	{"fd_renumber", "ii", (*Process).fdRenumber},
	{"fd_seek", "iIii", (*Process).fdSeek},
	{"fd_sync", "i", (*Process).fdSync},
	{"fd_tell", "ii", (*Process).fdTell},
	{"fd_write", "iiii", (*Process).fdWrite},
	{"path_create_directory", "iii", (*Process).pathCreateDirectory},
	{"path_filestat_get", "iiiii", (*Process).pathFilestatGet},
	{"path_filestat_set_times", "iiiiIIi", (*Process).pathFilestatSetTimes},
	{"path_link", "iiiiiii", (*Process).pathLink},
	{"path_open", "iiiiiIIii", (*Process).pathOpen},
	{"path_readlink", "iiiiii", (*Process).pathReadlink},
	{"path_remove_directory", "iii", (*Process).pathRemoveDirectory},
	{"path_rename", "iiiiii", (*Process).pathRename},
	{"path_symlink", "iiiii", (*Process).pathSymlink},
	{"path_unlink_file", "iii", (*Process).pathUnlinkFile},
	{"poll_oneoff", "iiii", (*Process).pollOneoff},
	{"sock_accept", "iii", (*Process).notSocket},
	{"sock_recv", "iiiiii", (*Process).notSocket},
	{"sock_send", "iiiii", (*Process).notSocket},
	{"sock_shutdown", "ii", (*Process).notSocket},
}

// Instantiate adds the functions to a runtime. Guests must be called with a context from [Process.Attach].
func Instantiate(ctx context.Context, r wazero.Runtime) error {
	b := r.NewHostModuleBuilder(ModuleName)
	stock.NewFunctionExporter().ExportFunctions(b)
	for _, f := range functions {
		params := make([]api.ValueType, len(f.params))
		for i := range params {
			if params[i] = api.ValueTypeI32; f.params[i] == 'I' {
				params[i] = api.ValueTypeI64
			}
		}
		call := func(ctx context.Context, guest api.Module, stack []uint64) {
			p := ctx.Value(processKey{}).(*Process)
			stack[0] = uint64(wire.ErrnoOf(p.invoke(memoryOf(guest), f.call, stack)))
		}
		b.NewFunctionBuilder().WithGoModuleFunction(api.GoModuleFunc(call), params, []api.ValueType{api.ValueTypeI32}).Export(f.name)
	}
	_, err := b.Instantiate(ctx)
	return err
}

// exit ends the guest. wazero recovers the panic.
func exit() { panic(sys.NewExitError(1)) }

func (p *Process) invoke(mem memory, call func(*Process, args) error, a args) (err error) {
	defer func() {
		if r := recover(); r == (fault{}) {
			err = wire.EFAULT
		} else if r != nil {
			panic(r)
		}
	}()
	p.mem = mem
	return call(p, a)
}
