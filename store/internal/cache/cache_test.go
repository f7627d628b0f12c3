package cache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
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

func TestReadersBesideWritersGetTheRightBytesOrNone(t *testing.T) {
	c := New(1 << 20)
	var wg sync.WaitGroup
	var hits atomic.Int64
	for seed := range uint64(4) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for n := range 20_000 {
				k := key(random.IntN(1 + random.IntN(2000)))
				want := bytes.Repeat(k[:], 1+int(k[0]))
				if got := c.Bytes(k); got == nil {
					c.AddBytes(k, want)
				} else if hits.Add(1); !bytes.Equal(got, want) || c.Get(k) != nil {
					t.Errorf("%x has the wrong value", k)
				}
				if n == 10_000 {
					c.Clear()
				}
			}
		})
	}
	if wg.Wait(); hits.Load() < 8000 {
		t.Errorf("only %d of 80,000 were hits", hits.Load())
	}
}
