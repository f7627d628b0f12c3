package shell

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/wasi/internal/shell/proc"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// Built-in commands and tools seem to be in these directories, and are found even by a PATH that lacks them.
const (
	toolDir     = "/usr/local/bin"
	commandDir  = "/usr/bin"
	defaultPath = toolDir + ":" + commandDir + ":/bin"
)

// alsoCommands are the builtins that another command can run.
var alsoCommands = []string{"[", "false", "kill", "pwd", "test", "true"}

func isShell(name string) bool { return name == "bash" || name == "sh" }

// A program is what a command's name leads to.
type program struct {
	path              string
	isBuiltIn, isTool bool // or else it is a file, which may be missing
}

// Exec implements [proc.System].
func (ss *session) Exec(spec proc.Spec) int {
	if ss.processes.Add(1) > maxProcesses {
		ss.stop(tooManyProcs)
	}
	defer ss.processes.Add(-1)
	return ss.exec(spec, spec.Getenv("PATH"), "")
}

// Find implements [proc.System].
func (ss *session) Find(spec proc.Spec, name string) string {
	return ss.findRunnable(spec, spec.Getenv("PATH"), name)
}

func (ss *session) findRunnable(spec proc.Spec, dirs, name string) string {
	found := ss.find(spec, dirs, name)
	if found.isBuiltIn || found.isTool || ss.isRunnable(spec.Abs(found.path)) {
		return found.path
	}
	return ""
}

func (ss *session) isRunnable(file string) bool {
	info, err := ss.client.Stat(file, true)
	return err == nil && info.Mode.IsRegular() && (info.Mode&0o111 != 0 || strings.HasSuffix(file, ".wasm"))
}

// standard finds what seems to be in dir.
func (ss *session) standard(dir, name string) (program, bool) {
	isBuiltIn := builtInCommands()[name] != nil || isShell(name) || slices.Contains(alsoCommands, name)
	switch {
	case dir != toolDir && dir != commandDir && dir != "/bin":
		return program{}, false
	case (dir == toolDir || !isBuiltIn) && slices.Contains(ss.toolNames(), name):
		return program{path: proc.Join(dir, name), isTool: true}, true
	}
	return program{path: proc.Join(dir, name), isBuiltIn: true}, isBuiltIn && dir != toolDir
}

func (ss *session) find(spec proc.Spec, dirs, name string) program {
	if strings.Contains(name, "/") {
		if found, ok := ss.standard(path.Dir(name), path.Base(name)); ok && !ss.isRunnable(name) {
			return found
		}
		return program{path: name}
	}
	if dirs == "" || dirs == defaultPath { // without a look at the workspace, for speed
		for _, dir := range []string{toolDir, commandDir} {
			if found, ok := ss.standard(dir, name); ok {
				return found
			}
		}
	}
	for dir := range strings.SplitSeq(cmp.Or(dirs, toolDir)+":"+defaultPath, ":") {
		if found, ok := ss.standard(dir, name); ok {
			return found
		}
		if file := proc.Join(cmp.Or(dir, "."), name); ss.isRunnable(spec.Abs(file)) {
			return program{path: file}
		}
	}
	if strings.HasSuffix(name, ".wasm") && ss.isRunnable(spec.Abs(name)) {
		return program{path: "./" + name}
	}
	return program{}
}

// exec runs a program, and starts any message of its own with where.
func (ss *session) exec(spec proc.Spec, dirs, where string) int {
	if spec.Depth > maxDepth {
		ss.stop(tooDeep)
	}
	if spec.Ctx.Err() != nil {
		return killedStatus(spec.Ctx)
	}
	found := ss.find(spec, dirs, spec.Name)
	switch name := path.Base(found.path); {
	case found.path == "":
		return complain(spec, proc.StatusNotFound, "%s%s: command not found\n%s", where, spec.Name, ss.whatThereIs())
	case found.isTool:
		return ss.runModule(spec, wire.Command{Tool: name})
	case !found.isBuiltIn:
		return ss.execFile(spec, found.path, where)
	case isShell(name):
		return ss.invoke(spec)
	case slices.Contains(alsoCommands, name):
		s := ss.newShell(spec)
		return s.live(func() { s.status = builtins()[name](s, name, spec.Args) })
	default:
		spec.Name = name
		return proc.Run(ss, spec, builtInCommands()[name])
	}
}

func complain(spec proc.Spec, status int, format string, args ...any) int {
	spec.Files.Say(spec.Ctx, proc.Sprintf(format, args...))
	return status
}

func (ss *session) whatThereIs() string {
	names := slices.AppendSeq([]string{"bash", "sh"}, maps.Keys(builtInCommands()))
	slices.Sort(names)
	text := "This shell has bash's builtins and: " + strings.Join(names, " ")
	if tools := ss.toolNames(); len(tools) > 0 {
		text += ". Tools: " + strings.Join(tools, " ") + ". Give tools absolute paths: Python and most others start in / whatever cd says"
	}
	return text + ". Scripts and .wasm files in the workspace run too.\n"
}

// execFile runs a module, or a script by the interpreter that its first line names.
func (ss *session) execFile(spec proc.Spec, file, where string) int {
	start, isExecutable, err := ss.peek(spec.Abs(file))
	switch {
	case errors.Is(err, syscall.ENOENT):
		return complain(spec, proc.StatusNotFound, "%s%s: %v\n", where, file, err)
	case err != nil:
		return complain(spec, proc.StatusCannotRun, "%s%s: %v\n", where, file, err)
	case strings.HasPrefix(start, "\x00asm"):
		return ss.runModule(spec, wire.Command{Path: []byte(spec.Abs(file))})
	case !isExecutable:
		return complain(spec, proc.StatusCannotRun, "%s%s: %v\n", where, file, syscall.EACCES)
	case isBinary(start):
		return complain(spec, proc.StatusCannotRun, "%s%s: cannot execute binary file: only WASI modules and scripts run here\n", where, file)
	}
	argv := []string{"bash"}
	line, _, _ := strings.Cut(plain(start), "\n")
	if line, ok := strings.CutPrefix(line, "#!"); ok && strings.TrimSpace(line) != "" {
		if argv = strings.Fields(line); len(argv) > 2 && path.Base(argv[0]) == "env" && argv[1] == "-S" {
			argv = slices.Delete(argv, 1, 2) // it is split already
		}
		if !ss.isRunnable(spec.Abs(argv[0])) {
			argv[0] = path.Base(argv[0])
		}
	}
	spec.Name, spec.Args, spec.Depth = argv[0], slices.Concat(argv[1:], []string{file}, spec.Args), spec.Depth+1
	return ss.exec(spec, spec.Getenv("PATH"), where+file+": ")
}

func (ss *session) peek(file string) (start string, isExecutable bool, err error) {
	f, err := ss.client.Open(file, os.O_RDONLY, 0)
	if err != nil {
		return "", false, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", false, err
	} else if info.IsDir() {
		return "", false, syscall.EISDIR
	}
	buf := make([]byte, 256)
	n, _ := f.Read(buf) // the interpreter meets any error again
	return string(buf[:n]), info.Mode&0o111 != 0, nil
}
