package cli

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
	"github.com/cairn/cairn/vfs/connector/postgres"
	"github.com/cairn/cairn/vfs/connector/s3"
	"github.com/cairn/cairn/vfs/connector/web"
)

func connectors() map[string]connector.Driver {
	return map[string]connector.Driver{
		"s3": s3.Driver(), "postgres": postgres.Driver(), "postgresql": postgres.Driver(), "http": web.Driver(), "https": web.Driver(),
	}
}

// completeRoute writes into a route what the invocation's environment says of its source, since the route outlasts that.
func (inv *invocation) completeRoute(r *vfs.Route) (err error) {
	usual := ""
	switch scheme, rest, _ := strings.Cut(r.Source, ":"); scheme {
	case "dir":
		rest, err = inv.hostPath(expandHome(rest, inv.getenv("HOME")))
		r.Source = "dir:" + rest
	case "s3":
		if r.Credentials == "" && inv.getenv("AWS_ACCESS_KEY_ID") != "" {
			return hinted{errors.New("a route lasts, so it cannot take its keys from AWS_ACCESS_KEY_ID"), "put them in an AWS credentials file, and give --credentials FILE"}
		}
		usual = cmp.Or(inv.getenv("AWS_SHARED_CREDENTIALS_FILE"), inv.inHome(".aws/credentials"))
		r.Source = withDefaults(r.Source, map[string]string{
			"endpoint": cmp.Or(inv.getenv("AWS_ENDPOINT_URL_S3"), inv.getenv("AWS_ENDPOINT_URL")),
			"region":   cmp.Or(inv.getenv("AWS_REGION"), inv.getenv("AWS_DEFAULT_REGION")),
			"profile":  inv.getenv("AWS_PROFILE"),
		})
	case "postgres", "postgresql":
		usual = cmp.Or(inv.getenv("PGPASSFILE"), inv.inHome(".pgpass"))
	}
	if err != nil {
		return err
	}
	given := r.Credentials != ""
	if r.Credentials, err = inv.hostPath(cmp.Or(r.Credentials, usual)); err != nil || given {
		return err
	}
	if _, missing := os.Stat(r.Credentials); missing != nil {
		r.Credentials = ""
	} else {
		inv.say("using the credentials in %s", inv.quote(r.Credentials))
	}
	return nil
}

func (inv *invocation) inHome(name string) string {
	if home := inv.home(); home != "" {
		return filepath.Join(home, name)
	}
	return ""
}

// withDefaults adds to a URL's query the values that it lacks.
func withDefaults(source string, defaults map[string]string) string {
	base, text, _ := strings.Cut(source, "?")
	query, err := url.ParseQuery(text)
	if err != nil { // the connector says so
		return source
	}
	for key, value := range defaults {
		if value != "" && !query.Has(key) {
			query.Set(key, value)
			source = base + "?" + strings.NewReplacer("%3A", ":", "%2F", "/").Replace(query.Encode())
		}
	}
	return source
}
