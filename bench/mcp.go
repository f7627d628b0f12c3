package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	filesystemServer = "@modelcontextprotocol/server-filesystem"
	withSessions     = "2025-11-25"
)

type object = map[string]any

var (
	clientInfo  = object{"name": "bench", "version": "1"}
	initialize  = object{"protocolVersion": withSessions, "capabilities": object{}, "clientInfo": clientInfo}
	initialized = object{"jsonrpc": "2.0", "method": "notifications/initialized"}
)

func request(id int, method string, params object) object {
	return object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}
}

// toolData is what the benchmarks check of a tool's structured result.
type toolData struct {
	Content string
	Matches []struct{ Text string }
}

func parseAnswer(message []byte) (toolData, error) {
	var answer struct {
		Result *struct {
			IsError           bool
			StructuredContent toolData
		}
	}
	if json.Unmarshal(message, &answer) != nil || answer.Result == nil || answer.Result.IsError {
		return toolData{}, fmt.Errorf("the answer is %.300s", message)
	}
	return answer.Result.StructuredContent, nil
}

// A stdioClient makes one call at a time, and does little else, so that the times are the server's.
type stdioClient struct {
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	id     int
}

func connect(server *exec.Cmd) *stdioClient {
	server.Stderr = nil // both greet there
	c := &stdioClient{server: server, in: must(server.StdinPipe()), out: bufio.NewReaderSize(must(server.StdoutPipe()), 64*kib)}
	check(server.Start())
	c.ask(new(times), "initialize", initialize)
	check(json.NewEncoder(c.in).Encode(initialized))
	return c
}

// ask times a request from its first byte to the last of its answer.
func (c *stdioClient) ask(took *times, method string, params object) toolData {
	c.id++
	line := append(must(json.Marshal(request(c.id, method, params))), '\n')
	took.add(func() {
		must(c.in.Write(line))
		line = must(c.out.ReadBytes('\n'))
	})
	return must(parseAnswer(line))
}

func (c *stdioClient) call(took *times, tool string, arguments object) toolData {
	return c.ask(took, "tools/call", object{"name": tool, "arguments": arguments})
}

func (c *stdioClient) close() { check(errors.Join(c.in.Close(), c.server.Wait())) }

// cairn builds the program, and returns a way to run it on one store.
func (b *bench) cairn(store string) func(args ...string) *exec.Cmd {
	executable := b.build("cmd/cairn", "cairn")
	return func(args ...string) *exec.Cmd {
		cmd := b.command(executable, append(args, "--store", b.path(store))...)
		if args[0] == "stop" { // which must run after an interrupt too
			cmd = exec.Command(executable, cmd.Args[1:]...)
		}
		return cmd
	}
}

func toolsOverMCP(b *bench) {
	const warmUp, rounds = 2000, 2001 // Node compiles as it goes
	check(b.command("npm", "install", "--prefix", b.path("npm"), "--no-save", "--ignore-scripts", "--no-audit", filesystemServer+"@2026.8.31").Run())
	code := strings.Join(strings.SplitAfter(string(must(os.ReadFile(b.goTree()+"/bufio/bufio.go"))), "\n")[:99], "")
	revision := func(n int) string { return fmt.Sprintf("// revision %06d", n) }
	project := must(filepath.EvalSymlinks(must(filepath.Abs(must(os.MkdirTemp(b.dir, "project"))))))
	file := filepath.Join(project, "bufio.go")
	check(os.WriteFile(file, []byte(code+revision(0)+"\n"), 0o644))

	cairn := b.cairn("mcp")
	defer func() { check(cairn("stop", "--force").Run()) }()
	check(cairn("create", "w", "--from", project).Run())
	us := connect(cairn("mcp", "w"))
	defer us.close()
	them := connect(b.command("node", b.path("npm/node_modules/"+filesystemServer+"/dist/index.js"), project))
	defer them.close()

	var ours, theirs, syncs times
	read := func(n int) {
		want := code + revision(n) + "\n"
		expect(them.call(&theirs, "read_text_file", object{"path": file}).Content == want)
		expect(us.call(&ours, "read_file", object{"file_path": "/bufio.go"}).Content == want)
	}
	for range warmUp + rounds {
		read(0)
	}
	ours, theirs = ours[warmUp:], theirs[warmUp:]
	b.atMost("read_file over MCP", ours.over(theirs), 1, "of peer", fmt.Sprintf("%v; server-filesystem %v", ours.short(), theirs.short()))

	log := must(os.Create(b.path("synced")))
	defer log.Close()
	ours, theirs = nil, nil
	for n := range warmUp + rounds {
		them.call(&theirs, "edit_file", object{"path": file, "edits": []object{{"oldText": revision(n), "newText": revision(n + 1)}}})
		us.call(&ours, "edit_file", object{"file_path": "/bufio.go", "old_string": revision(n), "new_string": revision(n + 1)})
		must(log.WriteString(code))
		syncs.add(func() { check(log.Sync()) })
	}
	ours, theirs, syncs = ours[warmUp:], theirs[warmUp:], syncs[warmUp:]
	b.atMost("edit_file over MCP, less an fsync", ours.over(theirs)-syncs.over(theirs), 1, "of peer",
		fmt.Sprintf("%v, or %.2f with the fsync of %v; server-filesystem %v", ours.short(), ours.over(theirs), syncs.short(), theirs.short()))
	read(warmUp + rounds)
}
