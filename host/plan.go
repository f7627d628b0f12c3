package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/host/internal/jsonlimit"
)

// Limits on a plan.
const (
	maxPlanSize = 64 << 20
	maxPlanOps  = 10_000
)

// Plan is a transaction as data, of 1 to 10,000 ops: see [Workspace.Batch].
type Plan struct {
	// Key, unless empty, is an idempotency key: a plan sent again with it is not applied twice.
	Key string `json:"idempotency_key,omitempty"`
	Ops []Op   `json:"ops"`
}

// Absent is the version of a path that has nothing.
const Absent = "absent"

// Op is one step of a plan. Each sees what those before it did. All of them make missing parents.
//
//	write   Path, and Content or ContentBase64; Mode
//	edit    Path, OldString, NewString; ReplaceAll
//	move    Path, To; Overwrite
//	delete  Path, with all that is below it
//	mkdir   Path
//	check   Path and IfVersion, and changes nothing
type Op struct {
	Op   string `json:"op"`
	Path string `json:"path"`
	// IfVersion, unless nil, is the version that Path must have before the whole plan, or Absent.
	IfVersion *string `json:"if_version,omitempty"`

	Content       *string `json:"content,omitempty"`
	ContentBase64 []byte  `json:"content_base64,omitzero"`
	Mode          string  `json:"mode,omitempty"` // in octal; the default is the file's own, or 644
	OldString     string  `json:"old_string,omitempty"`
	NewString     *string `json:"new_string,omitempty"`
	ReplaceAll    bool    `json:"replace_all,omitempty"`
	To            string  `json:"to,omitempty"`
	Overwrite     bool    `json:"overwrite,omitempty"`
}

// ReadPlan reads a plan in JSON of up to 64 MiB, or only its list of ops. It may have a byte-order mark,
// and then be UTF-16. An unknown field is an error, since it might have been meant as a precondition.
func ReadPlan(r io.Reader) (plan Plan, err error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxPlanSize+1))
	if err != nil {
		return plan, err
	}
	var into any = &plan
	switch trimmed := bytes.TrimSpace(data); {
	case len(data) > maxPlanSize:
		return plan, fmt.Errorf("the plan is over %d MiB", maxPlanSize>>20)
	case len(trimmed) == 0:
		return plan, errors.New("the plan is empty")
	case !utf8.Valid(data): // JSON would put other characters in silently
		return plan, errors.New("the plan is not UTF-8; give other bytes as content_base64")
	case trimmed[0] == '[':
		into = &plan.Ops
	}
	if err := jsonlimit.Check(data); err != nil {
		return plan, fmt.Errorf(`the plan is too long: it may have %d "ops", and %w`, maxPlanOps, err)
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err = d.Decode(into)
	at := d.InputOffset()
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch {
	case errors.As(err, &syntax):
		at = syntax.Offset
	case errors.As(err, &mismatch):
		at, err = mismatch.Offset, fmt.Errorf("%s cannot be a JSON %s, and must be a %s", cmp.Or(mismatch.Field, "this"), mismatch.Value, mismatch.Type.Kind())
	case errors.Is(err, io.ErrUnexpectedEOF):
		at, err = int64(len(data)), errors.New("it is cut short")
	case err != nil:
		return plan, fmt.Errorf("the plan: %s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(data[at:])) > 0:
		err = errors.New("something follows its end")
	}
	if err != nil {
		return plan, fmt.Errorf("the plan, at line %d: %w", 1+bytes.Count(data[:min(at, int64(len(data)))], []byte("\n")), err)
	}
	return plan, nil
}

func (p *Plan) check() error {
	if len(p.Ops) == 0 || len(p.Ops) > maxPlanOps {
		return fmt.Errorf(`%w: a plan needs 1 to %d "ops", and this has %d`, fs.ErrInvalid, maxPlanOps, len(p.Ops))
	}
	for i := range p.Ops {
		if problem := p.Ops[i].problem(); problem != "" {
			return fmt.Errorf("op %d: %w: %s", i+1, fs.ErrInvalid, problem)
		}
	}
	return nil
}

// opFields are those that each op needs, and those that it may have besides if_version.
var opFields = map[string]struct{ needs, takes []string }{
	"write":  {[]string{"path", "content"}, []string{"mode"}},
	"edit":   {[]string{"path", "old_string", "new_string"}, []string{"replace_all"}},
	"move":   {[]string{"path", "to"}, []string{"overwrite"}},
	"delete": {needs: []string{"path"}},
	"mkdir":  {needs: []string{"path"}},
	"check":  {needs: []string{"path", "if_version"}},
}

func (op *Op) problem() string {
	fields, known := opFields[op.Op]
	if !known {
		return fmt.Sprintf(`"op" is %.40q, and not write, edit, move, delete, mkdir or check`, op.Op)
	}
	for _, f := range []struct {
		name  string
		given bool
	}{
		{"path", op.Path != ""}, {"if_version", op.IfVersion != nil}, {"content", op.Content != nil || op.ContentBase64 != nil},
		{"mode", op.Mode != ""}, {"old_string", op.OldString != ""}, {"new_string", op.NewString != nil},
		{"replace_all", op.ReplaceAll}, {"to", op.To != ""}, {"overwrite", op.Overwrite},
	} {
		needed := slices.Contains(fields.needs, f.name)
		if needed && !f.given {
			return fmt.Sprintf("%s needs %q", op.Op, f.name)
		} else if f.given && !needed && f.name != "if_version" && !slices.Contains(fields.takes, f.name) {
			return fmt.Sprintf("%s takes no %q", op.Op, f.name)
		}
	}
	if _, ok := op.perm(); op.Mode != "" && !ok {
		return fmt.Sprintf(`"mode" is %.40q, and not octal up to "777"`, op.Mode)
	}
	if op.IfVersion != nil && *op.IfVersion == "" {
		return `"if_version" is empty`
	}
	if op.Content != nil && op.ContentBase64 != nil {
		return `write takes "content" or "content_base64", not both`
	}
	return ""
}

func (op *Op) perm() (perm fs.FileMode, ok bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(op.Mode, "0o"), 8, 9)
	return fs.FileMode(n), err == nil
}
