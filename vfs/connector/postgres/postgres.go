// Package postgres is the connector for a PostgreSQL table or view, as a JSON file for each row. Give [Driver] to a host
// under the scheme "postgres".
package postgres

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgpassfile"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/internal/network"
)

const maxConnections = 4

// Driver opens postgres://USER@HOST:PORT/DATABASE?table=[SCHEMA.]NAME, or the same with postgresql://. Other options are
// sslmode, sslrootcert, and key=COLUMN[,COLUMN] in place of a primary key. Credentials are a pgpass file.
func Driver() connector.Driver { return connector.Driver{Open: open} }

type source struct {
	pool  *pgxpool.Pool
	table string   // as SQL spells it
	key   []string // or nil for the primary key
}

func open(ctx context.Context, address string, credentials []byte) (connector.Connector, error) {
	u, err := network.Parse(address)
	if err != nil {
		return nil, err
	}
	options, err := network.Options(u, "table", "key", "sslmode", "sslrootcert")
	if err != nil {
		return nil, err
	}
	s := &source{table: options.Get("table")}
	host, port, user, database := u.Hostname(), cmp.Or(u.Port(), "5432"), u.User.Username(), strings.TrimPrefix(u.Path, "/")
	if s.table == "" || user == "" || database == "" {
		return nil, network.Invalid("the source must be postgres://USER@HOST:PORT/DATABASE?table=NAME")
	} else if !strings.Contains(s.table, `"`) {
		s.table = pgx.Identifier(strings.SplitN(s.table, ".", 2)).Sanitize()
	}
	if key := options.Get("key"); key != "" {
		s.key = strings.Split(key, ",")
	}
	roots := options.Get("sslrootcert")
	if roots != "" && roots != "system" && !filepath.IsAbs(roots) {
		return nil, network.Invalid("sslrootcert must be an absolute path, or system")
	}
	config, err := configure("host", host, "port", port, "user", user, "dbname", database, "sslmode", options.Get("sslmode"), "sslrootcert", roots)
	if err != nil { // which quotes the settings
		return nil, network.Invalid("the source's port, sslmode or sslrootcert cannot be used; sslmode is disable, prefer, require, verify-ca or verify-full")
	}
	if credentials != nil {
		file, _ := pgpassfile.ParsePassfile(bytes.NewReader(network.Text(credentials))) // has the lines before any that is too long
		if config.ConnConfig.Password = file.FindPassword(host, port, database, user); config.ConnConfig.Password == "" {
			return nil, network.Invalid("the credentials have no line HOST:PORT:DATABASE:USER:PASSWORD for this source; * matches any")
		}
	}
	if s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, network.Failure(ctx, err)
	}
	return s, nil
}

// configure takes names and values in turn. It overrides all that pgx would take from PG* variables or a home directory.
func configure(settings ...string) (*pgxpool.Config, error) {
	parse := func(more ...string) (*pgxpool.Config, error) {
		text := "password='' passfile='' sslcert='' sslkey='' sslpassword='' sslcertmode=disable sslsni=1 sslnegotiation=postgres " +
			"connect_timeout=30 target_session_attrs=any min_protocol_version=3.0 max_protocol_version=3.0 channel_binding=prefer require_auth=''"
		for pair := range slices.Chunk(slices.Concat(settings, more), 2) {
			text += fmt.Sprintf(" %s='%s'", pair[0], strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(pair[1]))
		}
		return pgxpool.ParseConfig(text)
	}
	config, err := parse("servicefile", "")
	if err != nil { // PGSERVICE cannot be unset, only replaced by a service that exists
		var f *os.File
		if f, err = os.CreateTemp("", "cairn-service-"); err != nil {
			return nil, err
		}
		defer func() { _ = os.Remove(f.Name()) }()
		_, err = f.WriteString("[none]\n")
		if err = cmp.Or(err, f.Close()); err != nil {
			return nil, err
		}
		if config, err = parse("servicefile", f.Name(), "service", "none"); err != nil {
			return nil, err
		}
	}
	config.MaxConns, config.MaxConnIdleTime = maxConnections, time.Minute
	config.ConnConfig.RuntimeParams = map[string]string{"application_name": "cairn", "client_encoding": "UTF8", "timezone": "UTC", "datestyle": "ISO"}
	// Arguments go as text, to be read as whatever type they meet, and nothing is prepared that a changed table would break.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	return config, nil
}

func (s *source) Close() error {
	s.pool.Close()
	return nil
}

// explain passes on the server's words about data and statements. Those about connections have addresses.
func explain(ctx context.Context, err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case !ok && strings.Contains(err.Error(), "server refused TLS"):
		return errors.New("the server does not offer TLS, which sslmode requires")
	case !ok || ctx.Err() != nil:
		return network.Failure(ctx, err)
	}
	switch class := e.Code[:min(2, len(e.Code))]; {
	case class == "28":
		return errors.New("the server refuses the user or the password")
	case class == "3D":
		return errors.New("the database does not exist")
	case e.Code == "53300":
		return errors.New("the server has too many connections")
	case errors.As(err, new(*pgconn.ConnectError)):
	case e.Code == "42501":
		return fmt.Errorf("%w: %s", fs.ErrPermission, e.Message)
	case e.Code == "25006":
		return fmt.Errorf("%w: %s", syscall.EROFS, e.Message)
	case e.Code == "53100":
		return syscall.ENOSPC
	case class == "0A", e.Code == "42809", e.Code == "55000":
		return fmt.Errorf("%w: %s", errors.ErrUnsupported, e.Message)
	case slices.Contains([]string{"22", "23", "27", "42", "44", "54", "P0"}, class):
		return network.Invalid("%s", e.Message)
	}
	return fmt.Errorf("the server gives the error %.5s", e.Code)
}
