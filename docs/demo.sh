#!/bin/sh
# The main job, in a store that is removed afterwards. "make demo" runs it on Go's net package.
set -eu
project=$1
work=$(mktemp -d)
trap 'cairn stop; chmod -R u+w "$work"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
export CAIRN_STORE="$work/store" PATH="$PWD/bin:$PATH"

say() { printf '\n# %s\n' "$1"; }
run() { printf '$ %s\n' "$1"; eval "$1"; }

say "Copy a project into a workspace, and take a snapshot."
run "cairn create demo --from '$project'"
run "cairn snapshot demo before -m 'as imported'"
run "cairn glob demo '**/*_test.go' | wc -l"

say "Let a WASI tool loose on it."
run "cairn run demo bin/wreck.wasm -- /"
run "cairn glob demo '**/*_test.go' | wc -l"
run "cairn ls demo -l /http/server.go"

say "Put it back."
run "cairn restore demo@before"
run "cairn glob demo '**/*_test.go' | wc -l"
run "cairn ls demo -l /http/server.go"

say "Search it, and read a range."
run "cairn grep demo '^func Listen[A-Z]\w+\(' --glob '*.go'"
run "cairn cat demo /http/server.go --offset 160 --length 43"

cairn export demo "$work/out"
diff -r "$project" "$work/out"
say "The workspace is the same as the original again."
