package vfs

import "github.com/cairn/cairn/vfs/internal/tree"

// Content says which stored bytes a file has, so that a search can use what is known of them. The zero Content says
// nothing.
//
// A [Handle] gives it with a method "Contents(entries []Info) []Content", which takes some of a directory's entries, in
// order, or for an open file the one name ".". A handle that wraps another passes the call on if it changes no bytes,
// or if it does so only as [Content.Masked] says.
type Content tree.Stored

// Masked returns c as seen through a mask. Equal numbers must mean that equal bytes are changed alike.
func (c Content) Masked(mask uint64) Content { return Content(tree.Stored(c).Masked(mask)) }

// Contents asks a handle about entries, and returns one Content for each.
func Contents(h Handle, entries []Info) []Content {
	if knows, ok := h.(interface{ Contents([]Info) []Content }); ok {
		return knows.Contents(entries)
	}
	return make([]Content, len(entries))
}

// Contents keeps an open file's from collection, and not an entry's.
func (h *handle) Contents(entries []Info) []Content {
	contents, v := make([]Content, len(entries)), h.v
	v.mu.RLock()
	defer v.mu.RUnlock()
	if len(entries) == 0 || h.closed.Load() || v.ended != nil {
		return contents
	}
	if !h.n.kind.IsDir() {
		contents[0] = h.n.content(v, true)
		return contents
	}
	i := 0
	for e, err := range tree.ListFrom(v.store, h.n.pages, entries[0].Name) {
		for err == nil && i < len(entries) && entries[i].Name < e.Name {
			i++
		}
		if err != nil || i == len(entries) {
			break
		}
		if entries[i].Name == e.Name && e.Mode.IsRegular() && v.links[e.Link] == nil {
			contents[i] = Content(tree.NewStored(v.store, &e.Content))
		}
	}
	for i := 0; i < len(entries) && len(h.n.kids) > 0; i++ {
		if kid, ok := h.n.kids[entries[i].Name]; kid != nil {
			contents[i] = kid.content(v, false)
		} else if ok {
			contents[i] = Content{}
		}
	}
	return contents
}

func (i *inode) content(v *volume, hold bool) Content {
	i.mu.RLock()
	defer i.mu.RUnlock()
	c, isClean := i.data.Clean()
	switch {
	case !isClean || !i.kind.IsRegular():
		return Content{}
	case hold:
		return Content(tree.NewStored(v.store.Hold(c.Ref), &c))
	}
	return Content(tree.NewStored(v.store, &c))
}

func (f *frozen) Contents(entries []Info) []Content {
	s, e := f.tree.parts()
	if !e.Mode.IsRegular() || len(entries) == 0 {
		return f.handle.Contents(entries)
	}
	return append([]Content{Content(tree.NewStored(s, &e.Content))}, make([]Content, len(entries)-1)...)
}

func (h *routed) Contents(entries []Info) []Content {
	if h.route.usable() != nil {
		return make([]Content, len(entries))
	}
	return Contents(h.Handle, entries)
}

// Contents may speak of a file that a route hides, which is listed as a directory.
func (b *bridge) Contents(entries []Info) []Content {
	s, err := b.router.beneath(b.path, toRead)
	if err != nil {
		return make([]Content, len(entries))
	}
	defer s.leave()
	return Contents(s.dir, entries)
}
