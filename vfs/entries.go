package vfs

import "iter"

const dirPage = 256

// Entries yields a directory's entries in byte order, reading a page at a time.
// The directory may be changed meanwhile.
func Entries(dir Handle) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		for after := ""; ; {
			infos, err := dir.ReadDir(after, dirPage)
			if err != nil {
				yield(Info{}, err)
				return
			}
			for _, info := range infos {
				if !yield(info, nil) {
					return
				}
			}
			if len(infos) < dirPage {
				return
			}
			after = infos[dirPage-1].Name
		}
	}
}
