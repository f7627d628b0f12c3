// Package hook lets the packages below vfs reach what it does not export.
package hook

// Keeper returns, for a *vfs.Workspace, the calls that keep it in step with its source. Package vfs sets it.
var Keeper func(workspace any) any
