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
	const rounds, smallFiles = 501, 101
	text := b.bigFile()
	name := func(i int) string { return fmt.Sprint("short", i) }
	b.withHost(text.store, func(h *host.Host) {
		big := must(os.Open(text.path))
		defer big.Close()
		for i := range smallFiles { // from a part that is not read in the large one
			check(os.WriteFile(b.path(name(i)), must(io.ReadAll(io.NewSectionReader(big, int64(i)*mib, mib))), 0o644))
			check(must(h.Create(b.ctx, name(i), "", nil)).Import(b.ctx, b.path(name(i)), "/text", nil))
		}
	})
	b.withHost(text.store, func(h *host.Host) {
		big := newLogFile(h, "w", text.path)
		defer big.file.Close()
		var small []*logFile
		for i := range smallFiles {
			small = append(small, newLogFile(h, name(i), b.path(name(i))))
			defer small[i].file.Close()
			must(must(h.Workspace(name(i))).Stat("/text"))
		}
		var cold, smallCold times
		for i, l := range small { // 5 MiB apart in the large file
			b.readPage(&smallCold, l, l.lines()/2)
			b.readPage(&cold, big, big.lines()/4+i*(big.lines()/2/smallFiles))
		}
		compare := func(work string, offset func(*logFile) int) (theirs times) {
			var ours times
			for range rounds {
				b.readPage(&theirs, small[0], offset(small[0]))
				b.readPage(&ours, big, offset(big))
			}
			b.atMost(work, ours.over(theirs), 3, "of 1 MiB", fmt.Sprintf("%v; in 1 MiB %v", ours.short(), theirs.short()))
			return theirs
		}
		compare("The last 100 lines of 1 GiB", func(*logFile) int { return -pageLines })
		warm := compare("100 from its middle", func(l *logFile) int { return l.lines() / 2 })
		b.atMost("100 from its middle, cold", cold.over(smallCold), 3, "of 1 MiB",
			fmt.Sprintf("%v; in 1 MiB %v; %.1f of a warm read in 1 MiB", cold.short(), smallCold.short(), cold.over(warm)))
	})
}
