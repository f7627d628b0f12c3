// Package meta has what commands share in following the GNU tools: how those read and write the modes, sizes and names of
// files, and how they complain of their arguments.
package meta

import (
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
)

// Curly quotes text for the messages that do not quote for a shell.
func Curly(text string) string { return "‘" + Escape(text, "") + "’" }

// Escape puts a backslash before a backslash and each of special, and writes what cannot be printed as C would.
func Escape(text, special string) string {
	var b strings.Builder
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if text = text[size:]; !proc.Printable(char) {
			char = proc.Escape(char)
		} else if char == `\` || strings.Contains(special, char) {
			b.WriteByte('\\')
		}
		b.WriteString(char)
	}
	return b.String()
}

// Base returns the last name in a path, without the slashes after it.
func Base(name string) string {
	if name == "" {
		return ""
	}
	return path.Base(name)
}

// Dir returns a path without its last name. Unlike [path.Dir], it does not clean the rest.
func Dir(name string) string {
	trimmed := strings.TrimRight(name, "/")
	if dir := strings.TrimRight(trimmed[:strings.LastIndexByte(trimmed, '/')+1], "/"); dir != "" {
		return dir
	}
	if strings.HasPrefix(name, "/") {
		return "/"
	}
	return "."
}

// IsLink reports whether info describes a symlink.
func IsLink(info vfs.Info) bool { return info.Mode&fs.ModeSymlink != 0 }

// Same reports whether a and b describe one file.
func Same(a, b vfs.Info) bool { return a.Inode == b.Inode && a.Inode != 0 }

// KindText names the kind of a file.
func KindText(info vfs.Info) string {
	switch Kind(info.Mode) {
	case 'd':
		return "directory"
	case 'l':
		return "symbolic link"
	case 'p':
		return "fifo"
	case 'c':
		return "character special file"
	}
	if info.Size == 0 {
		return "regular empty file"
	}
	return "regular file"
}
