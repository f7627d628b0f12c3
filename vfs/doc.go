// Package vfs is a POSIX-like filesystem kept in a store, with history. Most programs get a [Workspace] from package
// host, and start there.
//
// # Files
//
// [Files] has the calls of package os, by path, for a workspace or any other filesystem. A [Tree] is an immutable file or
// directory, which costs nothing to take or to copy.
//
// # Workspaces
//
// A Workspace is a live tree of files. Its [Snapshot], fork and restore cost the same at any size. [Workspace.Record]
// makes changes that [Workspace.Undo] can take back, and [Workspace.Update] makes them all or none. [Diff] compares
// trees, [Workspace.Merge] brings in another workspace's work, and a [Watcher] follows commits. A [Route] puts something
// else at a path, and [Limits] bound a workspace's size and its life.
//
// # Building on it
//
// The rest is for whoever wraps a filesystem, serves one, or keeps a store without package host.
//
//   - [FS] and [Handle] are the small interfaces beneath Files. [TreeFS], [MoveFS] and [Content] are what a wrapper
//     passes on to stay fast.
//   - A [Visit] is a long stay, such as a mount's, and its [Listener] keeps a cache true.
//   - [Workspaces] holds a store's workspaces, and checks, collects and pulls them.
//
// Everything here is safe for concurrent use, but for a Watcher. Errors wrap a [syscall.Errno] where POSIX names one.
// Names are bytes, kept exactly. Modes are kept but not enforced, as for the superuser, and reading never moves a file's
// access time.
package vfs
