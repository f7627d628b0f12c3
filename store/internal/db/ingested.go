package db

import (
	"slices"

	"github.com/cairn/cairn/store/internal/direct"
)

// Ingested is the range of the keys that Ingest is given. Each is written once.
const Ingested = 'z'

// ReadIngested is a faster Scan of about that many values, for keys that came by Ingest. It may stop early, or never
// call fn, and does not say why. Fn must not use the database.
func (d *DB) ReadIngested(from direct.Key, count int, fn func(value []byte) bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.pdb != nil {
		d.direct.Read(from, count, fn)
	}
}

// ingestedFiles lists the tables that are whole and in that range. The caller holds mu.
func (d *DB) ingestedFiles() (files []direct.File) {
	levels, _ := d.pdb.SSTables()
	for _, t := range slices.Concat(levels...) {
		first, last := t.Smallest.UserKey, t.Largest.UserKey
		if len(first) == direct.KeySize && len(last) == direct.KeySize && first[0] == Ingested && !t.Virtual {
			files = append(files, direct.File{Path: d.fs.PathJoin(d.dir, t.BackingSSTNum.String()+".sst"), First: direct.Key(first), Last: direct.Key(last)})
		}
	}
	return files
}
