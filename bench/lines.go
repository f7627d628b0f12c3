package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
)

const pageLines = 100

// A logFile is in a workspace and, to check what is read, on the host.
type logFile struct {
	tools  *agent.Agent
	file   *os.File
	starts []int64 // of each line, and then the file's end
}

func newLogFile(h *host.Host, workspace, path string) *logFile {
	l := &logFile{must(agent.New(h, workspace, &agent.Options{Door: "go"})), must(os.Open(path)), []int64{0}}
	size := must(l.file.Stat()).Size()
	for r, at := bufio.NewReaderSize(l.file, mib), int64(0); at < size; l.starts = append(l.starts, at) {
		line, err := r.ReadSlice('\n')
		if at += int64(len(line)); at < size {
			check(err)
		}
	}
	return l
}

func (l *logFile) lines() int { return len(l.starts) - 1 }

func (b *bench) readPage(took *times, l *logFile, offset int) {
	arguments := must(json.Marshal(object{"file_path": "/text", "offset": offset}))
	var result agent.Result
	took.add(func() { result = l.tools.Call(b.ctx, "read_file", arguments) })
	check(result.Err)
	var got toolData
	check(json.Unmarshal(must(json.Marshal(result.Data)), &got))
	first := (offset + l.lines()) % l.lines()
	want := make([]byte, l.starts[first+pageLines]-l.starts[first])
	must(l.file.ReadAt(want, l.starts[first]))
	expect(got.Content == string(want) && strings.Contains(result.Text, fmt.Sprintf("lines %d-%d of %d;", first+1, first+pageLines, l.lines())))
}

func linesOfALog(b *bench) {
	const rounds = 501
	text, short := b.bigFile(), b.path("short-text")
	b.withHost(text.store, func(h *host.Host) {
		big := newLogFile(h, "w", text.path)
		defer big.file.Close()
		check(os.WriteFile(short, must(io.ReadAll(io.NewSectionReader(big.file, 0, mib))), 0o644))
		check(must(h.Create(b.ctx, "short", "", nil)).Import(b.ctx, short, "/text", nil))
		small := newLogFile(h, "short", short)
		defer small.file.Close()

		compare := func(work string, offset func(l *logFile, round int) int) {
			var ours, theirs times
			for round := range rounds {
				b.readPage(&theirs, small, offset(small, round))
				b.readPage(&ours, big, offset(big, round))
			}
			b.atMost(work, ours.over(theirs), 3, "of 1 MiB", fmt.Sprintf("%v; in 1 MiB %v", ours.short(), theirs.short()))
		}
		compare("The last 100 lines of 1 GiB", func(*logFile, int) int { return -pageLines })
		compare("100 from its middle", func(l *logFile, _ int) int { return l.lines() / 2 })
		// These are 1 MiB apart in the large file, so each is in a new chunk. The small one stays cached.
		compare("100 from its middle, not cached", func(l *logFile, round int) int { return l.lines()/4 + round*(l.lines()/2/rounds) })
	})
}
