package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
)

// FuzzTools calls each tool that runs no job, under a policy, with any arguments and any bytes in /tmp/f.
func FuzzTools(f *testing.F) {
	const secret, budget = "q7Zk3Xw9", 2 << 10
	opts := &agent.Options{NoJobs: true, MaxResult: budget}
	var h *host.Host
	var w *host.Workspace
	start := func() {
		h = must(host.OpenMemory(&host.Options{Upkeep: -1}))
		w = must(h.Create(context.Background(), "w", "", &host.CreateOptions{Policy: "{redact: true, rules: [{deny: read, paths: '*.key'}]}"}))
		check(errors.Join(w.Mkdir("d", 0o755), w.WriteFile("d/a.md", []byte("---\ntags: [x]\n---\n# One\ntwo\r\n"), 0o644), w.Symlink("d/k.key", "link"),
			w.WriteFile("d/k.key", []byte(secret), 0o644), w.WriteFile(".env", []byte("A=1\nAPI_KEY="+secret+"\n"), 0o644)))
		must(w.Snapshot("s", ""))
	}
	start()
	f.Cleanup(func() { check(h.Close()) })
	tools := must(agent.New(h, "w", opts)).Tools()
	for _, seed := range [][2]string{
		{"ls", `{"path":"/","depth":"2"}`}, {"read_file", `{"path":"/tmp/f","offset":-2,"limit":1.0}`}, {"read_file", `{"file_path":"/tmp/f","byte_offset":3}`},
		{"read_file", `{"file_path":"\"/d/a\\n.md\""}`}, {"read_many", `{"paths":"[\".env\",\"link\",\"tmp/f\"]"}`},
		{"write_file", `{"file_path":"n/../m","content":"x","if_version":"absent"}`}, {"delete", `{"file_path":"d/a.md"}`},
		{"edit_file", `{"file_path":".env","old_string":"A=1\n","new_string":"","replace_all":null}`},
		{"edit_file", `{"file_path":"/tmp/f","old_string":"one","new_string":"é"}`}, {"move", `{"source":"link","destination":"d/","overwrite":"true"}`},
		{"glob", `{"pattern":"**/*.{md,key}","path":"d"}`}, {"grep", `{"pattern":"[A-Z]+=","regex":true,"glob":"!d/*","context":1,"max_count":2}`},
		{"grep", `{"pattern":"é","path":"/tmp/f","ignore_case":true,"output_mode":"count"}`}, {"search", `{"query":"two","where":["tags=x"],"limit":1}`},
		{"transaction", `{"plan":{"ops":[{"op":"mkdir","path":"e"},{"op":"move","path":"d/a.md","to":"e/a"},{"op":"check","path":"x","if_version":"absent"}]}}`},
		{"snapshot", `{"label":"t","message":"m"}`}, {"restore", `{"snapshot":"@base","path":"d/a.md"}`}, {"undo", ``},
		{"diff", `{"from":"base","to":"s","names_only":false}`}, {"history", `{"path":"d","limit":3}`},
	} {
		f.Add(uint8(slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Name == seed[0] })), []byte(seed[1]), []byte("one\r\ncaf\xe9\n"))
	}
	runs := 0
	f.Fuzz(func(t *testing.T, which uint8, arguments, file []byte) {
		if runs++; runs%500 == 0 { // history and logs would grow
			check(h.Close())
			start()
		}
		check(errors.Join(w.RemoveAll("/tmp/f"), w.WriteFile("/tmp/f", file, 0o644)))
		tool, before := tools[int(which)%len(tools)], must(w.Tree("/")).Version()
		result := must(agent.New(h, "w", opts)).Call(t.Context(), tool.Name, arguments)
		data := must(json.Marshal(result.Data))
		if len(result.Text) > budget || !utf8.ValidString(result.Text) || strings.HasPrefix(result.Text, "Error: a bug") ||
			strings.Contains(result.Text+string(data), secret) {
			t.Fatalf("%s gave %q and %s", tool.Name, result.Text, data)
		}
		if result.Err == nil {
			var fields args
			check(json.Unmarshal(data, &fields))
			check(outputs[tool.Name].Validate(fields))
		}
		if must(w.Tree("/")).Version() == before {
			return
		}
		if result.Err != nil || tool.ReadOnly || string(must(w.ReadFile("d/k.key"))) != secret || !strings.Contains(string(must(w.ReadFile(".env"))), secret) {
			t.Fatalf("%s changed what it may not, and said %q", tool.Name, result.Text)
		}
		check(w.Restore("s"))
	})
}
