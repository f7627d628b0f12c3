// Package engine compiles a module with wazero and runs it, in whatever process it is called in.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/cairn/cairn/wasi/internal/preview1"
	"github.com/cairn/cairn/wasi/internal/wire"
)

const features = api.CoreFeaturesV2 | experimental.CoreFeaturesExtendedConst | experimental.CoreFeaturesTailCall |
	experimental.CoreFeaturesExceptionHandling

// Module is a compiled module. It has a runtime of its own, so that closing it frees all that it used.
type Module struct {
	cache    wazero.CompilationCache
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// CheckHeader refuses what is plainly not a preview1 module. It is safe on any bytes.
func CheckHeader(code []byte) error {
	switch {
	case !bytes.HasPrefix(code, []byte("\x00asm")):
		return errors.New("it is not WebAssembly; build it for WASI, as with GOOS=wasip1 GOARCH=wasm go build")
	case len(code) >= 8 && code[6] == 1:
		return errors.New("it is a component (WASI preview2); build it for preview1 (wasip1)")
	}
	return nil
}

// Load compiles code, and keeps it. If stoppable, its jobs end with their context, at half the speed.
// The module is nil unless the outcome is Exited.
func Load(ctx context.Context, code []byte, l wire.Loading, stoppable bool) (*Module, wire.Result) {
	m := &Module{}
	err := m.compile(ctx, code, l, stoppable)
	if err == nil {
		err = m.checkCommand()
	}
	if err == nil {
		return m, wire.Result{}
	}
	m.Close()
	text := err.Error()
	switch _, onDisk := errors.AsType[*fs.PathError](err); {
	case strings.Contains(text, "cannot allocate memory"):
		return nil, wire.Result{Outcome: wire.OutOfMemory}
	case onDisk || errors.Is(err, errCache) || strings.HasPrefix(text, "compilationcache"):
		return nil, wire.Result{Outcome: wire.BadCache, Cause: text}
	case strings.Contains(text, "invalid byte for limits: 0x4") || strings.Contains(text, "invalid byte for limits: 0x5"):
		text = "it has 64-bit memory; build it for wasm32"
	}
	return nil, wire.Result{Outcome: wire.Refused, Cause: text}
}

var errCache = errors.New("open the cache")

func (m *Module) compile(ctx context.Context, code []byte, l wire.Loading, stoppable bool) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the compiler failed: %v", p)
		}
	}()
	// Source lines in traps would make loading a large module from the cache several times slower.
	config := wazero.NewRuntimeConfig().WithCoreFeatures(features).WithDebugInfoEnabled(false).WithCloseOnContextDone(stoppable)
	if len(l.CacheDir) > 0 {
		if m.cache, err = wazero.NewCompilationCacheWithDir(string(l.CacheDir)); err != nil {
			return fmt.Errorf("%w: %w", errCache, err)
		}
		config = config.WithCompilationCache(m.cache)
	}
	m.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if err := preview1.Instantiate(ctx, m.runtime); err != nil {
		return err
	}
	if !l.Lean { // each has pools of over 10 MiB
		ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	}
	m.compiled, err = m.runtime.CompileModule(ctx, code)
	return err
}

// Close frees the module. No job may be running.
func (m *Module) Close() {
	// Neither holds anything that could be lost.
	if m.runtime != nil {
		_ = m.runtime.Close(context.Background())
	}
	if m.cache != nil {
		_ = m.cache.Close(context.Background())
	}
}

func (m *Module) checkCommand() error {
	const maxListed = 5
	offered := m.runtime.Module(preview1.ModuleName).ExportedFunctionDefinitions()
	var unknown []string
	for _, f := range m.compiled.ImportedFunctions() {
		from, name, _ := f.Import()
		if own := offered[name]; from != preview1.ModuleName || own == nil {
			unknown = append(unknown, fmt.Sprintf("%.80q", from+"."+name))
		} else if !slices.Equal(own.ParamTypes(), f.ParamTypes()) || !slices.Equal(own.ResultTypes(), f.ResultTypes()) {
			unknown = append(unknown, fmt.Sprintf("%q of another type", from+"."+name))
		}
	}
	for _, memory := range m.compiled.ImportedMemories() {
		from, name, _ := memory.Import()
		unknown = append(unknown, fmt.Sprintf("the memory %.80q", from+"."+name))
	}
	if more := len(unknown) - maxListed; more > 0 {
		unknown = append(unknown[:maxListed], fmt.Sprintf("and %d more", more))
	}
	exports := m.compiled.ExportedFunctions()
	switch start := exports["_start"]; {
	case start == nil && exports["_initialize"] != nil:
		return errors.New("it is a reactor, with _initialize and no _start; build it as a command")
	case len(unknown) > 0:
		return fmt.Errorf("it imports what WASI preview1 does not have: %s", strings.Join(unknown, ", "))
	case start == nil:
		return errors.New("it has no _start function, so it is a library or a reactor and not a command")
	case len(start.ParamTypes()) > 0:
		return errors.New("its _start function takes parameters, so it is not a command")
	}
	return nil
}
