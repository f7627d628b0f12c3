// Package param has the parameters that operations share. The library finds those only in exported types.
package param

// Workspace is in the input of each operation on a workspace.
type Workspace struct {
	Name string `path:"workspace"`
}

// File is in the input of each operation on a file.
type File struct {
	Workspace
	Path        string `path:"path" doc:"Without its first slash; the others need no escaping"`
	IfMatch     string `header:"If-Match" doc:"An ETag, which is the file's version in quotes, or *"`
	IfNoneMatch string `header:"If-None-Match"`
}
