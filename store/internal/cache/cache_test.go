package cache

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

func key(i int) [32]byte { return sha256.Sum256(fmt.Append(nil, i)) }

func TestItIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	const size, cost, n = 4 << 20, 16 << 10, 5000
	c := New(size)
	for i := range n {
		c.Add(key(i), i, cost)
		if c.Get(key(0)) != 0 {
			t.Fatalf("the value in use was evicted at %d", i)
		}
	}
	held := 0
	for i := range n {
		if v := c.Get(key(i)); v == i {
			held += cost
		}
	}
	if held > size || held < size*3/4 {
		t.Errorf("it holds %d bytes of %d", held, size)
	}
	if c.Wants(key(n), cost) || !c.Wants(key(n), cost) {
		t.Error("when full, it should want a value only at the second offer")
	}
}
