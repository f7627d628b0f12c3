package cli

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestTheTypeScriptClient(t *testing.T) {
	if !*integration {
		t.Skip("make integration runs this")
	}
	u := newUser(t, "store")
	check(os.CopyFS(u.dir, os.DirFS("testdata/mcp-client")))
	u.says(0, "", "npm install --prefix . --no-save --ignore-scripts --no-audit @modelcontextprotocol/client@2.6.0 @modelcontextprotocol/sdk@1.32.3")
	if t.Failed() {
		return
	}

	serve := u.command("serve", "--listen", "127.0.0.1:0", "--tools", "default,apply", "--guide", "AGENTS.md")
	said := bufio.NewReader(must(serve.StderrPipe()))
	check(serve.Start())
	defer func() { _, _ = serve.Process.Kill(), serve.Wait() }()
	line, _ := said.ReadString('\n')
	_, url, ok := strings.Cut(strings.TrimSpace(line), "listening on ")
	if !ok {
		t.Fatalf("cairn serve says %q", line)
	}

	for _, client := range [][2]string{{"client", "2026-07-28"}, {"client", "2025-11-25"}, {"sdk", "2025-11-25"}} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(client[0]+"-"+client[1]+"-"+transport, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				node := exec.CommandContext(ctx, "node", "client.mjs", client[0], client[1], transport, url)
				node.Dir, node.Env, node.WaitDelay = u.dir, u.env, 5*time.Second
				if output, err := node.CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, output)
				}
			})
		}
	}
}
