package connector_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"iter"
	"log"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/connector"
)

// A mailbox has a directory for each folder, and one of symlinks to the starred messages. A real one would call a server.
type mailbox struct {
	mu       sync.Mutex
	folders  []string
	messages map[string]string // the text at each path
	stars    map[string]string // the message for each path under starred
}

// entries describes all that there is, by path.
func (m *mailbox) entries() map[string]connector.Entry {
	all := map[string]connector.Entry{}
	for _, dir := range append([]string{".", "starred"}, m.folders...) {
		all[dir] = connector.Entry{Name: dir, Mode: fs.ModeDir}
	}
	for at, text := range m.messages {
		all[at] = connector.Entry{Name: path.Base(at), Size: int64(len(text)), Version: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}
	}
	for at, message := range m.stars {
		all[at] = connector.Entry{Name: path.Base(at), Mode: fs.ModeSymlink, Target: "../" + message, Version: message}
	}
	return all
}

func (m *mailbox) List(_ context.Context, dir string) iter.Seq2[connector.Entry, error] {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := m.entries()
	return func(yield func(connector.Entry, error) bool) {
		if !all[dir].Mode.IsDir() {
			yield(connector.Entry{}, fs.ErrNotExist)
			return
		}
		for at, e := range all {
			if at != "." && path.Dir(at) == dir && !yield(e, nil) {
				return
			}
		}
	}
}

func (m *mailbox) Read(_ context.Context, at, version string, p []byte, offset int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries()[at].Version != version {
		return connector.ErrChanged
	}
	copy(p, m.messages[at][offset:])
	return nil
}

// Move files a message. Its star follows it.
func (m *mailbox) Move(_ context.Context, from, fromVersion, to, toVersion string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	text, isMessage := m.messages[from]
	if all := m.entries(); all[from].Version != fromVersion || all[to].Version != toVersion {
		return connector.ErrChanged
	} else if !isMessage || !slices.Contains(m.folders, path.Dir(to)) {
		return fmt.Errorf("%w: only a message can move, and only to a folder", fs.ErrInvalid)
	}
	delete(m.messages, from)
	m.messages[to] = text
	for at, message := range m.stars {
		if message == from {
			m.stars[at] = to
		}
	}
	return nil
}

// Symlink stars a message.
func (m *mailbox) Symlink(_ context.Context, at, target string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	message := path.Join("starred", target)
	if _, taken := m.entries()[at]; taken {
		return fs.ErrExist
	} else if _, ok := m.messages[message]; !ok || path.Dir(at) != "starred" {
		return fmt.Errorf("%w: a link goes in starred, and leads to ../FOLDER/MESSAGE", fs.ErrInvalid)
	}
	m.stars[at] = message
	return nil
}

// Remove deletes a message with its star, or only a star.
func (m *mailbox) Remove(_ context.Context, at, version string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries()[at].Version != version {
		return connector.ErrChanged
	} else if version == "" {
		return fmt.Errorf("%w: a folder cannot be removed", fs.ErrPermission)
	}
	delete(m.messages, at)
	maps.DeleteFunc(m.stars, func(star, message string) bool { return star == at || message == at })
	return nil
}

func newMailbox() *mailbox {
	return &mailbox{folders: []string{"inbox", "receipts"}, stars: map[string]string{}, messages: map[string]string{
		"inbox/1.eml": "Subject: Lunch?\n",
		"inbox/2.eml": "Subject: Your order\n",
	}}
}

// A connector of one's own: folders are directories, mv files a message, and ln -s stars it.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	s, err := store.OpenMemory(nil)
	check(err)
	defer s.Close()
	box := newMailbox()
	all := vfs.NewWorkspaces(s, &vfs.Options{Connectors: map[string]connector.Driver{ // or host.Options.Connectors
		"mail": {Open: func(context.Context, string, []byte) (connector.Connector, error) { return box, nil }},
	}})
	defer all.Close()
	w, err := all.Create("assistant", vfs.Tree{}, nil)
	check(err)
	check(w.Attach(vfs.Route{Path: "/mail", Source: "mail:me", Write: true}))

	check(w.Rename("/mail/inbox/2.eml", "/mail/receipts/2.eml"))
	check(w.Symlink("../inbox/1.eml", "/mail/starred/lunch"))
	text, err := w.ReadFile("/mail/starred/lunch")
	check(err)
	fmt.Print(string(text))
	fmt.Println(slices.Sorted(maps.Keys(box.messages)), box.stars)
	// Output:
	// Subject: Lunch?
	// [inbox/1.eml receipts/2.eml] map[starred/lunch:inbox/1.eml]
}
