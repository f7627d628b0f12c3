package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cairn/cairn/vfs/connector/internal/network"
)

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

type column struct {
	name      string
	sql       string // the name, quoted
	json      string // the name as JSON
	sqlType   string
	generated bool
	identity  bool
	keyRank   int // from 1, if it is in the primary key
}

// A table is a source as one call finds it. Each call looks, so that it follows a change of the columns.
type table struct {
	db      querier
	sql     string
	columns []column
	key     []column
}

// The server does the quoting. Columns that the user may not read are left out.
const describeSQL = `
SELECT a.attrelid::regclass::text, a.attname::text, quote_ident(a.attname), to_json(a.attname)::text,
	format_type(a.atttypid, a.atttypmod), a.attgenerated <> '', a.attidentity <> '',
	coalesce(array_position(k.conkey, a.attnum), 0), coalesce(cardinality(k.conkey), 0)
FROM pg_catalog.pg_attribute a LEFT JOIN pg_catalog.pg_constraint k ON k.conrelid = a.attrelid AND k.contype = 'p'
WHERE a.attrelid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(a.attrelid, a.attnum, 'SELECT')
ORDER BY a.attnum`

func (s *source) describe(ctx context.Context, db querier) (*table, error) {
	t := &table{db: db}
	var c column
	var keySize int
	rows, _ := db.Query(ctx, describeSQL, s.table) // the rows have the error
	_, err := pgx.ForEachRow(rows, []any{&t.sql, &c.name, &c.sql, &c.json, &c.sqlType, &c.generated, &c.identity, &c.keyRank, &keySize}, func() error {
		t.columns = append(t.columns, c)
		return nil
	})
	if err != nil {
		return nil, explain(ctx, err)
	} else if len(t.columns) == 0 { // not ErrNotExist, which would pass for the removal of each row
		return nil, errors.New("the table does not exist, or the user may not read it; case matters in its name")
	}
	if s.key != nil {
		keySize = len(s.key)
	} else if keySize == 0 {
		return nil, network.Invalid("the table has no primary key: add key=COLUMN to the source, for a column that is unique and never null")
	}
	for n := range keySize {
		i := slices.IndexFunc(t.columns, func(c column) bool { return s.key == nil && c.keyRank == n+1 || s.key != nil && c.name == s.key[n] })
		if i < 0 {
			return nil, network.Invalid("a column of the key does not exist, or the user may not read it")
		}
		t.key = append(t.key, t.columns[i])
	}
	return t, nil
}

// each joins a format's results for some columns. It is given the quoted name, the type, and the position from 1.
func each(columns []column, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, c.sql, c.sqlType, i+1)
	}
	return strings.Join(parts, separator)
}

// where matches the key that is in the first arguments.
func (t *table) where() string { return " WHERE " + each(t.key, "t.%[1]s = $%[3]d", " AND ") }

func (t *table) keyTexts() string { return each(t.key, "t.%[1]s::text", ", ") }

func (t *table) selectRows() string {
	return "SELECT " + t.keyTexts() + ", " + each(t.columns, "to_json(t.%[1]s)::text", ", ") + " FROM " + t.sql + " t"
}

// scan gives a query's rows as text, valid until visit returns, and stops when that returns an error.
func (t *table) scan(ctx context.Context, sql string, args []any, visit func(values [][]byte) error) error {
	rows, _ := t.db.Query(ctx, sql, args...)
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows.RawValues()); err != nil {
			return err
		}
	}
	if e, ok := errors.AsType[*pgconn.PgError](rows.Err()); ok {
		return stated{explain(ctx, rows.Err()), e.Code}
	}
	return explain(ctx, rows.Err())
}

// stated is an explained error with its SQLSTATE.
type stated struct {
	error
	state string
}

func (s stated) Unwrap() error { return s.error }

func hasState(err error, prefix string) bool {
	s, ok := errors.AsType[stated](err)
	return ok && strings.HasPrefix(s.state, prefix)
}
