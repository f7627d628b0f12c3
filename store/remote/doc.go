// Package remote keeps named roots, and all that they reach, in object storage.
//
// Most programs get a [Remote] from package host, and push and pull workspaces there. They come here to list, check or
// prune one, or to write a [Bucket] for storage other than a [Dir] or package s3's.
//
// A store has one [Client], which remembers where its objects are in each [Remote], and fetches those that the store
// lacks when they are read. Nothing that a remote says is trusted. docs/remote-format.md describes what is there.
package remote
