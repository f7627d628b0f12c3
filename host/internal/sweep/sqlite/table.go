//go:build sqlite

package main

/*
#cgo LDFLAGS: -lsqlite3
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

enum { ROW = 4096 };

// The whole of a read is one call, so that cgo costs the peer little. A missing row is a hole.
static int read_rows(sqlite3_stmt *s, char *p, long long first, long long size) {
	long long done = 0;
	int status;
	sqlite3_bind_int64(s, 1, first);
	sqlite3_bind_int64(s, 2, first + (size-1)/ROW);
	while ((status = sqlite3_step(s)) == SQLITE_ROW) {
		long long at = (sqlite3_column_int64(s, 0) - first) * ROW, n = sqlite3_column_bytes(s, 1);
		if (n > size - at) n = size - at;
		memset(p + done, 0, at - done);
		memcpy(p + at, sqlite3_column_blob(s, 1), n);
		done = at + n;
	}
	memset(p + done, 0, size - done);
	sqlite3_reset(s);
	return status;
}

static int write_row(sqlite3_stmt *s, long long number, const char *p, int size) {
	sqlite3_bind_int64(s, 1, number);
	sqlite3_bind_blob(s, 2, p, size, SQLITE_TRANSIENT);
	int status = sqlite3_step(s);
	sqlite3_reset(s);
	return status;
}
*/
import "C"

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"unsafe"
)

// cacheSize is shared out between the connections. It is what cairn's store has by default.
const cacheSize = 64 << 20

// A table is a connection, and the one statement that it runs.
type table struct {
	db   *C.sqlite3
	stmt *C.sqlite3_stmt
}

func withText[T any](text string, fn func(*C.char) T) T {
	c := C.CString(text)
	defer C.free(unsafe.Pointer(c))
	return fn(c)
}

func (t *table) check(status C.int) error {
	if status == C.SQLITE_OK || status == C.SQLITE_DONE {
		return nil
	}
	return errors.New(C.GoString(C.sqlite3_errmsg(t.db)))
}

func (t *table) exec(sql string) error {
	return t.check(withText(sql, func(c *C.char) C.int { return C.sqlite3_exec(t.db, c, nil, nil, nil) }))
}

//nolint:gocritic // it objects to the checks that cgo adds
func connect(path, setup, statement string) (*table, error) {
	const flags = C.SQLITE_OPEN_READWRITE | C.SQLITE_OPEN_CREATE | C.SQLITE_OPEN_NOMUTEX
	t := &table{}
	err := t.check(withText(path, func(c *C.char) C.int { return C.sqlite3_open_v2(c, &t.db, flags, nil) }))
	if err == nil {
		err = t.exec(setup)
	}
	if err == nil {
		err = t.check(withText(statement, func(c *C.char) C.int { return C.sqlite3_prepare_v2(t.db, c, -1, &t.stmt, nil) }))
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func create(path string, from *io.SectionReader) error {
	t, err := connect(path, `BEGIN; CREATE TABLE data (file INTEGER, number INTEGER, bytes BLOB, PRIMARY KEY (file, number))`,
		`INSERT INTO data VALUES (1, ?, ?)`)
	if err != nil {
		return err
	}
	defer t.Close()
	var buf, zeros [C.ROW]byte
	for off := int64(0); off < from.Size() && err == nil; off += C.ROW {
		row := buf[:min(C.ROW, from.Size()-off)]
		if _, err = from.ReadAt(row, off); err == nil && !bytes.Equal(row, zeros[:len(row)]) {
			err = t.check(C.write_row(t.stmt, C.longlong(off/C.ROW), (*C.char)(unsafe.Pointer(&row[0])), C.int(len(row))))
		}
	}
	return cmp.Or(err, t.exec("COMMIT"))
}

// open leaves a transaction open, so that no read pays for locking the file.
func open(path string, cache int) (*table, error) {
	return connect(path, fmt.Sprintf("PRAGMA cache_size = -%d; BEGIN", cache>>10),
		`SELECT number, bytes FROM data WHERE file = 1 AND number BETWEEN ? AND ? ORDER BY number`)
}

// ReadAt takes an offset at which a row starts, as all of a sweep's are.
func (t *table) ReadAt(p []byte, off int64) (int, error) {
	if err := t.check(C.read_rows(t.stmt, (*C.char)(unsafe.Pointer(&p[0])), C.longlong(off/C.ROW), C.longlong(len(p)))); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (t *table) Close() error {
	C.sqlite3_finalize(t.stmt)
	return t.check(C.sqlite3_close(t.db))
}
