# `make test` needs only Go. Each test-AREA target also needs Node 22 or later, and installs its npm packages.

.PHONY: build test race lint proto bench

build:
	go build -o bin/mcpipe ./cmd/mcpipe

test:
	go test ./...

lint:
	golangci-lint run ./...
	buf lint

proto:
	buf generate

# The packages that run goroutines, and the end-to-end tests against a program built with the detector.
race:
	go test -race ./core/... ./sdk/... ./internal/...
	GOFLAGS="$$(go env GOFLAGS) -race" go test ./test/pipeline ./test/gateway ./test/probe -skip 'Corpus|Docs'

.PHONY: test-faults
test-faults:
	MCPIPE_KILLS=500 go test -count=1 -v -tags external -run 'KilledAtRandom|DiskFaults|Limits' ./test/pipeline

# The tag of the last release, which proto/ and sdk/ must not break. There is none yet.
LAST_RELEASE :=
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: compat cross test-claude-sdk test-examples test-shipping

compat:
	scripts/compat.sh $(LAST_RELEASE)

cross:
	for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath -o bin/$$platform/ ./cmd/mcpipe || exit; \
	done

.PHONY: test-conformance
test-conformance:
	cd test/conformance && npm ci
	go test -count=1 -tags external ./test/conformance

test-claude-sdk:
	cd test/claudesdk && npm ci
	go test -count=1 -tags external ./test/claudesdk

# This also follows the guide in docs/plugins.md.
test-examples:
	cd examples/plugins/typescript && npm ci
	go test -count=1 -tags external -run 'Example|Guide' ./test/plugins

# This tests the last commit, and needs goreleaser and buf.
test-shipping:
	go test -count=1 -tags external ./test/shipping

.PHONY: test-probe
test-probe:
	cd test/probe && npm ci --ignore-scripts && go test -tags external -run ServerEverything .

# Where the system allows it, Storybook runs in a network that has only loopback.
LOOPBACK_ONLY = unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' -

.PHONY: test-storybook
test-storybook:
	cd test/storybook && npm ci --ignore-scripts
	set -- go test -count=1 -tags external -run RealStorybook ./test/storybook; \
	if $(LOOPBACK_ONLY) true 2>/dev/null; then go mod download && $(LOOPBACK_ONLY) "$$@"; else "$$@"; fi

# Linux on x86-64: six real clients, each in a network namespace with only loopback.
.PHONY: test-clients
test-clients:
	cd test/clients && npm ci --ignore-scripts
	cd test/clients && go test -count=1 -timeout 20m -tags external

.PHONY: bench-gateway
bench-gateway:
	cd test/gateway && npm ci --ignore-scripts
	set -- go test -tags external -run '^$$' -bench . ./test/gateway; \
	if $(LOOPBACK_ONLY) true 2>/dev/null; then go mod download && $(LOOPBACK_ONLY) "$$@"; else "$$@"; fi

# This installs from the npm registry. It also uses uv, dotnet and the docker client where it finds them.
.PHONY: test-sources
test-sources:
	go test -count=1 -tags external ./test/sources
