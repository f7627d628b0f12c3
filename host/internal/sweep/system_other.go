//go:build !linux

package sweep

import "errors"

func resident() int64 { return 0 }

func evict(string) error { return errors.ErrUnsupported }

// CanEvict reports whether files in dir leave the page cache when asked to.
func CanEvict(string) bool { return false }
