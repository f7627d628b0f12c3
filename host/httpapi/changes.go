package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi/internal/param"
)

const (
	eventStream = "text/event-stream"
	heartbeat   = 15 * time.Second
)

type changesInput struct {
	param.Workspace
	Glob     string `query:"glob" doc:"Only these paths; without a slash, names at any depth"`
	Existing bool   `query:"existing" doc:"First report what matches already, as added"`
	Once     bool   `query:"once" doc:"End after the first change"`
}

func (s *Server) addChanges() {
	addRaw(s, operation{id: "watch", route: "GET " + inWorkspace + "/changes", right: host.RightRead, gives: eventStream,
		summary: `Server-sent events: "ready", then a "change" for each path as it is committed, and "end" with the reason if the server ends it`}, watch)
}

func watch(r *request, in *changesInput) error {
	leave, err := r.meter.streams.take()
	if err != nil {
		return err
	}
	defer leave()
	r.leave() // it will be here for long, and doing little
	var beating sync.WaitGroup
	defer beating.Wait()
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	errStopping := errors.New("the server is stopping")
	defer context.AfterFunc(r.server.stopping, func() { cancel(errStopping) })()

	var mu sync.Mutex
	write := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		if _, err := r.w.Write([]byte(text)); err != nil {
			cancel(context.Canceled)
		}
		r.w.Flush()
	}
	send := func(event string, data any) {
		text, _ := json.Marshal(data) // which leaves no line end in it
		write(fmt.Sprintf("event: %s\ndata: %s\n\n", event, text))
	}
	began := false
	ready := func() {
		r.w.Header().Set("Content-Type", eventStream)
		send("ready", struct{}{})
		began = true
		beating.Go(func() {
			for tick := time.Tick(heartbeat); ; write(":\n\n") {
				select {
				case <-tick:
				case <-ctx.Done():
					return
				}
			}
		})
	}
	err = r.view(func(v *host.View) error {
		for e, err := range v.Watch(ctx, host.WatchOptions{Glob: in.Glob, Existing: in.Existing, Ready: ready}) {
			if err != nil {
				return err
			}
			if send("change", map[string]any{"status": string(e.Status), "path": e.Path, "is_dir": e.IsDir}); in.Once {
				break
			}
		}
		return nil
	})
	if errors.Is(err, context.Canceled) { // which is how a client ends it
		return nil
	}
	if began && err != nil {
		send("end", map[string]string{"reason": err.Error()})
	}
	if began && errors.Is(err, errStopping) {
		return nil
	}
	return err
}
