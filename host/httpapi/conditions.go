package httpapi

import (
	"net/http"
	"strings"

	"github.com/cairn/cairn/host"
)

// maxRanges bounds one download, since each range can cost the reading and masking of a block.
const maxRanges = 100

func etag(version string) string { return `"` + version + `"` }

// isConditional reports whether a request has If-Match or If-None-Match.
func (r *request) isConditional() bool { return r.list("If-Match")+r.list("If-None-Match") != "" }

// list returns all the lines of a header as one.
func (r *request) list(header string) string { return strings.Join(r.Header.Values(header), ",") }

// ifMatch returns an error unless a file of that version meets the request's If-Match.
func (r *request) ifMatch(path, version string) error {
	if tags := r.list("If-Match"); tags != "" && !matches(tags, version, false) {
		return unmet(path, version)
	}
	return nil
}

// mayChange is ifMatch, and If-None-Match too.
func (r *request) mayChange(path, version string) error {
	if matches(r.list("If-None-Match"), version, true) {
		return unmet(path, version)
	}
	return r.ifMatch(path, version)
}

func unmet(path, version string) error {
	return problem(http.StatusPreconditionFailed, "the version of %s is %s", path, version)
}

// matches also takes a version without its quotes, and if weak is set, a tag that a proxy has weakened.
func matches(tags, version string, weak bool) bool {
	for tag := range strings.SplitSeq(tags, ",") {
		if tag = strings.TrimSpace(tag); weak {
			tag = strings.TrimPrefix(tag, "W/")
		}
		if version != host.Absent && (tag == "*" || strings.Trim(tag, `"`) == version) {
			return true
		}
	}
	return false
}
