//go:build race

package confine

// raceFactor makes room for the race detector's shadow memory.
const raceFactor = 8
