package main

import (
	"fmt"
	"os"
	"time"
)

func commands(b *bench) {
	executable, empty := b.build("cmd/cairn", "cairn"), b.path("empty")
	check(os.WriteFile(empty+".go", []byte("package main\n\nfunc main() {}\n"), 0o644))
	check(b.command("go", "build", "-o", empty, empty+".go").Run())
	cairn := func(args ...string) {
		check(b.command(executable, append(args, "--store", b.path("commands"))...).Run())
	}
	cairn("create", "w", "--from", b.goTree()+"/net")
	defer cairn("stop")
	var stat, version, nothing times
	for range 301 {
		nothing.add(func() { check(b.command(empty).Run()) })
		version.add(func() { cairn("version") })
		stat.add(func() { cairn("stat", "w", "/http/server.go") })
	}
	show := func(ts times) time.Duration { return ts.median().Round(10 * time.Microsecond) }
	b.atMost("cairn version", version.millisecondsOver(nothing), 15, "ms more", fmt.Sprintf("%v; an empty Go program %v", show(version), show(nothing)))
	b.atMost("cairn stat, by the store process", stat.millisecondsOver(version), 5, "ms more", fmt.Sprintf("%v; cairn version %v", show(stat), show(version)))
}
