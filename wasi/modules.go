package wasi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/cairn/cairn/wasi/internal/preview1"
)

// maxIdleModules is how many compiled modules stay in memory when no job is using them.
const maxIdleModules = 8

// modules compiles each module once. Loading one from the disk's cache takes seconds, hence both.
type modules struct {
	dir string

	mu     sync.Mutex
	loaded []*module // least recently used first
	closed bool
}

// A module has a runtime of its own, so that closing it frees all that it used.
type module struct {
	sum   [sha256.Size]byte
	users int // guarded by modules.mu

	busy     chan struct{} // holds a token while the fields below are being set
	cache    wazero.CompilationCache
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// get returns a compiled module, to be released.
func (ms *modules) get(ctx context.Context, code []byte) (*module, error) {
	if err := checkHeader(code); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadModule, err)
	}
	sum := sha256.Sum256(code)
	ms.mu.Lock()
	m := &module{sum: sum, busy: make(chan struct{}, 1)}
	if i := slices.IndexFunc(ms.loaded, func(m *module) bool { return m.sum == sum }); i >= 0 {
		m = ms.loaded[i]
		ms.loaded = slices.Delete(ms.loaded, i, i+1)
	}
	ms.loaded = append(ms.loaded, m)
	m.users++
	ms.mu.Unlock()

	var err error
	select {
	case m.busy <- struct{}{}:
		if m.compiled == nil {
			err = m.load(ctx, code, ms.dir)
		}
		<-m.busy
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		ms.release(m)
		return nil, err
	}
	return m, nil
}

func (ms *modules) release(m *module) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m.users--
	_ = ms.trim() // nothing is lost if a runtime fails to close
}

func (ms *modules) close() error {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.closed = true
	return ms.trim()
}

func (ms *modules) trim() (err error) {
	kept := 0
	for i, m := range slices.Backward(ms.loaded) {
		if m.users > 0 {
			continue
		}
		if m.compiled != nil && kept < maxIdleModules && !ms.closed {
			kept++
			continue
		}
		err = errors.Join(err, m.unload())
		ms.loaded = slices.Delete(ms.loaded, i, i+1)
	}
	return err
}

func (m *module) load(ctx context.Context, code []byte, dir string) error {
	err := m.compile(ctx, code, dir)
	if err != nil && dir != "" && ctx.Err() == nil {
		// The cache only saves time: one that is damaged or cannot be written must not stop a job.
		if err = m.compile(ctx, code, ""); err == nil {
			trimCache(dir, 0)
		}
	}
	if err == nil {
		err = checkCommand(m.compiled)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%w: %w", ErrBadModule, err), m.unload())
	}
	trimCache(dir, maxCacheSize)
	return nil
}

func (m *module) compile(ctx context.Context, code []byte, dir string) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the compiler failed: %v", p)
		}
		if err != nil {
			err = errors.Join(err, m.unload())
		}
	}()
	config := wazero.NewRuntimeConfig().WithCloseOnContextDone(true)
	if dir != "" {
		if m.cache, err = wazero.NewCompilationCacheWithDir(dir); err != nil {
			return err
		}
		config = config.WithCompilationCache(m.cache)
	}
	m.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if err := preview1.Instantiate(ctx, m.runtime); err != nil {
		return err
	}
	// The compiled module keeps parts of its code, which is the caller's to reuse.
	m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), bytes.Clone(code))
	return err
}

func (m *module) unload() (err error) {
	if m.runtime != nil {
		err = m.runtime.Close(context.Background())
	}
	if m.cache != nil {
		err = errors.Join(err, m.cache.Close(context.Background()))
	}
	m.cache, m.runtime, m.compiled = nil, nil, nil
	return err
}

func checkHeader(code []byte) error {
	switch {
	case len(code) > MaxModuleSize:
		return fmt.Errorf("it is over %d MiB", MaxModuleSize>>20)
	case !bytes.HasPrefix(code, []byte("\x00asm")):
		return errors.New("it is not WebAssembly; build it for WASI, as with GOOS=wasip1 GOARCH=wasm go build")
	case len(code) >= 8 && code[6] == 1:
		return errors.New("it is a component (WASI preview2); build it for preview1 (wasip1)")
	}
	return nil
}

func checkCommand(m wazero.CompiledModule) error {
	var unknown []string
	for _, f := range m.ImportedFunctions() {
		if from, name, _ := f.Import(); from != preview1.ModuleName {
			unknown = append(unknown, fmt.Sprintf("%.80q", from+"."+name))
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("it imports what WASI preview1 does not have: %s", strings.Join(unknown[:min(len(unknown), 5)], ", "))
	}
	if start := m.ExportedFunctions()["_start"]; start == nil || len(start.ParamTypes()) > 0 {
		return errors.New("it has no _start function, so it is a library or a reactor and not a command")
	}
	return nil
}
