version: "2"

run:
  tests: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/cairn/cairn]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions:
        # Closing these loses nothing: they were only read, or what was written is committed elsewhere.
        - (*github.com/cairn/cairn/vfs.File).Close
        - (github.com/cairn/cairn/vfs.Handle).Close
        - (*os.Root).Close
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print.*|print|println|log\..*|os\.(Exit|Std(in|out|err)))$
          msg: a library never prints or exits, and a verb uses its invocation's streams
        - pattern: ^os\.(Args|Getenv|LookupEnv|Setenv|Environ|Getwd|Chdir|User.*Dir)$
          msg: verbs share a process, so take this from the invocation
    depguard:
      # Imports run down this list, never up: bench, cmd, host, wasi, vfs, store.
      rules:
        store:
          files: ["${config-path}/store/**", "!**/power_test.go"] # that cuts the power under workspaces
          deny:
            - pkg: github.com/cairn/cairn/vfs
            - pkg: github.com/cairn/cairn/wasi
            - pkg: github.com/cairn/cairn/host
            - pkg: github.com/tetratelabs/wazero
        vfs:
          files: ["${config-path}/vfs/**"]
          deny:
            - pkg: github.com/cairn/cairn/wasi
            - pkg: github.com/cairn/cairn/host
            - pkg: github.com/tetratelabs/wazero
        wasi:
          files: ["${config-path}/wasi/**"]
          deny:
            - pkg: github.com/cairn/cairn/host
        programs:
          files: ["$all", "!${config-path}/bench/**"]
          deny:
            - pkg: github.com/cairn/cairn/cmd
            - pkg: github.com/cairn/cairn/bench
        pebble:
          files: ["$all", "!${config-path}/store/**"]
          deny:
            - pkg: github.com/cockroachdb/pebble
              desc: only the store knows of Pebble
  exclusions:
    rules:
      - linters: [forbidigo]
        path: (_test\.go|^bench/|^host/internal/sweep/sqlite/main\.go|^cmd/cairn/main\.go|^host/cli/process\.go|^wasi/internal/guests/|^wasi/testdata/)
      - linters: [forbidigo] # a worker has its process to itself
        path: ^wasi/internal/(worker/child|confine/confine_other)\.go
      - linters: [errcheck]
        source: ^\s*defer .*(Close|RemoveAll)\(
