package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
	"github.com/cairn/cairn/host/internal/mcpserver"
)

// FuzzSession wants an answer to each call and to each bad line, and a session that ends with its input.
func FuzzSession(f *testing.F) {
	const (
		call    = `{"jsonrpc":"2.0","id":`
		opening = call + `"first","method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"
		meta    = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	)
	h, err := host.OpenMemory(&host.Options{Upkeep: -1, AuditSize: 1 << 20})
	if err != nil {
		f.Fatal(err)
	}
	defer h.Close()
	_, errCreate := h.Create(f.Context(), "w", "", nil)
	a, err := agent.New(h, "w", &agent.Options{Tools: []string{"ls"}})
	if err := errors.Join(errCreate, err); err != nil {
		f.Fatal(err)
	}
	server := mcpserver.New(f.Context(), a, nil)
	f.Add(true, call+`1,"method":"tools/call","params":{"name":"ls","arguments":{}}}`+"\r\n"+`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	f.Add(true, "\ufeff"+call+`"a","method":"tools/list"}`+"\n\nx\n[1]\n"+call+`2,"result":{}}`+"\n"+`{"id":3,"method":4}`)
	f.Add(true, call+`1,"method":"ping"}`+call+`2,"method":"ping"}`)
	f.Add(false, call+`1,"method":"server/discover","params":{`+meta+"}}\n"+call+`2,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},`+meta+"}}")
	f.Add(false, opening)
	f.Fuzz(func(t *testing.T, opened bool, input string) {
		if opened {
			input = opening + input
		}
		var out bytes.Buffer
		if err := serve(t.Context(), server, strings.NewReader(input), &out); err != nil {
			t.Fatal(err)
		}
		answered, unparsed := map[jsonrpc.ID]bool{}, 0
		for line := range bytes.Lines(out.Bytes()) {
			var answer struct {
				JSONRPC string
				ID      json.RawMessage
				Error   struct{ Message string }
			}
			if err := json.Unmarshal(line, &answer); err != nil || answer.JSONRPC != "2.0" {
				t.Fatalf("it sent %q", line)
			}
			if answer.Error.Message == "this line is not JSON" {
				unparsed++
			} else if message, err := jsonrpc.DecodeMessage(line); err == nil {
				if r, ok := message.(*jsonrpc.Response); ok {
					answered[r.ID] = true
				}
			}
		}
		for line := range bytes.Lines([]byte(input)) {
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
			message, _ := jsonrpc.DecodeMessage(line)
			if r, ok := message.(*jsonrpc.Request); len(line) > 0 && !json.Valid(line) {
				unparsed--
			} else if ok && r.IsCall() && !answered[r.ID] {
				t.Fatalf("%s has no answer in\n%s", line, &out)
			}
		}
		if unparsed != 0 {
			t.Fatalf("the lines that are not JSON got\n%s", &out)
		}
	})
}
