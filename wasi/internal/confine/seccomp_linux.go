package confine

import (
	"os"
	"runtime"
	"slices"
	"sync"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// running is what Go's runtime needs, with the C library's threads and the race detector, and no more.
var running = []string{
	"read", "write", "ppoll", "close", "futex", "nanosleep", "clock_nanosleep", "clock_gettime", "gettimeofday", "getrandom",
	"mmap", "munmap", "mprotect", "madvise", "brk", "clone", "rseq", "set_robust_list", "gettid", "getpid", "tgkill",
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall", "sched_yield", "sched_getaffinity",
	"epoll_create1", "epoll_ctl", "epoll_pwait", "eventfd2", "exit", "exit_group",
}

// compiling is what wazero's cache needs, and sealing. Landlock says where.
var compiling = []string{
	"openat", "mkdirat", "renameat", "renameat2", "unlinkat", "newfstatat", "fstatat", "fstat", "statx", "fcntl", "fsync",
	"pread64", "prlimit64", "prctl", "seccomp",
}

// filterForCompiling also narrows some calls, for good. Each of those has a filter of its own, because the
// library does not load the call's number again after it has looked at an argument.
func filterForCompiling(maxMapping int64) error {
	for _, refused := range []struct {
		name     string
		argument uint32
		test     seccomp.Operation
		value    uint64
	}{
		{"clone", 0, seccomp.BitsNotSet, unix.CLONE_THREAD},
		{"tgkill", 0, seccomp.NotEqual, uint64(os.Getpid())},
		{"mmap", 3, seccomp.BitsSet, unix.MAP_SHARED | unix.MAP_GROWSDOWN}, // RLIMIT_DATA does not count these,
		{"mmap", 1, seccomp.GreaterThan, uint64(maxMapping)},               // and lets Go's last mapping be of any size
		{"prctl", 0, seccomp.NotEqual, unix.PR_SET_NO_NEW_PRIVS},
		{"prlimit64", 0, seccomp.NotEqual, 0},
		{"fcntl", 1, seccomp.GreaterThan, unix.F_SETFL}, // F_SETOWN can send signals
	} {
		when := seccomp.ArgumentConditions{{Argument: refused.argument, Operation: refused.test, Value: refused.value}}
		calls := []seccomp.NameWithConditions{{Name: refused.name, Conditions: when}}
		if err := load(seccomp.ActionAllow, seccomp.SyscallGroup{Action: seccomp.ActionErrno, NamesWithCondtions: calls}); err != nil {
			return err
		}
	}
	return allowOnly(slices.Concat(running, compiling))
}

func filterForRunning() error { return allowOnly(running) }

func allowOnly(names []string) error {
	if !hasSeccomp() {
		return nil
	}
	info, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, exists := info.SyscallNames[name]
		return !exists
	})
	return load(seccomp.ActionErrno,
		seccomp.SyscallGroup{Action: seccomp.ActionAllow, Names: names},
		// A filter cannot see clone3's flags. On this answer the C library uses clone.
		seccomp.SyscallGroup{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}})
}

// hasSeccomp is false on other processors, whose calls have other names and where wazero makes no native code.
var hasSeccomp = sync.OnceValue(func() bool {
	return (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") && seccomp.Supported()
})

// load adds a filter to every thread, if it can have one.
func load(otherwise seccomp.Action, groups ...seccomp.SyscallGroup) error {
	if !hasSeccomp() {
		return nil
	}
	runtime.LockOSThread() // no_new_privs belongs to a thread
	defer runtime.UnlockOSThread()
	return seccomp.LoadFilter(seccomp.Filter{
		NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: seccomp.Policy{DefaultAction: otherwise, Syscalls: groups},
	})
}
