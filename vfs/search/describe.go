package search

import (
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/internal/matter"
)

// Overview is what a Markdown file says of itself. Each is one line, and may be empty.
type Overview struct {
	Title   string // from its front matter, or else its first heading
	Summary string
	Warning string // what is wrong with its front matter
}

// Describe reads the first 64 KiB of a Markdown file. For a symlink, a file of any other kind, or one that cannot be
// read, it returns the zero Overview.
func Describe(files *vfs.Files, path string, d Decoding) Overview {
	if !matter.IsMarkdown(path) {
		return Overview{}
	}
	if info, err := files.Lstat(path); err != nil || !info.Mode.IsRegular() {
		return Overview{}
	}
	doc, err := openDocument(files, path)
	if doc == nil || err != nil {
		return Overview{}
	}
	defer doc.Close()
	text, _ := doc.text(d, matter.MaxSize)
	m := doc.matter(text)
	return Overview{m.Title, m.Summary, m.Warning}
}
