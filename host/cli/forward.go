package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/host/internal/daemon"
	"github.com/cairn/cairn/store"
)

// errNoSocket is a store on a filesystem, or in a sandbox, that allows no socket. Verbs then run in place.
var errNoSocket = errors.New("the store cannot have a socket")

func convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = To(from[i])
	}
	return to
}

// forward runs this command in the process that holds the store, and starts one if there is none.
// It never returns nil.
func (inv *invocation) forward(dir string) error {
	request := daemon.Request{
		Version: build(), Replace: true,
		Args: convert[daemon.Text](inv.args), Env: convert[daemon.Text](inv.env), Dir: daemon.Text(inv.dir), Umask: inv.umask,
		Terminals: [3]bool{inv.stdinIsTerminal, inv.stdoutIsTerminal, inv.stderrIsTerminal}, StdoutIsFile: inv.stdoutIsFile,
		StdinIsNull: inv.stdinIsNull,
	}
	var client *daemon.Client
	err := inv.whileLocked(func() (err error) {
		if client, err = daemon.Dial(inv.ctx, dir, request); !errors.Is(err, daemon.ErrAbsent) {
			return err
		}
		request.Replace = false // or two versions could take turns to end each other's process
		if err := inv.startStoreProcess(dir); err != nil {
			return err
		}
		if client, err = daemon.Dial(inv.ctx, dir, request); errors.Is(err, daemon.ErrAbsent) {
			return fmt.Errorf("open store %s: %w", dir, &store.LockedError{Holder: storeProcessName}) // it has ended already
		}
		return err
	})
	if err != nil {
		return err
	}
	if client.Notice != "" {
		inv.say("%s", client.Notice)
	}
	status, err := client.Relay(inv.ctx, daemon.Streams{Stdin: inv.stdin, Stdout: inv.stdout, Stderr: inv.stderr})
	if inv.forwarded = err; err == nil {
		inv.forwarded = exit{status: status}
	}
	inv.out.Reset(io.Discard) // completion goes on without a store, and would print its ending twice
	return inv.forwarded
}

// startup is the one line that a new store process prints.
type startup struct {
	Damaged  bool               `json:"damaged,omitzero"`
	Error    string             `json:"error,omitzero"`
	Locked   *store.LockedError `json:"locked,omitzero"`
	NoSocket bool               `json:"no_socket,omitzero"`
}

// passedOn is all that a store process has of the environment that started it. Each verb brings its own.
var passedOn = []string{
	envIdle, envMemory, envMaxJobs, envCacheSize, "GOMAXPROCS", "GOMEMLIMIT", "GOGC", "GODEBUG", "GORACE", "GOCOVERDIR", "TMPDIR", "TEMP",
	// for what lazy workspaces read
	"HOME", "USERPROFILE", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE",
}

// startStoreProcess returns once it is listening, or has failed.
func (inv *invocation) startStoreProcess(dir string) error {
	executable, err := os.Executable()
	if err != nil {
		return fmt.Errorf("start the store process: %w", err)
	}
	cmd := exec.Command(executable, storeProcessVerb, "--store", dir)
	cmd.Dir, cmd.Env = string(filepath.Separator), []string{}
	for _, key := range passedOn {
		if value := inv.getenv(key); value != "" {
			cmd.Env = append(cmd.Env, key+"="+value)
		}
	}
	daemon.Detach(cmd)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the store process: %w", err)
	}
	defer context.AfterFunc(inv.ctx, func() { _ = out.Close() })()
	var said startup
	err = json.NewDecoder(out).Decode(&said)
	go cmd.Wait() //nolint:errcheck // only so that it leaves no zombie
	switch {
	case inv.ctx.Err() != nil:
		return context.Cause(inv.ctx)
	case err != nil:
		return hinted{errors.New("the store process ended as it started"), "--no-daemon may show why"}
	case said.Locked != nil:
		return fmt.Errorf("open store %s: %w", dir, said.Locked)
	case said.NoSocket:
		return errNoSocket
	case said.Damaged:
		return damagedStore(said.Error)
	case said.Error != "":
		return errors.New(said.Error)
	}
	return nil
}

func stopVerb(inv *invocation) *cobra.Command {
	request := daemon.Request{Stop: true}
	cmd := inv.verb("stop", "End the store process, and the commands that it is running", func([]string) error {
		dir, err := inv.storePath()
		if err != nil {
			return err
		}
		request.Version = build()
		inv.inPlace = false
		return inv.whileLocked(func() error {
			client, err := daemon.Dial(inv.ctx, dir, request)
			if err == nil {
				return client.Wait(inv.ctx)
			} else if !errors.Is(err, daemon.ErrAbsent) {
				return err
			}
			if holder, ok := errors.AsType[*store.LockedError](store.CheckFree(dir)); ok && holder.Holder == storeProcessName {
				return fmt.Errorf("stop: store %s: %w", dir, holder) // it is starting or ending
			}
			return nil
		})
	})
	cmd.Flags().BoolVar(&request.Force, "force", false, "end it even if it is of another version, and has work in progress")
	return cmd
}

// damagedStore is a store process's error that was [store.ErrDamaged].
type damagedStore string

func (e damagedStore) Error() string { return string(e) }
func (damagedStore) Unwrap() error   { return store.ErrDamaged }
