package memory

import "golang.org/x/sys/unix"

// preferHugePages spares a large guest most of its page faults. A small one would only pay to have them cleared.
func preferHugePages(mapped []byte) {
	const small = 8 << 20
	if len(mapped) > small {
		_ = unix.Madvise(mapped[small:], unix.MADV_HUGEPAGE) // only faster
	}
}
