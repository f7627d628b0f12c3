package sweep

import "math/rand/v2"

// gap lies between reads that must share no chunk, which is at most 64 KiB.
const gap = 128 << 10

// step is the distance between the places where a cell reads.
func (c Cell) step() int64 {
	if c.Pattern == strided || c.Pattern == random && c.Cache != warm {
		return c.Size + gap
	}
	return c.Size
}

// places is how many reads fit in span bytes.
func (c Cell) places(span int64) int64 { return (span-c.Size)/c.step() + 1 }

// A plan is the offsets of one reader. Together the readers visit each place once, and then, if warm, again.
type plan struct {
	step, places int64
	order        []int64 // of the places; nil if they are in order
	at           int64
	left         int64 // negative for no end
}

// plans gives each reader its own part of one round of the places.
func (c Cell) plans(span int64, seed uint64) []plan {
	p := plan{step: c.step(), places: c.places(span)}
	if c.Pattern == random {
		p.order = make([]int64, p.places)
		for i, place := range rand.New(rand.NewPCG(seed, 1)).Perm(len(p.order)) {
			p.order[i] = int64(place)
		}
	}
	plans := make([]plan, c.Readers)
	for i := range plans {
		end := p.places * int64(i+1) / int64(len(plans))
		if p.left = end - p.at; c.Cache == warm {
			p.left = -1
		}
		plans[i], p.at = p, end
	}
	return plans
}

func (p *plan) next() (off int64, ok bool) {
	if p.left == 0 {
		return 0, false
	}
	place := p.at
	if p.order != nil {
		place = p.order[place]
	}
	if p.at, p.left = p.at+1, p.left-1; p.at == p.places {
		p.at = 0
	}
	return place * p.step, true
}
