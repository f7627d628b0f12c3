package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

// The chart is a grid of panels: a row for each kind of data, and a column for each cache and pattern.
// Both axes are logarithmic.
const (
	panelWidth, panelHeight = 190, 150
	panelGapX, panelGapY    = 24, 62
	chartLeft, chartTop     = 64, 84
	lowestRate, highestRate = 1e7, 1e11
	leastRead, mostRead     = 4 * kib, 16 * mib
)

var (
	chartColumns = [][2]string{{"disk", "sequential"}, {"cold", "sequential"}, {"cold", "random"}, {"warm", "sequential"}, {"warm", "random"}}
	chartLines   = [][2]string{{"cairn", "#d55e00"}, {"pread", "#0072b2"}, {"sqlite", "#009e73"}, {"zstd -dc", "#666"}}
)

type chart struct{ bytes.Buffer }

func (c *chart) printf(format string, args ...any) { fmt.Fprintf(&c.Buffer, format+"\n", args...) }

func (c *chart) text(x, y int, anchor, text string) {
	c.printf(`<text x="%d" y="%d" text-anchor="%s">%s</text>`, x, y, anchor, text)
}

func chartX(size int64) int {
	return int(panelWidth * math.Log(float64(size)/leastRead) / math.Log(mostRead/leastRead))
}

func chartY(rate float64) int {
	return int(panelHeight * math.Log(highestRate/min(max(rate, lowestRate), highestRate)) / math.Log(highestRate/lowestRate))
}

// drawSweep draws throughput against read size, for one reader and for 16.
func drawSweep(rows []sweepRow) []byte {
	var c chart
	width, height := chartLeft+len(chartColumns)*(panelWidth+panelGapX), chartTop+len(sweepData)*(panelHeight+panelGapY)-panelGapY/2
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="11">`, width, height)
	c.printf(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	c.printf(`<text x="%d" y="22" font-size="15">Reading 1 GiB: throughput by read size. Solid lines are one reader, and dotted ones 16 (for zstd, one a core).</text>`, chartLeft)
	for i, line := range chartLines {
		c.printf(`<text x="%d" y="44" font-size="13" font-weight="bold" fill="%s">%s</text>`, chartLeft+70*i, line[1], line[0])
	}
	c.text(chartLeft+320, 44, "start", "disk: no cache has the bytes. cold: the page cache has them. warm: so has the reader's own cache.")
	for y, data := range sweepData {
		for x, column := range chartColumns {
			c.printf(`<g transform="translate(%d %d)">`, chartLeft+x*(panelWidth+panelGapX), chartTop+y*(panelHeight+panelGapY))
			c.axes(fmt.Sprintf("%s, %s, %s", data, column[0], column[1]), x == 0)
			for _, line := range slices.Backward(chartLines) {
				c.lines(slices.DeleteFunc(slices.Clone(rows), func(r sweepRow) bool {
					return r.Data != data || r.Cache != column[0] || r.Pattern != column[1] || r.Subject != line[0]
				}), line[1])
			}
			c.printf(`</g>`)
		}
	}
	c.printf(`</svg>`)
	return c.Bytes()
}

func (c *chart) axes(title string, labelRates bool) {
	c.text(panelWidth/2, -8, "middle", title)
	for rate := lowestRate; rate <= highestRate; rate *= 10 {
		if c.printf(`<path d="M0 %dh%d" stroke="#ddd"/>`, chartY(rate), panelWidth); labelRates {
			c.text(-6, chartY(rate)+4, "end", humanize.SI(rate, "B/s"))
		}
	}
	for i, label := range []string{"4K", "32K", "256K", "2M", "16M"} {
		c.text(chartX(leastRead<<(3*i)), panelHeight+14, "middle", label)
	}
}

// lines draws one subject's fewest readers and its most. A row without a read size is level.
func (c *chart) lines(rows []sweepRow, colour string) {
	most := 1
	for _, r := range rows {
		most = max(most, r.Readers)
	}
	for _, readers := range slices.Compact([]int{1, most}) {
		points, dashes := "", "none"
		for _, r := range rows {
			if r.Readers == readers && r.Size == 0 {
				points += fmt.Sprintf("0,%d %d,%[1]d ", chartY(r.Throughput), panelWidth)
			} else if r.Readers == readers {
				points += fmt.Sprintf("%d,%d ", chartX(r.Size), chartY(r.Throughput))
			}
		}
		if readers > 1 {
			dashes = "2 3"
		}
		if points != "" {
			c.printf(`<polyline points="%s" fill="none" stroke="%s" stroke-width="1.8" stroke-dasharray="%s"/>`, points, colour, dashes)
		}
	}
}
