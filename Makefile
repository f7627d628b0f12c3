GO ?= go
LINT_VERSION := v2.15.0
LINT := bin/tools/golangci-lint-$(LINT_VERSION)
PLATFORMS := linux/arm64 darwin/arm64 windows/amd64
DIST_PLATFORMS ?= linux/amd64 darwin/amd64 $(PLATFORMS)
FUZZTIME ?= 10m
# With one setting, the targets share what they compile.
export CGO_ENABLED := 0
# For code that is only checked: it compiles faster so.
QUICK := -gcflags='all=-N -l -dwarf=false'
SERVED = $(sort $(dir $(shell grep -rl --include='*_test.go' '^func TestIntegration' ./host ./vfs ./store)))
# "./..." passes over the first. The second needs cgo.
HIDDEN := ./store/remote/testdata/remotetest
SQLITE := ./host/internal/sweep/sqlite

.PHONY: build test demo race vet lint cross soak fuzz conformance integration bench dist clean

build:
	$(GO) build -o bin/cairn ./cmd/cairn

test:
	$(GO) test ./...

demo: build
	GOOS=wasip1 GOARCH=wasm $(GO) build -o bin/wreck.wasm ./wasi/internal/guests/wreck
	@sh docs/demo.sh "$$($(GO) env GOROOT)/src/net"

# What it skips runs on one goroutine, and is slow.
race:
	CGO_ENABLED=1 $(GO) test -race -short -vet=off -tags pebblegozstd -skip 'Example|TestAgreesWithRegexp|TestLongTexts' ./...

vet:
	$(GO) vet ./... $(HIDDEN)
	CGO_ENABLED=1 $(GO) vet -tags sqlite $(SQLITE)
	GOOS=wasip1 GOARCH=wasm $(GO) vet ./wasi/internal/guests/...

lint: $(LINT)
	$(LINT) run ./... $(HIDDEN)
	CGO_ENABLED=1 $(LINT) run --build-tags sqlite $(SQLITE)
	GOOS=wasip1 GOARCH=wasm $(LINT) run ./wasi/internal/guests/...
	$(MAKE) -C host/adapters lint

# Installed apart from the module, so that its dependencies stay out of go.mod.
$(LINT):
	GOBIN=$(CURDIR)/bin/tools $(GO) install -ldflags=-w github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/tools/golangci-lint $@

cross:
	for p in $(PLATFORMS); do GOOS=$${p%/*} GOARCH=$${p#*/} $(GO) build $(QUICK) ./... || exit 1; done

# The property tests again, at length and from a new seed.
soak:
	$(GO) test -timeout 2h ./vfs ./vfs/internal/tree ./vfs/search -rapid.checks=5000 -rapid.seed=0

# FUZZ picks some: make fuzz FUZZ='policy|FuzzNodes' FUZZTIME=1m
fuzz:
	.ci/fuzz $(FUZZTIME) '$(FUZZ)'

# WASI_TESTSUITE is a checkout of github.com/WebAssembly/wasi-testsuite, at the branch prod/testsuite-base.
conformance:
	@test -n "$(WASI_TESTSUITE)" || { echo "usage: make conformance WASI_TESTSUITE=DIR" >&2; exit 2; }
	WASI_TESTSUITE="$$(cd "$(WASI_TESTSUITE)" && pwd || echo missing)" $(GO) test ./wasi -count 1 -v -run TestConformance

# Real tools, clients and servers, and real kills. What cannot be installed is skipped, unless CI is set.
integration: build
	.ci/install servers || test -z "$$CI"
	PATH="$$PATH:$(CURDIR)/bin/tools/seaweedfs/bin" CAIRN_INTEGRATION=1 $(GO) test -count 1 -p 3 -v -run '^TestIntegration' $(SERVED)
	$(GO) test ./host -count 1 -v -run 'TestKills|TestAFullDisk' -kills 200
	$(GO) test ./host/cli -count 1 -v -run 'TestRealTools|TestTheTypeScriptClient' -integration
	$(MAKE) -C host/adapters integration CAIRN=$(CURDIR)/bin/cairn

# BENCH takes flags: make bench BENCH='-only read -dir /data'
bench:
	$(GO) build -o bin/bench ./bench
	PATH="$$PATH:$(CURDIR)/bin/tools/seaweedfs/bin" bin/bench $(BENCH)

dist:
	.ci/dist $(DIST_PLATFORMS)

clean:
	rm -rf bin dist
