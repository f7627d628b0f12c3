package wasi_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/vfs"
	"github.com/cairn/cairn/vfs/source"
	"github.com/cairn/cairn/wasi"
)

// specification is the JSON file beside one of wasi-testsuite's modules.
type specification struct {
	Args   []string          `json:"args"`
	Env    map[string]string `json:"env"`
	Root   string            `json:"root"`
	Status int               `json:"exit_code"`
	Stdout *string           `json:"stdout"`
	Stderr *string           `json:"stderr"`
}

func TestConformance(t *testing.T) {
	suite := os.Getenv("WASI_TESTSUITE")
	if suite == "" {
		t.Skip("make conformance runs this")
	}
	modules := must(fs.Glob(os.DirFS(suite), "tests/*/testsuite/wasm32-wasip1/*.wasm"))
	if len(modules) == 0 {
		t.Fatalf("%s has no built tests; check out the branch prod/testsuite-base", suite)
	}
	passes := 0
	for _, name := range modules {
		if t.Run(strings.Split(name, "/")[1]+"/"+filepath.Base(name), func(t *testing.T) { conform(t, filepath.Join(suite, name)) }) {
			passes++
		}
	}
	t.Logf("%d of %d pass", passes, len(modules))
}

func conform(t *testing.T, path string) {
	var spec specification
	if text, err := os.ReadFile(strings.TrimSuffix(path, ".wasm") + ".json"); !errors.Is(err, fs.ErrNotExist) {
		decoder := json.NewDecoder(bytes.NewReader(must(text, err)))
		decoder.DisallowUnknownFields()
		check(decoder.Decode(&spec))
	}
	var fsys vfs.FS
	if spec.Root != "" {
		s := newStore(t)
		tree := must(source.Import(t.Context(), s, filepath.Join(filepath.Dir(path), spec.Root), nil))
		fsys = must(vfs.NewWorkspaces(s, nil).Create("w", tree, nil)).Unwrap()
	}
	var stdout, stderr strings.Builder
	job := wasi.Job{Module: must(os.ReadFile(path)), Name: filepath.Base(path), Args: spec.Args, Stdout: &stdout, Stderr: &stderr}
	for key, value := range spec.Env {
		job.Env = append(job.Env, key+"="+value)
	}
	status, err := 0, runner.Run(t.Context(), fsys, job)
	if exit, ok := errors.AsType[*wasi.ExitError](err); ok {
		status, err = exit.Status, nil
	}
	if err != nil || status != spec.Status || spec.Stdout != nil && *spec.Stdout != stdout.String() || spec.Stderr != nil && *spec.Stderr != stderr.String() {
		t.Errorf("status %d, %v\n%s%s", status, err, &stdout, &stderr)
	}
}
