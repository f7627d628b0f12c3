package proc

// Who every file belongs to and every script runs as, and where.
const (
	User     = "agent"
	UserID   = 1000
	HostName = "cairn"
)
