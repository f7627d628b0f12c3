// Package search finds things in any [vfs.Files]: lines by content with [Grep], paths by name with [Glob] and [Find],
// and files by relevance or by their front matter with [Rank]. There is no index to build first.
//
// Grep, Glob and Find yield results as they are found, in the byte order of their paths, which start with "/".
// Stopping the loop stops the work. Symlinks are not followed below the starting point, and names that start with a
// dot are like any other. What is removed during a search, or may not be read, is passed over.
//
// A glob that is malformed or too large is a [path.ErrBadPattern], and a regular expression that does not parse a
// [*regexp/syntax.Error]. Any other mistake in what is asked for wraps [io/fs.ErrInvalid].
package search
