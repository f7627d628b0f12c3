package vfs

import (
	"io/fs"
	"path"
	"strings"
	"time"
)

// FS returns f as an [io/fs.FS], which takes only the paths that [fs.ValidPath] allows, though not
// only in UTF-8. It is also a StatFS, ReadDirFS, ReadFileFS and ReadLinkFS. Its files are
// [io.ReaderAt] and [io.Seeker], and their FileInfo.Sys is an [Info].
func (f *Files) FS() fs.FS { return ioFS{f} }

type ioFS struct{ files *Files }

// checked calls op if name is valid.
func checked[T any](opName, name string, op func(string) (T, error)) (result T, err error) {
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return result, pathError(opName, name, fs.ErrInvalid)
	}
	return op(name)
}

func (f ioFS) Open(name string) (fs.File, error) {
	file, err := checked("open", name, f.files.Open)
	if err != nil {
		return nil, err
	}
	return ioFile{file}, nil
}

func (f ioFS) Stat(name string) (fs.FileInfo, error) {
	info, err := checked("stat", name, f.files.Stat)
	return fileInfoOf(name, info, err)
}

func (f ioFS) Lstat(name string) (fs.FileInfo, error) {
	info, err := checked("lstat", name, f.files.Lstat)
	return fileInfoOf(name, info, err)
}

func (f ioFS) ReadFile(name string) ([]byte, error) { return checked("open", name, f.files.ReadFile) }

func (f ioFS) ReadLink(name string) (string, error) {
	return checked("readlink", name, f.files.Readlink)
}

func (f ioFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return dirEntries(checked("open", name, f.files.ReadDir))
}

type ioFile struct{ *File }

func (f ioFile) Stat() (fs.FileInfo, error) {
	info, err := f.File.Stat()
	return fileInfoOf(f.name, info, err)
}

func (f ioFile) ReadDir(n int) ([]fs.DirEntry, error) { return dirEntries(f.File.ReadDir(n)) }

func dirEntries(infos []Info, err error) ([]fs.DirEntry, error) {
	entries := make([]fs.DirEntry, len(infos))
	for i := range infos {
		entries[i] = fs.FileInfoToDirEntry(fileInfo{&infos[i]})
	}
	return entries, err
}

// fileInfoOf names the result after the path asked for, and not after a symlink's target.
func fileInfoOf(name string, info Info, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	info.Name = path.Base(name)
	return fileInfo{&info}, nil
}

type fileInfo struct{ info *Info }

func (i fileInfo) Name() string       { return i.info.Name }
func (i fileInfo) Size() int64        { return i.info.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.info.Mode }
func (i fileInfo) ModTime() time.Time { return i.info.ModTime }
func (i fileInfo) IsDir() bool        { return i.info.IsDir() }
func (i fileInfo) Sys() any           { return *i.info }
