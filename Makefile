GO ?= go
LINT_VERSION := v2.15.0
LINT := bin/tools/golangci-lint-$(LINT_VERSION)
PLATFORMS := linux/arm64 darwin/arm64 darwin/amd64 windows/amd64

.PHONY: build test demo race vet lint cross soak conformance integration bench clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/cairn ./cmd/cairn

test:
	CGO_ENABLED=0 $(GO) test ./...

demo: build
	GOOS=wasip1 GOARCH=wasm $(GO) build -o bin/wreck.wasm ./wasi/internal/guests/wreck
	@sh docs/demo.sh "$$($(GO) env GOROOT)/src/net"

race:
	$(GO) test -race -short ./...

vet:
	$(GO) vet ./...
	GOOS=wasip1 GOARCH=wasm $(GO) vet ./wasi/internal/guests/...

lint: $(LINT)
	$(LINT) run ./...
	GOOS=wasip1 GOARCH=wasm $(LINT) run ./wasi/internal/guests/...

# Installed apart from the module, so that its dependencies stay out of go.mod.
$(LINT):
	GOBIN=$(CURDIR)/bin/tools $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/tools/golangci-lint $@

cross:
	for p in $(PLATFORMS); do CGO_ENABLED=0 GOOS=$${p%/*} GOARCH=$${p#*/} $(GO) build ./... || exit 1; done

# The property tests again, at length and from a new seed, and the fuzzers.
soak:
	$(GO) test -timeout 2h ./vfs ./vfs/internal/tree ./vfs/search -rapid.checks=5000 -rapid.seed=0
	$(GO) test ./vfs/internal/tree -run - -fuzz FuzzNodes -fuzztime 2m
	$(GO) test ./wasi/internal/broker -run - -fuzz FuzzServe -fuzztime 5m -fuzzminimizetime 1x

# WASI_TESTSUITE is a checkout of github.com/WebAssembly/wasi-testsuite, at the branch prod/testsuite-base.
conformance:
	@test -n "$(WASI_TESTSUITE)" || { echo "usage: make conformance WASI_TESTSUITE=DIR" >&2; exit 2; }
	WASI_TESTSUITE="$$(cd "$(WASI_TESTSUITE)" && pwd || echo missing)" CGO_ENABLED=0 $(GO) test ./wasi -count 1 -v -run TestConformance

# Real tools, installed from npm into a temporary folder.
integration:
	CGO_ENABLED=0 $(GO) test ./host/cli -count 1 -v -run TestRealTools -integration

# BENCH takes flags: make bench BENCH='-only read -dir /data'
bench:
	CGO_ENABLED=0 $(GO) build -o bin/bench ./bench
	bin/bench $(BENCH)

clean:
	rm -rf bin
