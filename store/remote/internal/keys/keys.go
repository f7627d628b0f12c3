// Package keys says which keys a remote's bucket takes.
package keys

import "strings"

// IsName reports whether s is one or more lower-case letters and digits.
func IsName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// Valid reports whether key is one name, or two with a slash between.
func Valid(key string) bool {
	dir, name, two := strings.Cut(key, "/")
	return IsName(dir) && (!two || IsName(name))
}
