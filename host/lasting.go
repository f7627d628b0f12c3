package host

import (
	"path"
	"strings"
	"sync"

	"github.com/cairn/cairn/vfs"
)

const maxLasting = 10_000

// lasting remembers whose last change cannot be undone, so that an undo does not take an earlier one by surprise.
type lasting struct {
	mu     sync.Mutex
	places map[[2]string]string // by workspace and actor
}

func (l *lasting) swap(w *Workspace, place string) (was string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := [2]string{w.Name(), w.actor}
	if was = l.places[key]; place == "" {
		delete(l.places, key)
		return was
	}
	if l.places == nil || len(l.places) == maxLasting {
		l.places = map[[2]string]string{}
	}
	l.places[key] = place
	return was
}

// changed is told of each change, with any live route that it was on. It returns that, or the scratch space if
// any of the paths is there.
func (v *View) changed(outside string, paths ...string) string {
	for _, at := range paths {
		if at = clean(at); !strings.HasPrefix(at, "/tmp/") && !strings.HasPrefix(at, vfs.ScratchDir+"/") {
			continue
		}
		if dir, err := v.w.OpenFile(path.Dir(at), vfs.OpenDirectory, 0); err == nil {
			if strings.HasPrefix(dir.Handle().Path()+"/", vfs.ScratchDir+"/") {
				outside = "scratch space"
			}
			_ = dir.Close()
		}
	}
	v.w.host.lasting.swap(v.w, outside)
	return outside
}
