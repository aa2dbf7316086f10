# `make test` needs only Go. The test-AREA and bench targets need Linux and Node 22 or later, and install their npm packages.

# The commit or tag of the last release, whose plugins, projects and scripts must keep working.
LAST_RELEASE := 3d894e5a473496085aadab357c8f62992cc0bdb9
FUZZTIME ?= 30s
KILLS ?= 500
TEAMS ?= 4

EXTERNAL := go test -count=1 -timeout 30m -tags external
OFFLINE := scripts/loopback-only.sh
# Without cgo, as a release is built.
BENCH := CGO_ENABLED=0 $(OFFLINE) $(EXTERNAL) -run '^$$' -bench

.PHONY: build test race fuzz lint proto compat cross npm-packages bench bench-aims bench-run bench-probe bench-gateway bench-lazy bench-storybook bench-ui \
	test-faults test-claude-sdk test-probe test-gateway test-conformance test-clients test-npm-clients test-zed \
	test-storybook test-sources test-examples test-shipping test-ui test-windows

build:
	CGO_ENABLED=0 go build -o bin/mcpipe ./cmd/mcpipe

test:
	go test ./...

# GOFLAGS also reaches the program that the end-to-end tests build, which otherwise sleeps for a second at each exit.
RACE := CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 GOFLAGS="$$(go env GOFLAGS) -race" go test -short -timeout 30m -skip Corpus

# These are the packages whose tests share data between goroutines. Every run starts the same ones, so a sample of test/pipeline reaches them.
race:
	$(RACE) ./core/builtin/... ./core/host ./core/inspect/stats ./core/mcp/... ./core/pipeline ./core/pipeline/state ./core/secret \
		./internal/process ./internal/watch ./sdk ./test/gateway ./test/ui
	$(RACE) -run 'Failed|AtOnce|Baseline|Teammate|Undo|Gateway' ./test/pipeline

# Not part of CI, whose results must be repeatable.
fuzz:
	scripts/fuzz.sh $(FUZZTIME)

# The linter's cache holds file paths. Shared by two checkouts, it reports on the other's files and misses their nolint lines.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: packaging/npm/node_modules core/ui/node_modules
	for module in go.mod examples/plugins/*/go.mod; do (cd $$(dirname $$module) && golangci-lint run ./...) || exit; done
	buf lint
	actionlint
	shellcheck packaging/action/*.sh
	cd packaging/npm && npm run check
	cd core/ui && npm run check

proto:
	buf generate

compat:
	scripts/compat.sh $(LAST_RELEASE)
	MCPIPE_RELEASE=$(LAST_RELEASE) $(EXTERNAL) ./test/compat

# Everything that a release holds, for six platforms, in dist/ and bin/release/npm/. It publishes nothing.
# With QUICK=1 it is the two platforms that the tests run on, and without -trimpath, so that Go reuses what it compiled for them.
cross:
	goreleaser check
ifdef QUICK
	sed -e 's/targets: .*/targets: [linux_$(shell go env GOARCH), windows_amd64]/' -e 's/-trimpath, //' .goreleaser.yaml | goreleaser release --snapshot --clean --config -
else
	goreleaser release --snapshot --clean
endif

%/node_modules: %/package-lock.json
	cd $* && npm ci --ignore-scripts && touch node_modules

# All that the tests and the linters need from npm.
npm-packages: $(patsubst %/package-lock.json,%/node_modules,$(filter-out test/bench/%,$(shell git ls-files '*/package-lock.json')))

test-faults:
	MCPIPE_KILLS=$(KILLS) MCPIPE_TEAMS=$(TEAMS) $(EXTERNAL) -v -run 'KilledAtRandom|DiskFaults|Limits|TeamAtRandom' ./test/pipeline

test-claude-sdk: test/claudesdk/node_modules
	$(EXTERNAL) ./test/claudesdk

test-probe: test/probe/node_modules
	$(OFFLINE) $(EXTERNAL) -run ServerEverything ./test/probe

test-gateway: test/gateway/node_modules
	$(OFFLINE) $(EXTERNAL) -run '^Test(Real(App|Task)|AFrozen)' ./test/gateway

test-conformance: test/conformance/node_modules
	$(OFFLINE) $(EXTERNAL) ./test/conformance

# The clients that conda-forge has. The tests of all clients need x86-64.
CONDA := test/clients/.conda
$(CONDA)/%/installed: test/clients/conda.txt
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --channel conda-forge $$(grep '^$*=' $<)
	touch $@

# All sixteen real clients, in a network of their own. This needs micromamba, and chromium for VS Code.
test-clients: test/clients/node_modules $(CONDA)/code-server/installed $(CONDA)/crush/installed
	cd test/clients && $(EXTERNAL) -skip Zed

# The fourteen of them that npm has, for CI.
test-npm-clients: test/clients/node_modules
	cd test/clients && $(EXTERNAL) -short

# This downloads 2 GB, and needs micromamba and Debian's xvfb, xauth and mesa-vulkan-drivers.
test-zed: $(CONDA)/zed/installed
	cd test/clients && $(EXTERNAL) -run Zed

test-storybook: test/storybook/node_modules test/storybook/v11/node_modules
	$(OFFLINE) $(EXTERNAL) -run RealStorybook ./test/storybook

# This needs chromium. With MCPIPE_SCREENSHOTS=DIR, it also saves a picture of every screen there.
test-ui:
	$(OFFLINE) $(EXTERNAL) ./test/ui

# This installs from the npm registry. It also uses uv, dotnet and the docker client where it finds them.
test-sources:
	$(EXTERNAL) ./test/sources

# This also follows the guide in docs/plugins.md.
test-examples: examples/plugins/typescript/node_modules
	$(EXTERNAL) -run 'Example|Guide' ./test/plugins

# This installs what `cross` built, and tests clones of the last commit. It needs dpkg, curl, openssl, pre-commit and buf.
test-shipping: cross
	$(OFFLINE) $(EXTERNAL) -skip Compat ./test/shipping
ifndef QUICK
	$(EXTERNAL) -run Compat ./test/shipping
endif

# These packages are for Windows, which npm installs only by force.
test/systems/node_modules: test/systems/package-lock.json
	cd test/systems && npm ci --ignore-scripts --force --no-bin-links && touch node_modules

# This needs Wine and MinGW's gcc. docs/systems.md says what it runs.
test-windows: test/systems/node_modules
	$(OFFLINE) scripts/test-windows.sh

bench: bench-aims bench-run bench-probe bench-gateway bench-lazy bench-storybook bench-ui

# agentsync needs a newer glibc than most systems have.
test/bench/.conda/installed:
	rm -rf $(@D)
	micromamba create --yes --quiet --no-deps --prefix $(CURDIR)/$(@D) --channel conda-forge sysroot_linux-64=2.39
	touch $@

# This needs x86-64 and micromamba.
bench-aims: test/bench/node_modules test/bench/.conda/installed
	MCPIPE_RELEASE=$(LAST_RELEASE) $(BENCH) Aims -benchtime 31x ./test/bench

# This needs GNU time.
bench-run: test/bench/node_modules
	$(BENCH) BesidePlugins -benchtime 51x ./test/bench
	$(BENCH) 'FirstWrite|ClaudeUserFile' -benchtime 21x ./test/bench

bench-probe: test/probe/node_modules
	$(BENCH) 'Hundred|Older' -benchtime 5x ./core/mcp/probe
	$(BENCH) . -benchtime 3x ./test/probe

bench-gateway: test/gateway/node_modules
	$(BENCH) . -skip FiveClients ./test/gateway

# This needs 3 GB of free memory.
bench-lazy: test/gateway/node_modules
	$(BENCH) FiveClients -benchtime 3x ./test/gateway

bench-storybook:
	$(BENCH) . ./core/builtin/storybook

# This needs chromium.
bench-ui:
	$(BENCH) . -benchtime 11x ./test/ui
