package shell_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime/metrics"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip" // which, like GNU's and unlike Go's, refuses reserved flags
	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/store"
	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/wasi/internal/broker"
	"github.com/cairn/cairn/wasi/internal/shell"
	"github.com/cairn/cairn/wasi/internal/shell/commands"
	"github.com/cairn/cairn/wasi/internal/wire"
)

func isFuzzing() bool { return flag.Lookup("test.fuzz").Value.String() != "" }

var errSpent = errors.New("the budget is spent")

// A budget ends a run after so many steps, or so much allocation. What does not then end is the fuzzer's to report.
type budget struct {
	context.Context
	stop  context.CancelCauseFunc
	steps atomic.Int32
	start uint64
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (b *budget) Err() error {
	if b.steps.Add(1) > 3000 || allocated()-b.start > 32<<20 {
		b.stop(errSpent)
	}
	return b.Context.Err()
}

// A feeder is a parent that gives standard input in pieces of a size, and notes whether files may have changed.
type feeder struct {
	wire.Parent
	input   string
	size    int
	changed *bool
}

func (f *feeder) Call(request *wire.Message) (*wire.Message, error) {
	switch request.Op {
	case wire.Input:
		piece := f.input[:min(len(f.input), f.size, int(request.Count))]
		f.input = f.input[len(piece):]
		return &wire.Message{Op: wire.Reply, Data: []byte(piece)}, nil
	case wire.Output, wire.Read, wire.Close, wire.Stat, wire.Scan, wire.Readlink, wire.Tools:
	default:
		*f.changed = *f.changed || request.Op != wire.Open || request.Flag&(wire.FlagWrite|wire.FlagCreate) != 0
	}
	return f.Parent.Call(request)
}

type noModules struct{}

func (noModules) Tools() ([]string, error) { return nil, nil }

func (noModules) Run(context.Context, *broker.Broker, wire.Command, io.Reader, io.Writer, io.Writer) (int, error) {
	return 0, errors.ErrUnsupported
}

// A rig runs commands in this process, each on the files that plant makes.
type rig struct {
	plant   func(tree)
	store   *store.Store
	all     *vfs.Workspaces
	planted vfs.Tree
	w       *vfs.Workspace
	changed bool // by the last run
	renewed int
}

func newRig(f *testing.F, plant func(tree)) *rig {
	r := &rig{plant: plant}
	r.open()
	f.Cleanup(func() { check(r.store.Close()) })
	return r
}

func (r *rig) open() {
	r.store = must(store.OpenMemory(nil))
	r.all = vfs.NewWorkspaces(r.store, nil)
	r.w = must(r.all.Create("w", vfs.Tree{}, nil))
	r.plant(r.w)
	r.planted = must(r.w.Tree("/"))
}

func (r *rig) renew() {
	if r.renewed++; r.renewed%200 == 0 { // a store in memory keeps all that was ever written
		check(r.store.Close())
		r.open()
		return
	}
	check(r.all.Drop("w"))
	r.w = must(r.all.Create("w", r.planted, nil))
}

// run fails the test at a panic. The outcome has an error if the run was cut short.
func (r *rig) run(t *testing.T, input string, pieceSize int, argv ...string) (o outcome) {
	if strings.Contains(input+strings.Join(argv, " "), "TZ") {
		t.Skip("a zone is looked for among the host's files")
	}
	if r.changed {
		r.renew()
		r.changed = false
	}
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	if isFuzzing() { // to wait takes no steps
		defer time.AfterFunc(100*time.Millisecond, func() { stop(errSpent) }).Stop()
	}
	var stdout, stderr bytes.Buffer
	b := must(broker.New(ctx, func(error) { stop(errSpent) }, broker.Config{
		FS: r.w.Unwrap(), Stdout: &stdout, Stderr: &stderr, Commands: noModules{},
		Limits: broker.Limits{OpenFiles: 64, Output: 256 << 10, Written: 256 << 10, Created: 100},
	}))
	defer b.Close()
	bounded, conn := &budget{Context: ctx, stop: stop, start: allocated()}, &feeder{b, input, pieceSize, &r.changed}
	status, exceeded := shell.RunHere(bounded, stop, conn, "/project", argv)
	o = outcome{stdout.String(), stderr.String(), status, context.Cause(ctx)}
	if o.err != nil && !exceeded && !errors.Is(o.err, errSpent) && !errors.Is(o.err, broker.ErrOutput) || strings.Contains(o.stderr, ": internal error: ") {
		t.Fatalf("%q: %v\n%.400s", argv, o.err, o.stderr)
	}
	return o
}

const allAtOnce = 1 << 20

// runBothWays checks that it makes no difference how the input arrives.
func (r *rig) runBothWays(t *testing.T, input string, argv ...string) {
	whole, pieces := r.run(t, input, allAtOnce, argv...), r.run(t, input, 1+len(input)/16, argv...)
	if whole.err == nil && pieces.err == nil && whole != pieces {
		t.Fatalf("%q gives %+v, but with its input in pieces %+v", argv, whole, pieces)
	}
}

// realScripts returns those that are compared with bash, but only to a fuzzer: they are too many to run twice in every test.
func realScripts() (scripts []string) {
	if !isFuzzing() {
		return nil
	}
	for _, file := range must(filepath.Glob("testdata/*.sh")) {
		scripts = append(scripts, strings.Split(string(must(os.ReadFile(file))), "\n### ")...)
	}
	return scripts
}

// realCalls returns the commands of realScripts that have nothing to expand.
func realCalls(wanted func(name string) bool) (calls [][]string) {
	for _, script := range realScripts() {
		file, err := syntax.NewParser().Parse(strings.NewReader("#"+script), "")
		if err != nil {
			continue
		}
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && wanted(call.Args[0].Lit()) {
				calls = append(calls, plainWords(call.Args))
			}
		}
	}
	return slices.DeleteFunc(calls, func(argv []string) bool { return argv == nil })
}

func plainWords(words []*syntax.Word) (texts []string) {
	for _, word := range words {
		text := strings.TrimPrefix(word.Lit(), `\`)
		if quoted, ok := word.Parts[0].(*syntax.SglQuoted); ok && len(word.Parts) == 1 {
			text = quoted.Value
		} else if text == "" {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// FuzzScript runs any text as a script, and checks that it is read back as it was from each way of quoting it.
func FuzzScript(f *testing.F) {
	for _, script := range []string{
		`a=(1 "b c" [7]=x); declare -A m=([k.txt]=v); echo "${a[@]:1:2}" ${!m[@]} ${m[k.txt]^^} ${#a[1]} {01..3}{a,b} ~/x`,
		`x=16#ff; (( y = x++ ? 2**3 : -1, z[y] <<= 1 )); for ((i = 0; i < 2; i++)); do echo $((i % 2 || $x)); done`,
		`p=src/lib/app.py; echo ${p##*/} ${p%.+(p|y)} ${p//[a-c]/<&>} ${u:-'d'} ${p@Q} src/!(*_test).go $'\x41\u00e9'`,
		"f() { local -n r=$1; read -ra r <<-EOF\n\t$(echo a) `echo b`\n\tEOF\n}; f v; cat <(echo ${v[1]}) 2>&1 >out | wc -l",
		`case a in [[:alpha:]]) [[ ab =~ ^(a)(.)$ && ! -d x ]];& *) [ 1 -lt 2 -a \( -n x \) ];; esac; trap 'echo $?' EXIT; : & wait`,
		`printf '%-5s|%#x|%.2e|%b|%q|%(%F)T\n' a 255 1.5 '\101' 'a b' 0; set -x -- -a1; getopts a: o; declare -p o`,
	} {
		f.Add(script)
	}
	for _, script := range realScripts() {
		for line := range strings.Lines(script) {
			if strings.Contains(line, "$") && !strings.Contains(line, "awk") && !strings.Contains(line, "sleep") {
				f.Add(line)
			}
		}
	}
	r := newRig(f, plant)
	f.Fuzz(func(t *testing.T, script string) {
		if len(script) > 1<<10 {
			t.Skip("how deep the parser goes is bounded only by a worker's memory")
		}
		r.run(t, "a b\nc\\\nd", allAtOnce, "eval", "--", script)
		if strings.Contains(script, "\x00") {
			return
		}
		words := shell.Quoted(script)
		echo := "\nprintf '%s\\n' " + strings.Join(words, " ") // without that newline it could be taken for a script with CRLF
		if o := r.run(t, "", allAtOnce, "eval", echo); o.err == nil && o.stdout != strings.Repeat(script+"\n", len(words)) {
			t.Fatalf("%s gives %+v", echo, o)
		}
	})
}

const table = "ann 90 é\nbob,72 -1.5e3\n\n\ncid\t0x1F  a\xffb\nlast"

// FuzzAwk takes awk's arguments, with NULs between.
func FuzzAwk(f *testing.F) {
	for _, args := range []string{
		`{n[$1] += $2; $5 = NR} /^b/, /c/ {print; next} END {for (k in n) printf "%-5s %.2f %c\n", k, n[k], 65}`,
		`function f(a, i) {a[i][1] = i; return i < 3 ? f(a, i + 1) : i} BEGIN {RS = ""; print f(x), length(x), asorti(x, y)}`,
		"-F[ ,]+\x00" + `{gsub(/[aeiou]/, "<&>"); print substr($0, 2, 3), match($0, /(b)+/, m), split($0, p, ""); getline z}`,
	} {
		f.Add(args, table)
	}
	for _, argv := range realCalls(func(name string) bool { return name == "awk" }) {
		f.Add(strings.Join(argv[1:], "\x00"), table)
	}
	// As in gawk, what has been read decides where a pattern for RS ends, and what a second reader of the input gets.
	unsteady := regexp.MustCompile(`(^|[^O])RS|"-"|\x00-(\x00|$)|ARG|/dev|rand|time|system|inplace|[^|]\|[^|]`)
	r := newRig(f, plant)
	f.Fuzz(func(t *testing.T, args, input string) {
		if argv := strings.Split("awk\x00"+args, "\x00"); unsteady.MatchString(strings.ReplaceAll(args, `RS = "";`, "")) {
			r.run(t, input, allAtOnce, argv...)
		} else {
			r.runBothWays(t, input, argv...)
		}
	})
}

// FuzzCommands takes a command's name and arguments, with NULs between. It is for those that have a language or a format
// of their own: sed, bc, find, expr, printf, date, grep, tr, sort and the rest.
func FuzzCommands(f *testing.F) {
	for _, argv := range [][]string{
		{"sed", "-E", `1!G;2,/c/{s/(.)(b*)/\U\2\x41&/2g;y/ab/é\n/;h};$a\` + "\nend\n:x;0~3{N;D;tx};l 9"},
		{"find", ".", "(", "-name", "*.go", "-o", "-size", "-2k", "-perm", "/u+x", ")", "!", "-regex", ".*b+", "-printf", `%-9p %m %TY\n`},
		{"expr", "(", "1", "+", "2", ")", "*", "length", "ab", "|", "abc", ":", `a\(.\)`},
		{"printf", `%5.2s %+d %a %g %b\n`, "abc", "0x1f", "1.5", "1e-9", `\u00e9`},
		{"date", "-d", "last friday 2024-01-31 3:04pm +0530 2 weeks ago", "+%_5d %^b %:z %3N %s"},
		{"grep", "-nowiE", "-A1", `b.b|[[:digit:]]+`},
		{"tr", "-s", `a-c[:digit:]\n`, "[x*3][y*]"},
		{"sort", "-k2.1,2gr", "-k1V"},
	} {
		f.Add(strings.Join(argv, "\x00"), table)
	}
	f.Add("bc\x00-l", "scale=5; x=2^10%7; for (i=0; i<2; i++) { if (x>=1 && !i) print \"a\\n\", sqrt(x) else l(x)+s(1) }\nobase=20; /* c */ -1.5\n")
	f.Add("bc", "ibase=16; x=FF; while (x-- > FC) { x; continue }; length(.5); last\n")
	all := commands.All()
	wanted := func(name string) bool {
		return all[name] != nil && !slices.Contains([]string{"awk", "jq", "echo", "sleep"}, name)
	}
	for _, argv := range realCalls(wanted) {
		f.Add(strings.Join(argv, "\x00"), table)
	}
	steady := strings.Fields("sed bc tr cut sort uniq wc head tail cat fold nl od xxd base64 expand paste rev tac column")
	unsteady := regexp.MustCompile(`/dev|\x00-\x00|\x00-$|^sort(?s:.*)(R|random)`)
	r := newRig(f, plant)
	f.Fuzz(func(t *testing.T, line, input string) {
		switch argv := strings.Split(line, "\x00"); {
		case !wanted(argv[0]):
		case slices.Contains(steady, argv[0]) && !unsteady.MatchString(line):
			r.runBothWays(t, input, argv...)
		default:
			r.run(t, input, allAtOnce, argv...)
		}
	})
}

// FuzzJQ checks that JSON is read and written as package json would, and that no program changes its input in place.
func FuzzJQ(f *testing.F) {
	const users = `{"b":[1,2.50,{"c":null}],"a":"\u00e9\ud83d\ude00\n","n":-1e3}`
	for _, program := range []string{
		`.b[2].c = 1 | .b[1:] |= [7] | del(.a, .b[0]) | .n += 1`,
		`reduce .b[] as $x (.; .b += [$x]) | to_entries | {(.[0].key): "\(.[1])", z: (. | tojson | fromjson)}`,
		`. * {b: {d: 1}} | [paths] | (.. | strings) |= sub("(?<x>a)"; "\(.x)!")`,
	} {
		f.Add(program, users)
	}
	for _, argv := range realCalls(func(name string) bool { return name == "jq" }) {
		if i := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
			f.Add(argv[1+i], users)
			f.Add(argv[1+i], fixture["data/users.json"])
		}
	}
	// A program may double a value many times between two steps, but only in a loop.
	loops := regexp.MustCompile(`def|repeat|recurse\(|while|until|range|combinations`)
	r := newRig(f, plant)
	f.Fuzz(func(t *testing.T, program, input string) {
		plain := r.run(t, input, 1+len(input)/4, "jq", "-c", ".")
		var want, got any
		if json.Unmarshal([]byte(input), &want) != nil || !utf8.ValidString(input) || plain.err != nil {
			return
		}
		if err := json.Unmarshal([]byte(plain.stdout), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s is written as %+v", input, plain)
		}
		if loops.MatchString(program) {
			r.run(t, "", allAtOnce, "jq", "--", program) // which only compiles it
			return
		}
		o := r.run(t, input, allAtOnce, "jq", "-c", ". as $__in | (\n"+program+"\n)?, $__in")
		if o.err == nil && o.status == 0 && !strings.Contains(program, "halt") && !strings.HasSuffix(o.stdout, plain.stdout) && isBalanced(program) {
			t.Fatalf("after %s, the input %s is %+v", program, input, o)
		}
	})
}

// isBalanced reports whether a program surely stays within parentheses that are put around it.
func isBalanced(program string) bool {
	depth := 0
	for _, c := range program {
		if depth += strings.Count("(", string(c)) - strings.Count(")", string(c)); depth < 0 {
			return false
		}
	}
	return depth == 0
}

// pack makes archives of lines such as "name", "dir/", "name>symlink's target" and "name=hard link's target". Bytes that
// are changed at random would seldom get past a checksum.
func pack(members string) (tarred, zipped string) {
	var a, b bytes.Buffer
	tw, zw := tar.NewWriter(&a), zip.NewWriter(&b)
	for line := range strings.SplitSeq(members, "\n") {
		h := &tar.Header{Name: line, Mode: 0o755}
		if name, to, ok := strings.Cut(line, ">"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, name, to
		} else if name, to, ok := strings.Cut(line, "="); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeLink, name, to
		}
		if tw.WriteHeader(h) != nil {
			break
		}
		member := &zip.FileHeader{Name: h.Name}
		member.SetMode(h.FileInfo().Mode())
		if w, err := zw.CreateHeader(member); err == nil {
			_, _ = io.WriteString(w, h.Linkname) // a directory takes none
		}
	}
	_, _ = tw.Close(), zw.Close() // one that is cut short will do
	return a.String(), b.String()
}

// FuzzArchives gives any bytes, and archives of any members, to tar, unzip, gunzip and file. Nothing outside the directory
// that they are extracted to may change.
func FuzzArchives(f *testing.F) {
	const members = "d/\nd/f\nup>..\nup/x\nin>d\nin/g\nh=d/f\nr=../README.md\nr\n/abs\n../y"
	tarred, zipped := pack("d/\nl>d\nl/f")
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	z.Name = "a.tar"
	must(io.WriteString(z, tarred))
	check(z.Close())
	for _, data := range []string{members, tarred, zipped, packed.String(), "\xff\xd8\xff\xe0\x00\x02\xff\xc0\x00\x11\x08", "\xff\xfe#\x00!\x00", "{\"a\":1}\n{}"} {
		f.Add(data)
	}
	r := newRig(f, func(t tree) {
		check(t.MkdirAll("project/empty", 0o755))
		check(t.WriteFile("project/README.md", []byte("text"), 0o644))
	})
	want := files(r.w.FS())
	f.Fuzz(func(t *testing.T, data string) {
		extract := func(archive, script string) {
			o := r.run(t, archive, allAtOnce, "eval", "cd empty; "+script)
			check(r.w.RemoveAll("project/empty"))
			check(r.w.Mkdir("project/empty", 0o755))
			r.changed = true
			if top := must(r.w.ReadDir("/")); len(top) != 1 || !maps.Equal(files(r.w.FS()), want) {
				t.Fatalf("%s changed what is outside its directory: %+v", script, o)
			}
		}
		const unzip = "cat > /tmp/a.zip; unzip -qo /tmp/a.zip"
		switch {
		case strings.HasPrefix(data, "PK"):
			extract(data, unzip+"; unzip -l /tmp/a.zip")
		case utf8.ValidString(data) && !strings.Contains(data, "\x00"):
			tarred, zipped := pack(data)
			extract(tarred, "tar x")
			extract(zipped, unzip)
		default:
			extract(data, "tar xvv")
		}
		if o := r.run(t, data, allAtOnce, "file", "-"); o.err == nil && (o.status != 0 || !strings.HasPrefix(o.stdout, "/dev/stdin: ")) {
			t.Fatalf("file gives %+v", o)
		}
		if z, err := gzip.NewReader(strings.NewReader(data)); err == nil {
			plain, err := io.ReadAll(io.LimitReader(z, 1<<20))
			if o := r.run(t, data, allAtOnce, "zcat"); err == nil && o.err == nil && o.stdout != string(plain) {
				t.Fatalf("zcat gives %+v, want %.200q", o, plain)
			}
		}
	})
}
