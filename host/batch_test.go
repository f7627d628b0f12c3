package host_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

func batch(w *host.Workspace, text string) (host.PlanResult, error) {
	plan, err := host.ReadPlan(strings.NewReader(text))
	if err != nil {
		return host.PlanResult{}, err
	}
	return w.Batch(context.Background(), plan)
}

func TestAPlanThatIsRefusedChangesNothing(t *testing.T) {
	_, w := open(t)
	const first = `[{"op":"write","path":"new/f","content":"x"},`
	for text, want := range map[string]string{
		"": "is empty", "{}": `1 to 10000 "ops"`, "[\n{": "line 2: it is cut short", "[]\n[]": "follows its end", "[\n\n{'op'": "line 3: invalid",
		first + `{"op":"write","path":"f","content":"caf` + "\xe9" + `"}]`:            "not UTF-8",
		first + `{"op":"write","path":"f","content":1}]`:                              "content cannot be a JSON number",
		first + `{"op":"write","path":"f"}]`:                                          `op 2: invalid argument: write needs "content"`,
		first + `{"op":"write","path":"f","content":"","ifversion":"x"}]`:             `unknown field "ifversion"`,
		first + `{"op":"write","path":"f","content":"","mode":"4755"}]`:               "not octal up to",
		first + `{"op":"delete","path":"main.go","to":"x"}]`:                          `takes no "to"`,
		first + `{"op":"delete","path":"main.go","if_version":""}]`:                   "is empty",
		first + strings.Repeat("{},", 1<<17):                                          "too long",
		first + `{"op":"rm","path":"f"}]`:                                             "not write, edit",
		first + `{"op":"delete","path":"f"}]`:                                         "op 2: delete f: no such file",
		first + `{"op":"move","path":"new/f","to":"main.go"}]`:                        "file exists",
		first + `{"op":"edit","path":"main.go","old_string":"main"}]`:                 `needs "new_string"`,
		first + `{"op":"edit","path":"new/f","old_string":"y","new_string":""}]`:      "is not in it",
		first + `{"op":"edit","path":"main.go","old_string":"main","new_string":""}]`: "2 times",
		first + `{"op":"check","path":"main.go","if_version":"absent"}]`:              "conflict at main.go",
	} {
		if _, err := batch(w, text); !strings.Contains(fmt.Sprint(err), want) || must(w.Modified()) {
			t.Errorf("%.200s: %v", text, err)
		}
	}
}

func TestAnEditKeepsAFileAsItWasSaved(t *testing.T) {
	_, w := open(t)
	for _, c := range []struct{ file, from, to, want string }{
		{"a\r\nb\r\nc\r\n", "a\nb", "a\nB", "a\r\nB\r\nc\r\n"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\r\nb\nc\n", "b\nc", "B\nC", "a\r\nB\nC\n"},
		{"x\nx\nx\n", "x\nx\n", "y", "x\nx\nx\n"},
		{"\ufeffhello", "hello", "bye", "\ufeffbye"},
		{"caf\xe9\nx\n", "x", "y", "caf\xe9\ny\n"},
		{"caf\xe9\nx\n", "x", "é", "caf\xe9\n\xe9\n"},
		{"caf\xe9\nx\n", "x", "茶", "caf\xe9\nx\n"},
		{"\xff\xfe\x00a\x00\x01a\x00\r\x00\n\x00", "a\n", "é\n", "\xff\xfe\x00a\x00\x01\xe9\x00\r\x00\n\x00"},
	} {
		check(errors.Join(w.WriteFile("f", []byte(c.file), 0), w.Chmod("f", 0o755)))
		_, err := w.Batch(t.Context(), host.Plan{Ops: []host.Op{{Op: "edit", Path: "f", OldString: c.from, NewString: &c.to}}})
		if got := string(must(w.ReadFile("f"))); got != c.want || (err != nil) != (c.file == c.want) || must(w.Stat("f")).Mode != 0o755 {
			t.Errorf("%q became %q: %v", c.file, got, err)
		}
	}
}

func TestAPlanSentAgainIsNotAppliedAgain(t *testing.T) {
	_, w := open(t)
	const plan = `{"idempotency_key": "k", "ops": [{"op": "edit", "path": "main.go", "old_string": "func", "new_string": "// x\nfunc"}]}`
	var wg sync.WaitGroup
	var applied atomic.Int32
	for _, spelling := range []string{plan, plan, "\ufeff" + strings.ReplaceAll(plan, ", ", ",\r\n")} {
		wg.Go(func() {
			result := must(batch(w, spelling))
			if !result.Repeated {
				applied.Add(1)
			}
			if result.Versions[0] != must(host.Version(w.Files, "main.go")) {
				t.Error(result)
			}
		})
	}
	if wg.Wait(); applied.Load() != 1 || strings.Count(string(must(w.ReadFile("main.go"))), "// x") != 1 {
		t.Errorf("it was applied %d times", applied.Load())
	}
	if _, err := batch(w, strings.Replace(plan, "x", "y", 1)); !strings.Contains(fmt.Sprint(err), "another plan") {
		t.Error(err)
	}
}

// A register is a file that is read, written, and written on condition of its version.
type access struct{ want, write string }

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		switch in := input.(access); {
		case in.write == "":
			return output == state, state
		case in.want != "" && in.want != state:
			return output == "refused", state
		default:
			return output == "done", in.write
		}
	},
}

func TestVersionedWritesAreLinearizable(t *testing.T) {
	h, w := open(t)
	check(w.WriteFile("r", nil, 0o644))
	ctx, stop := context.WithCancel(t.Context())
	var collector, clients sync.WaitGroup
	collector.Go(func() {
		for ctx.Err() == nil {
			must(h.Collect(t.Context()))
			time.Sleep(10 * time.Millisecond)
		}
	})
	padding := strings.Repeat(" ", 600) // so that it is a chunk
	var clock, refused atomic.Int64
	histories := make([][]porcupine.Operation, 4)
	for id := range histories {
		clients.Go(func() {
			r, seen, version := rand.New(rand.NewPCG(uint64(id), 0)), "", ""
			for i := range 150 {
				op := porcupine.Operation{ClientId: id, Call: clock.Add(1), Input: access{}, Output: "done"}
				switch value := fmt.Sprint(id, "-", i); r.IntN(8) {
				case 0:
					op.Input = access{write: value}
					check(w.Put(t.Context(), "r", strings.NewReader(value+padding)))
				case 1, 2, 3, 4:
					file := must(w.Tree("r"))
					seen, version = strings.TrimSpace(string(must(file.Files().ReadFile(".")))), file.Version()
					op.Output = seen
				default:
					if seen == "" {
						continue
					}
					op.Input = access{seen, value}
					_, err := w.Batch(t.Context(), host.Plan{Ops: []host.Op{{Op: "write", Path: "r", Content: new(value + padding), IfVersion: &version}}})
					if _, ok := errors.AsType[*vfs.ConflictError](err); ok {
						op.Output, err = "refused", nil
						refused.Add(1)
					}
					check(err)
				}
				op.Return = clock.Add(1)
				histories[id] = append(histories[id], op)
			}
		})
	}
	clients.Wait()
	stop()
	collector.Wait()
	var all []porcupine.Operation
	for _, history := range histories {
		all = append(all, history...)
	}
	if !porcupine.CheckOperations(register, all) || refused.Load() == 0 {
		t.Errorf("not linearizable, or nothing raced: %d were refused", refused.Load())
	}
}
