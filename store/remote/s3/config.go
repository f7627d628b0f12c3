package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const maxPrefix = 800 // leaves room in a key

// No error quotes a URL or a file's line: either may have a secret.
var (
	errURL      = errors.New("the URL must be s3://BUCKET[/PREFIX][?endpoint=URL&region=REGION&profile=PROFILE], with no keys in it")
	errEndpoint = errors.New("the S3 endpoint must be https://HOST[:PORT] or http://HOST[:PORT]")
)

// place is where a bucket is.
type place struct {
	bucket, prefix  string // the prefix has no slash at either end
	endpoint        *url.URL
	region, profile string
}

// Locate returns the canonical form of a URL, which has no secret and names the same place in any environment. What the
// URL leaves out comes from AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_REGION, AWS_DEFAULT_REGION and AWS_PROFILE, and
// then from AWS_CONFIG_FILE or ~/.aws/config.
func Locate(url string, getenv func(string) string) (string, error) {
	p, _, err := locate(url, surroundingsOf(getenv))
	if err != nil {
		return "", err
	}
	return p.String(), nil
}

func (p place) String() string {
	u := url.URL{Scheme: "s3", Host: p.bucket, Path: p.prefix}
	u.RawQuery = "endpoint=" + strings.NewReplacer("%3A", ":", "%2F", "/").Replace(url.QueryEscape(p.endpoint.String()))
	if p.region != "" {
		u.RawQuery += "&region=" + p.region
	}
	if p.profile != "" {
		u.RawQuery += "&profile=" + url.QueryEscape(p.profile)
	}
	return u.String()
}

// keyPrefix is what every key at the place starts with.
func (p place) keyPrefix() string { return strings.TrimPrefix(p.prefix+"/", "/") }

// locate also returns the profile's part of the config file.
func locate(raw string, around surroundings) (p place, settings map[string]string, err error) {
	getenv := around.getenv
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "s3" || u.User != nil || u.Fragment != "" || u.Port() != "" || s3utils.CheckValidBucketName(u.Host) != nil {
		return p, nil, errURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	for name, values := range query {
		if len(values) > 1 || !slices.Contains([]string{"endpoint", "region", "profile"}, name) {
			err = errURL
		}
	}
	if err != nil {
		return p, nil, errURL
	}
	names := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	p = place{bucket: u.Host, prefix: strings.Join(names, "/"), profile: query.Get("profile")}
	if p.prefix != "" && (!fs.ValidPath(p.prefix) || p.prefix == "." || len(p.prefix) > maxPrefix) {
		return p, nil, fmt.Errorf("the prefix must be at most %d bytes of UTF-8, with no . or .. between slashes", maxPrefix)
	}
	profile := cmp.Or(p.profile, getenv("AWS_PROFILE"), "default")
	if profile != "default" && getenv("AWS_ACCESS_KEY_ID") == "" { // keys in variables come before AWS_PROFILE's
		p.profile = profile
	}
	config, err := around.config()
	if err != nil {
		return p, nil, err
	}
	if settings = section(config, "profile "+profile); settings == nil && profile == "default" {
		settings = section(config, profile)
	}

	endpoint := query.Get("endpoint")
	if !strings.EqualFold(cmp.Or(getenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), settings["ignore_configured_endpoint_urls"]), "true") {
		endpoint = cmp.Or(endpoint, getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"),
			section(config, "services "+settings["services"])["s3.endpoint_url"], settings["endpoint_url"])
	}
	e, err := url.Parse(cmp.Or(endpoint, "https://s3.amazonaws.com"))
	if err != nil || e.Scheme != "http" && e.Scheme != "https" || e.Hostname() == "" || e.User != nil || len(e.Path) > 1 || e.RawQuery != "" {
		return p, nil, errEndpoint
	}
	p.endpoint = &url.URL{Scheme: e.Scheme, Host: strings.ToLower(e.Host)}
	p.region = cmp.Or(query.Get("region"), s3utils.GetRegionFromURL(*p.endpoint), getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"), settings["region"])
	if p.region == "" && !s3utils.IsAmazonEndpoint(*p.endpoint) { // Amazon is asked for a bucket's
		p.region = "us-east-1"
	}
	if p.region != word(p.region) {
		return p, nil, errors.New("the S3 region must be a name such as us-east-1")
	}
	return p, settings, nil
}

// word returns s if it is plain enough to show, and otherwise nothing.
func word(s string) string { return regexp.MustCompile(`^[\w.-]{1,64}$`).FindString(s) }

// findKeys takes those of a profile that the URL names, or else of the variables, or else of the default profile.
func (p place) findKeys(settings map[string]string, around surroundings) (credentials.Value, error) {
	from := func(get func(string) string) credentials.Value {
		return credentials.Value{
			AccessKeyID: strings.TrimSpace(get("AWS_ACCESS_KEY_ID")), SecretAccessKey: strings.TrimSpace(get("AWS_SECRET_ACCESS_KEY")),
			SessionToken: strings.TrimSpace(get("AWS_SESSION_TOKEN")), SignerType: credentials.SignatureV4,
		}
	}
	profile, variables := cmp.Or(p.profile, "default"), from(around.getenv)
	sources := []credentials.Value{variables}
	var shared map[string]string
	if p.profile != "" || variables.AccessKeyID == "" {
		file, err := around.credentials()
		if err != nil {
			return credentials.Value{}, err
		}
		if shared = section(file, profile); shared == nil { // it may be a config file
			shared = section(file, "profile "+profile)
		}
		sources = []credentials.Value{
			from(func(name string) string { return shared[strings.ToLower(name)] }),
			from(func(name string) string { return settings[strings.ToLower(name)] }),
			variables,
		}
	}
	for _, keys := range sources {
		if keys.AccessKeyID != "" && keys.SecretAccessKey != "" {
			return keys, nil
		} else if keys.AccessKeyID != "" || keys.SecretAccessKey != "" {
			return credentials.Value{}, errors.New("the AWS keys are incomplete: give both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the variables or in one file")
		}
	}
	if profile != "default" && shared == nil && settings == nil {
		return credentials.Value{}, fmt.Errorf("the AWS files have no profile %q", profile)
	}
	for _, way := range []string{"role_arn", "credential_process", "sso_session", "sso_start_url"} {
		if shared[way] != "" || settings[way] != "" {
			return credentials.Value{}, fmt.Errorf("the AWS profile %q has %s and no keys: use those that "+
				"`aws configure export-credentials --format env` prints", profile, way)
		}
	}
	return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
}
