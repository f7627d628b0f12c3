package embed

import (
	"encoding/binary"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// FuzzAnswer takes a body both as vectors and as an error.
func FuzzAnswer(f *testing.F) {
	f.Add([]byte(`{"object": "list", "data": [{"index": 1, "embedding": [0.5, -1e-3]}, {"index": 0, "embedding": "AACAPwAAAMA="}]}`), uint8(1))
	f.Add([]byte(`{"data": [{"embedding": [1, null]}]}`), uint8(0))
	f.Add([]byte(`{"error": {"message": "bad key\n sk-secret"}, "detail": "x"}`), uint8(0))
	c := &Client{secrets: []string{"sk-secret"}}
	f.Fuzz(func(t *testing.T, body []byte, count uint8) {
		m := c.scrub(message(body))
		if strings.Contains(m, c.secrets[0]) || strings.ContainsFunc(m, unicode.IsControl) || utf8.RuneCountInString(m) > maxMessage {
			t.Errorf("its message is %q", m)
		}
		n := int(count)%maxBatch + 1
		vectors, err := decode(body, n)
		if err != nil {
			return
		}
		var items []map[string]any
		for i, v := range slices.Backward(vectors) {
			if len(v) == 0 || len(v) > maxDimensions || slices.ContainsFunc(v, notFinite) {
				t.Fatalf("vector %d is %v", i, v)
			}
			var embedding any = v
			if i%2 == 0 {
				embedding, _ = binary.Append(nil, binary.LittleEndian, v)
			}
			items = append(items, map[string]any{"index": i, "embedding": embedding})
		}
		body, _ = json.Marshal(map[string]any{"data": items})
		if again, err := decode(body, n); !reflect.DeepEqual(again, vectors) {
			t.Errorf("%v came back as %v: %v", vectors, again, err)
		}
	})
}
