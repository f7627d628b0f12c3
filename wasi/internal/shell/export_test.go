package shell

import (
	"context"
	"errors"

	"github.com/cairn/cairn/wasi/internal/shell/commands/format"
	"github.com/cairn/cairn/wasi/internal/shell/parent"
	"github.com/cairn/cairn/wasi/internal/shell/proc"
	"github.com/cairn/cairn/wasi/internal/wire"
)

// RunHere runs a builtin or a command in this process. Unlike Run it derives no context, so ctx is asked at every step.
func RunHere(ctx context.Context, stop context.CancelCauseFunc, conn wire.Parent, dir string, argv []string) (status int, exceeded bool) {
	ss := &session{client: parent.New(conn, stop), whole: ctx, stop: stop}
	s := ss.newShell(proc.Spec{Ctx: ctx, Name: "bash", Dir: dir, Umask: 0o022, Files: proc.Standard(ss.client)})
	status = s.live(func() { s.status = s.dispatch(argv) })
	ss.running.Wait()
	_, exceeded = errors.AsType[limit](context.Cause(ctx))
	return status, exceeded
}

// Quoted returns text in each of the ways that promise to read back as one word.
func Quoted(text string) []string {
	return []string{quote(text), quoteIfNeeded(text), doubleQuoted(text), format.Quote(text), proc.Quote(text)}
}
