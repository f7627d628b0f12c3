package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

const (
	maxWrite        = 16 << 20
	uniqueViolation = "23505"
)

// change runs op in a transaction. Name is the row that op makes or replaces.
func (s *source) change(ctx context.Context, name, version string, op func(*table) error) error {
	tx, err := s.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return explain(ctx, err)
	}
	t, err := s.describe(ctx, tx)
	if err == nil {
		err = op(t)
	}
	if err == nil {
		return explain(ctx, tx.Commit(ctx))
	}
	_ = tx.Rollback(ctx)                // if that fails, the connection is closed
	if hasState(err, uniqueViolation) { // a row that does not exist cannot be locked, so another writer may have made it
		if r, failure := s.find(ctx, name); failure == nil && r.Version != version {
			return connector.ErrChanged
		}
	}
	return err
}

// expect locks the row with a name, if that has the version.
func (t *table) expect(ctx context.Context, name, version string) (key []string, r row, err error) {
	if key, err = t.keyOf(ctx, name); err != nil {
		return nil, r, err
	}
	if key != nil && version == "" {
		r, err = t.fetch(ctx, key, "")
	} else if key != nil {
		r, err = t.fetch(ctx, key, " FOR UPDATE OF t")
	}
	switch invalid := key == nil || unreadable(err) || r.Name != "" && r.Name != name; {
	case invalid && version == "":
		err = t.errName()
	case invalid || err == nil && r.Version != version:
		err = connector.ErrChanged
	}
	return key, r, err
}

// exec runs a statement that must change one row.
func (t *table) exec(ctx context.Context, sql string, args []any) error {
	changed := 0
	err := t.scan(ctx, sql+" RETURNING 1", args, func([][]byte) error { changed++; return nil })
	if err == nil && changed != 1 {
		return fmt.Errorf("%w: a trigger or a policy of the table passed over the change", fs.ErrPermission)
	}
	return err
}

// stored returns a row that was just written, which must have kept its name.
func (t *table) stored(ctx context.Context, key []string) (row, error) {
	r, err := t.fetch(ctx, key, "")
	if err == nil && r.Name != nameOf(key) {
		err = t.errName()
	}
	return r, err
}

// record is SQL for some columns of the JSON in an argument, as a row with that alias.
func record(alias string, argument int, columns []column) string {
	return fmt.Sprintf("json_to_record($%d::json) %s(%s)", argument, alias, each(columns, "%[1]s %[2]s", ", "))
}

// checkKey refuses a file that has another key than its name. It may have none.
func (t *table) checkKey(ctx context.Context, key []string, values map[string]json.RawMessage, document string) error {
	for i, c := range t.key {
		if values[c.name] == nil {
			continue
		}
		err := t.scan(ctx, "SELECT t."+c.sql+" = $1 FROM "+record("t", 2, t.key[i:i+1]), []any{key[i], document}, func(same [][]byte) error {
			if string(same[0]) != "t" {
				return network.Invalid("%s is %.100s in the file, and %.100q in its name: to change a key, move the file", c.json, values[c.name], key[i])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *source) Write(ctx context.Context, name, version string, _ fs.FileMode, data *io.SectionReader) (connector.Entry, error) {
	if data.Size() > maxWrite {
		return connector.Entry{}, fmt.Errorf("%w: a row's file has at most %d MiB", syscall.EFBIG, maxWrite>>20)
	}
	file, err := io.ReadAll(io.NewSectionReader(data, 0, data.Size()))
	if err != nil {
		return connector.Entry{}, err
	}
	var r row
	err = s.change(ctx, name, version, func(t *table) error {
		key, old, err := t.expect(ctx, name, version)
		if err == nil {
			err = t.put(ctx, key, old, network.Text(file))
		}
		if err == nil {
			r, err = t.stored(ctx, key)
		}
		return err
	})
	return r.Entry, err
}

// put sets only the columns that differ, as JSON does not tell all values apart. Those left out get their defaults.
func (t *table) put(ctx context.Context, key []string, old row, file []byte) error {
	values, err := t.parse(file)
	if err != nil {
		return err
	} else if err := t.checkKey(ctx, key, values, string(file)); err != nil {
		return err
	}
	var before map[string]json.RawMessage
	_ = json.Unmarshal(old.data, &before) // without it, every column differs
	var given, reset []column
	for _, c := range t.columns {
		switch value := values[c.name]; {
		case c.generated || slices.Contains(t.key, c) || sameJSON(value, before[c.name]):
		case value != nil:
			given = append(given, c)
		case !c.identity:
			reset = append(reset, c)
		}
	}
	args, from := arguments(key), ""
	if given != nil {
		args, from = append(args, string(file)), " FROM "+record("r", len(key)+1, given)
	}
	if old.Name == "" {
		return t.exec(ctx, "INSERT INTO "+t.sql+" ("+each(slices.Concat(t.key, given), "%[1]s", ", ")+") OVERRIDING SYSTEM VALUE SELECT "+
			commas(each(t.key, "$%[3]d", ", "), each(given, "r.%[1]s", ", "))+from, args)
	} else if set := commas(each(given, "%[1]s = r.%[1]s", ", "), each(reset, "%[1]s = DEFAULT", ", ")); set != "" {
		return t.exec(ctx, "UPDATE "+t.sql+" t SET "+set+from+t.where(), args)
	}
	return nil
}

func commas(lists ...string) string {
	return strings.Join(slices.DeleteFunc(lists, func(list string) bool { return list == "" }), ", ")
}

// Move changes the key.
func (s *source) Move(ctx context.Context, from, fromVersion, to, toVersion string) error {
	return s.change(ctx, to, toVersion, func(t *table) error {
		oldKey, _, err := t.expect(ctx, from, fromVersion)
		if err != nil || fromVersion == "" {
			return cmp.Or(err, fs.ErrNotExist)
		}
		newKey, _, err := t.expect(ctx, to, toVersion)
		if err != nil || from == to {
			return err
		}
		if toVersion != "" {
			if err := t.delete(ctx, newKey); err != nil {
				return err
			}
		}
		var set []string
		args := arguments(oldKey)
		for i, c := range t.key {
			if newKey[i] != oldKey[i] {
				args = append(args, newKey[i])
				set = append(set, fmt.Sprintf("%s = $%d", c.sql, len(args)))
			}
		}
		if err = t.exec(ctx, "UPDATE "+t.sql+" t SET "+commas(set...)+t.where(), args); err == nil {
			_, err = t.stored(ctx, newKey)
		}
		return err
	})
}

func (t *table) delete(ctx context.Context, key []string) error {
	return t.exec(ctx, "DELETE FROM "+t.sql+" t"+t.where(), arguments(key))
}

func (s *source) Remove(ctx context.Context, name, version string) error {
	return s.change(ctx, name, version, func(t *table) error {
		key, _, err := t.expect(ctx, name, version)
		if err != nil || version == "" {
			return cmp.Or(err, fs.ErrNotExist)
		}
		return t.delete(ctx, key)
	})
}
