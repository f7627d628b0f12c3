package remote

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/store"
)

func TestAPushRefusesANameThatCouldNotBeReadBack(t *testing.T) {
	r, w, _ := packed(t) // which has no bucket to ask
	for name, note := range map[string]string{"": "", "\xff": "", strings.Repeat("n", maxName+1): "", "a": "\xff", "b": strings.Repeat("n", maxNote+1)} {
		if _, err := r.Push(t.Context(), name, w.digest, &PushOptions{Note: note}); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%.9q with the note %.9q: %v", name, note, err)
		}
	}
	longest := nameObject{Name: strings.Repeat("<", maxName)}
	for range 2 * maxEarlier {
		at := place{w.pack, maxPack, maxEntry, maxHeight}
		longest.replace(version{w.digest, at.append(nil, packID{}), time.Unix(1e9, 1).UTC()}, strings.Repeat("<", maxNote))
	}
	if r.bucket = (&oneObject{}); r.writeName(t.Context(), &longest) != nil {
		t.Error("the longest name that is taken cannot be written")
	}
}

func TestTooLongAListInARemoteIsDamage(t *testing.T) {
	r := &Remote{bucket: &oneObject{}}
	n := &nameObject{Name: "n", key: r.sealer.nameKey("n"), Earlier: make([]version, maxEarlier+1)}
	if err := r.writeName(t.Context(), n); err != nil {
		t.Fatal(err)
	}
	if _, err := r.readName(t.Context(), n.key); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("earlier versions: %v", err)
	}
	if s := (state{Epoch: 1, Condemned: slices.Repeat([]string{packID{}.String()}, maxCondemned+1)}); s.valid() {
		t.Error("too many condemned packs were taken")
	}
}
