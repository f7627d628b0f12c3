package mcp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/mcp"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestASessionOutlastsBadLinesAndCancelledCalls(t *testing.T) {
	h := must(host.OpenMemory(nil))
	defer h.Close()
	made, waiting := make(chan struct{}), make(chan struct{}, 2)
	a := must(agent.New(h, "w", &agent.Options{Door: "mcp", ReadOnly: true, Ready: func(ctx context.Context) error {
		waiting <- struct{}{}
		select {
		case <-made:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}))
	requests, toServer := io.Pipe()
	answers, toClient := io.Pipe()
	go func() { _ = toClient.CloseWithError(mcp.Serve(t.Context(), a, requests, toClient, nil)) }()
	lines := bufio.NewReader(answers)
	send := func(format string, args ...any) { must(fmt.Fprintf(toServer, format+"\r\n", args...)) }
	hear := func(parts ...string) string {
		t.Helper()
		line := must(lines.ReadString('\n'))
		for _, part := range parts {
			if !strings.Contains(line, part) {
				t.Errorf("no %s in %.300s", part, line)
			}
		}
		return line
	}
	const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"ls","arguments":{"path":"%s"}}}`

	// There is no workspace yet, and only calls wait for it.
	send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
	hear(`"instructions":"These tools`)
	send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	send(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	if list := hear(`"name":"grep"`, `"outputSchema"`, `"readOnlyHint":true`); strings.Contains(list, `"readOnlyHint":false`) {
		t.Error("it lists a tool that writes")
	}
	send("not JSON")
	hear("-32700")
	send(call, 3, strings.Repeat("x", 17<<20))
	hear(`"id":3`, "16 MiB")
	send(`{"jsonrpc":"2.0","id":6,"method":"ping","params":{"_meta":{"a":[%s0]}}}`, strings.Repeat("0,", 1<<17))
	hear(`"id":6`, "131,072 values")
	send(call, 4, "/")
	<-waiting
	send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":4}}`)
	hear(`"id":4`)

	send(call, 5, "/")
	_ = toServer.Close()
	<-waiting
	must(h.Create(t.Context(), "w", "", nil))
	close(made)
	hear(`"id":5`, `"structuredContent":{"entries":[]`)
	if _, err := lines.ReadByte(); err != io.EOF {
		t.Errorf("it ended with %v", err)
	}
	var outcomes []string
	for e, err := range h.Audit("w") {
		e = must(e, err)
		outcomes = append(outcomes, e.Door+" "+e.Action+" "+e.Outcome)
	}
	if got := strings.Join(outcomes, ", "); got != "mcp ls cancelled, mcp ls ok" {
		t.Error(got)
	}
}
