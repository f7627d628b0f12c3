package store

import "github.com/cockroachdb/pebble/v2/vfs"

func OpenOn(fs vfs.FS) (*Store, error) { return open(fs, "db", true, &Options{CacheSize: 1}) }
