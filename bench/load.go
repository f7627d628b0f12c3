package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	loadClients    = 64
	loadWorkspaces = 4
	loadSeconds    = 60
	sessionless    = "2026-07-28"
)

// The files that a client edits: one is shared by all in its workspace, and one is its own.
const (
	shared = iota
	own
)

type loadClient struct {
	web            *http.Client
	number         int
	url, workspace string
	header         http.Header
	protocol       string // of MCP, or "" for the plain route

	acknowledged [2]int // edits of each file
	took         times
	errors       int
	firstError   error
}

func (c *loadClient) file(which int) string {
	return []string{"/counters.txt", fmt.Sprintf("/client-%d.txt", c.number)}[which]
}

func (c *loadClient) counter(n int) string { return fmt.Sprintf("client %02d is at %d.", c.number, n) }

func (c *loadClient) send(method, route string, body any) ([]byte, error) {
	r := must(http.NewRequest(method, c.url+route, bytes.NewReader(must(json.Marshal(body)))))
	r.Header = c.header.Clone()
	response, err := c.web.Do(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if session := response.Header.Get("Mcp-Session-Id"); session != "" {
		c.header.Set("Mcp-Session-Id", session)
	}
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s: %.300s", response.Status, answer)
	}
	return answer, err
}

func (c *loadClient) post(route string, body any) ([]byte, error) {
	return c.send(http.MethodPost, "/v1/workspaces/"+c.workspace+route, body)
}

func (c *loadClient) connect() {
	if c.protocol == withSessions {
		must(parseAnswer(must(c.post("/mcp", request(0, "initialize", initialize)))))
		must(c.post("/mcp", initialized))
	}
	if c.protocol != "" {
		c.header.Set("Mcp-Protocol-Version", c.protocol)
	}
}

func (c *loadClient) call(tool string, arguments object) (toolData, error) {
	if c.protocol == "" {
		var result struct{ Data *toolData } // which an error lacks
		answer, err := c.post("/tools/"+tool, arguments)
		if err != nil || json.Unmarshal(answer, &result) != nil || result.Data == nil {
			return toolData{}, cmp.Or(err, fmt.Errorf("the answer is %.300s", answer))
		}
		return *result.Data, nil
	}
	params := object{"name": tool, "arguments": arguments}
	if c.protocol == sessionless {
		const prefix = "io.modelcontextprotocol/"
		params["_meta"] = object{prefix + "protocolVersion": sessionless, prefix + "clientInfo": clientInfo, prefix + "clientCapabilities": object{}}
		c.header.Set("Mcp-Method", "tools/call")
		c.header.Set("Mcp-Name", tool)
	}
	answer, err := c.post("/mcp", request(len(c.took)+1, "tools/call", params))
	if err != nil {
		return toolData{}, err
	}
	return parseAnswer(answer)
}

// step makes one call, and checks its result: a client must see its own last edit.
func (c *loadClient) step(random *rand.Rand, sources []string) error {
	var got toolData
	var err error
	which, right := random.IntN(2), true
	now := c.counter(c.acknowledged[which])
	switch kind := random.IntN(10); {
	case kind < 3:
		if _, err = c.call("edit_file", object{"file_path": c.file(which), "old_string": now, "new_string": c.counter(c.acknowledged[which] + 1)}); err == nil {
			c.acknowledged[which]++
		}
	case kind < 5:
		got, err = c.call("read_file", object{"file_path": c.file(which)})
		right = strings.Contains(got.Content, now)
	case kind < 8:
		got, err = c.call("read_file", object{"file_path": sources[random.IntN(len(sources))]})
		right = strings.Contains(got.Content, "//")
	default:
		got, err = c.call("grep", object{"pattern": fmt.Sprintf("client %02d is", c.number)})
		right = len(got.Matches) == 2 && slices.ContainsFunc(got.Matches, func(m struct{ Text string }) bool { return m.Text == now })
	}
	if err == nil && !right {
		err = fmt.Errorf("with %q, the result is %.300v", now, got)
	}
	return err
}

func (c *loadClient) work(more func() bool, sources []string) {
	for random := rand.New(rand.NewPCG(1, uint64(c.number))); more(); {
		c.took.add(func() {
			if err := c.step(random, sources); err != nil {
				c.errors, c.firstError = c.errors+1, cmp.Or(c.firstError, err)
			}
		})
	}
}

// residentMiB asks the store process, which is the one that serves.
func (c *loadClient) residentMiB() (n float64) {
	_, rest, _ := strings.Cut(string(must(c.send(http.MethodGet, "/metrics", nil))), "\nprocess_resident_memory_bytes ")
	must(fmt.Sscan(rest, &n))
	return n / mib
}

func manyClients(b *bench) {
	if runtime.GOOS != "linux" {
		fmt.Println("skipped 64 clients: the server reads its memory from /proc")
		return
	}
	cairn := b.cairn("load")
	run := func(args ...string) string { return string(must(cairn(args...).Output())) }
	serve := cairn("serve", "--listen", "127.0.0.1:0")
	serve.Stderr = nil
	said := bufio.NewReader(must(serve.StderrPipe()))
	check(serve.Start())
	defer func() {
		run("stop", "--force")
		_ = serve.Wait() // it says that it was stopped
	}()
	_, url, listening := strings.Cut(strings.TrimSpace(must(said.ReadString('\n'))), "listening on ")
	expect(listening)
	newClient := func(scope ...string) *loadClient {
		token := strings.TrimSpace(run(append([]string{"token", "add", "--rate", "1000000"}, scope...)...))
		return &loadClient{url: url, web: &http.Client{Transport: &http.Transport{}, Timeout: 30 * time.Second}, header: http.Header{
			"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}}
	}

	project := b.path("load-project")
	check(os.CopyFS(project, os.DirFS(b.goTree()+"/io")))
	var sources []string
	for _, path := range must(filepath.Glob(project + "/*/*.go")) {
		sources = append(sources, strings.TrimPrefix(path, project))
	}
	var clients []*loadClient
	var counters []byte
	for i := range loadClients {
		workspace := fmt.Sprint("w", i*loadWorkspaces/loadClients)
		c := newClient(workspace)
		c.number, c.workspace, c.protocol = i, workspace, []string{"", withSessions, "", sessionless}[i%4]
		clients, counters = append(clients, c), append(counters, c.counter(0)+"\n"...)
		check(os.WriteFile(project+c.file(own), []byte(c.counter(0)+"\n"), 0o644))
	}
	check(os.WriteFile(project+clients[0].file(shared), counters, 0o644))
	for i := range loadWorkspaces {
		run("create", fmt.Sprint("w", i), "--from", project)
	}
	for _, c := range clients {
		c.connect()
	}
	monitor := newClient("--admin")

	start := time.Now()
	more := func() bool { return time.Since(start) < loadSeconds*time.Second && b.ctx.Err() == nil }
	var wg sync.WaitGroup
	for _, c := range clients {
		wg.Go(func() { c.work(more, sources) })
	}
	var resident []float64
	for second := range loadSeconds {
		check(b.ctx.Err())
		time.Sleep(time.Until(start.Add(time.Duration(second+1) * time.Second)))
		resident = append(resident, monitor.residentMiB())
	}
	wg.Wait()
	b.reportCalls(clients, time.Since(start))

	run("stop", "--force") // so that the edits are read from the disk
	edits, lost := 0, 0
	for _, c := range clients {
		for which, want := range c.acknowledged {
			_, rest, _ := strings.Cut(run("cat", c.workspace, c.file(which)), strings.TrimSuffix(c.counter(0), "0."))
			var got int
			must(fmt.Sscanf(rest, "%d.", &got))
			edits, lost = edits+want, lost+max(0, want-got)
		}
	}
	b.atMost("Edits that they lost", float64(lost), 0, "edits", fmt.Sprintf("of %d, half of them to files that %d share", edits, loadClients/loadWorkspaces))
	b.reportMemory(resident)
}

func (b *bench) reportCalls(clients []*loadClient, elapsed time.Duration) {
	var took times
	failed := 0
	for _, c := range clients {
		if took, failed = append(took, c.took...), failed+c.errors; c.errors > 0 {
			fmt.Printf("Client %d had %d errors. The first: %v\n", c.number, c.errors, c.firstError)
		}
	}
	slices.Sort(took)
	b.atMost("64 clients for a minute", float64(failed), 0, "errors", fmt.Sprintf("%.0f calls a second; p50 %v, p99 %v",
		float64(len(took))/elapsed.Seconds(), took.short(), took[len(took)*99/100].Round(time.Millisecond)))
}

// reportMemory leaves out the first third, in which the caches fill.
func (b *bench) reportMemory(resident []float64) {
	median := func(of []float64) float64 { return slices.Sorted(slices.Values(of))[len(of)/2] }
	var course []float64
	for part := range slices.Chunk(resident, 5) {
		course = append(course, median(part))
	}
	third := len(resident) / 3
	b.atMost("Memory in the last third of it", median(resident[2*third:])/median(resident[third:2*third]), 1.15, "of middle", fmt.Sprintf("MiB each 5s: %.0f", course))
}
