package host

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
)

const tokenPrefix = "cairn_"

// Right is something that a token may do.
type Right string

// All but the last two hold in the token's workspaces, under their policies.
const (
	RightRead    Right = "read"    // files, searches, history and changes
	RightWrite   Right = "write"   // change files, take snapshots, restore and undo
	RightRun     Right = "run"     // jobs, which are read-only without RightWrite; with it, the execute tool
	RightManage  Right = "manage"  // make, fork and drop workspaces, and drop snapshots
	RightMetrics Right = "metrics" // the server's
	RightAdmin   Right = "admin"   // everything, in every workspace: host paths, policies, routes and audit logs too
)

var rights = []Right{RightRead, RightWrite, RightRun, RightManage, RightMetrics, RightAdmin}

// Token says what the bearer of a secret may do: see [Host.AddToken].
type Token struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"` // for people
	// Workspaces are names, in which "*" stands for any characters.
	Workspaces []string `json:"workspaces,omitempty"`
	// Templates are more of those, which it may only fork.
	Templates []string  `json:"templates,omitempty"`
	Rights    []Right   `json:"rights"`
	Created   time.Time `json:"created"`
	Expires   time.Time `json:"expires,omitzero"`

	// A limit that is zero has the server's default.
	Rate        int64 `json:"rate,omitempty"` // requests a second
	Concurrency int64 `json:"concurrency,omitempty"`
	MaxUpload   int64 `json:"max_upload,omitempty"` // bytes
}

type storedToken struct {
	Token
	Hash []byte `json:"hash"` // SHA-256 is enough for 130 random bits
}

// ErrBadToken is a secret that is unknown, revoked or expired. It is [fs.ErrPermission].
var ErrBadToken = inner.Errorf(fs.ErrPermission, "the token is unknown, revoked or expired")

// Can reports whether t has a right, in some workspace at least.
func (t *Token) Can(right Right) bool {
	return slices.Contains(t.Rights, right) || slices.Contains(t.Rights, RightAdmin)
}

// Reaches reports whether a workspace is one of t's.
func (t *Token) Reaches(name string) bool { return t.Can(RightAdmin) || matchesAny(t.Workspaces, name) }

// MayFork reports whether a workspace is one of t's templates, or one that it can read.
func (t *Token) MayFork(name string) bool {
	return t.Reaches(name) && t.Can(RightRead) || matchesAny(t.Templates, name)
}

func matchesAny(patterns []string, name string) bool {
	return vfs.CheckName(name) == nil && slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func (t *Token) check() error {
	for _, pattern := range slices.Concat(t.Workspaces, t.Templates) {
		if vfs.CheckName(strings.ReplaceAll(pattern, "*", "x")) != nil {
			return invalid(fmt.Sprintf(`%.140q is not a workspace's name, with or without "*"`, pattern))
		}
	}
	for _, right := range t.Rights {
		if !slices.Contains(rights, right) {
			return invalid(fmt.Sprintf("%.40q is not a right; they are %v", right, rights))
		}
	}
	switch admin := slices.Contains(t.Rights, RightAdmin); {
	case len(t.Rights) == 0:
		return invalid("a token needs a right")
	case admin && len(t.Workspaces)+len(t.Templates) > 0:
		return invalid("an admin token reaches every workspace, so it cannot be kept to some")
	case !admin && len(t.Workspaces) == 0 && !slices.Equal(t.Rights, []Right{RightMetrics}):
		return invalid("a token needs a workspace")
	case len(t.Templates) > 0 && !t.Can(RightManage):
		return invalid("forking a template needs the right to manage")
	case min(t.Rate, t.Concurrency, t.MaxUpload) < 0:
		return invalid("a token's limits cannot be negative")
	case len(t.Name) > maxAuditField:
		return invalid(fmt.Sprintf("a token's name may be %d bytes", maxAuditField))
	}
	return nil
}

// AddToken durably makes a token, and sets t's ID and Created. Only a hash of the secret is kept.
func (h *Host) AddToken(t *Token) (secret string, err error) {
	if err := t.check(); err != nil {
		return "", err
	}
	id := make([]byte, 6)
	_, _ = rand.Read(id) // it never fails
	t.ID, t.Created = hex.EncodeToString(id), time.Now().Round(0)
	secret = tokenPrefix + t.ID + "_" + rand.Text()
	hash := sha256.Sum256([]byte(secret))
	row, err := json.Marshal(storedToken{*t, hash[:]})
	if err == nil {
		err = h.writeToken(t.ID, row)
	}
	if err != nil {
		return "", err
	}
	return secret, nil
}

func (h *Host) tokens() store.Table { return h.store.Table("token") }

func (h *Host) writeToken(id string, row []byte) error {
	if err := h.tokens().Write(store.Row{Key: id, Value: row}); err != nil {
		return err
	}
	return h.store.Sync()
}

// RevokeToken durably removes the token with that ID, or that secret.
func (h *Host) RevokeToken(id string) error {
	id = tokenID(id)
	if _, err := h.tokens().Get(id); errors.Is(err, store.ErrNotFound) {
		return inner.Errorf(fs.ErrNotExist, "no token %.12q", id)
	} else if err != nil {
		return err
	}
	return h.writeToken(id, nil)
}

func tokenID(secret string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(secret, tokenPrefix), "_")
	return id
}

// Tokens returns those that have not been revoked, oldest first.
func (h *Host) Tokens() (tokens []Token, err error) {
	for from := ""; ; {
		rows, err := h.tokens().Scan(from, "", 1000)
		if err != nil || len(rows) == 0 {
			slices.SortFunc(tokens, func(a, b Token) int { return a.Created.Compare(b.Created) })
			return tokens, err
		}
		for _, row := range rows {
			var t Token
			_ = json.Unmarshal(row.Value, &t)
			t.ID = row.Key // so a damaged one can still be revoked
			tokens, from = append(tokens, t), row.Key+"\x00"
		}
	}
}

// Authenticate returns the token of a secret, or [ErrBadToken].
func (h *Host) Authenticate(secret string) (*Token, error) {
	row, err := h.tokens().Get(tokenID(secret[:min(len(secret), 100)]))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	var t storedToken
	hash := sha256.Sum256([]byte(secret))
	if err != nil || json.Unmarshal(row, &t) != nil || subtle.ConstantTimeCompare(t.Hash, hash[:]) != 1 || !t.Expires.IsZero() && time.Now().After(t.Expires) {
		return nil, ErrBadToken
	}
	return &t.Token, nil
}
