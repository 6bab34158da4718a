MODULE  := github.com/providerappstack/provider-appstack
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X $(MODULE)/internal/lib/version.linked=$(VERSION)
REPOSITORY ?= ghcr.io/providerappstack/provider-appstack
ARCHES := amd64 arm64
XPKGS := $(ARCHES:%=dist/provider-appstack-$(VERSION)-linux-%.xpkg)
CLIS := $(foreach arch,$(ARCHES),appstack-linux-$(arch) appstack-darwin-$(arch) appstack-windows-$(arch).exe)

# The sandbox uses a release beside the checkout if there is one. Otherwise it downloads one,
# and with no network it uses its built-in stand-in.
ISTIO_RELEASE ?= $(wildcard $(or $(TEST_DATA),../shared/data)/istio/releases/istio-1.30.3)
SANDBOX       := bin/appstack sandbox $(if $(ISTIO_RELEASE),--istio-release '$(ISTIO_RELEASE)')

# gotestsum ends a run with the tests that were skipped, and why. make lint runs vet.
GOTEST := go tool gotestsum --format-hide-empty-pkg --jsonfile bin/tests.json -- -timeout 30m -vet=off
# TESTS takes go test's arguments. The slow packages come first, so that they start first.
TESTS  ?= ./test/... ./...
# Those packages spend much of their time waiting, so more of them than cores run at once.
PACKAGES_AT_ONCE := $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)

# The demo and the tests compile less, and with the same flags, so that they share Go's cache. They get no
# debugger's data. GOFLAGS in the environment turns this off.
ifeq ($(origin GOFLAGS),undefined)
demo sandbox test: export GOFLAGS = $(shell GOFLAGS= go env GOFLAGS) -gcflags=all=-dwarf=false
demo sandbox test: export CGO_ENABLED ?= $(if $(filter -race,$(TESTS)),1,0)
demo sandbox: LDFLAGS += -s -w
endif

.DEFAULT_GOAL := help
.PHONY: help demo sandbox build cli xpkg crossplane-cli push test-unit test test-real test-upgrade chaos fuzz e2e bench generate check-generated lint reviewable

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: bin/appstack ## Run the examples in the sandbox, and exit.
	@$(SANDBOX) --once

sandbox: bin/appstack ## Run the sandbox until Ctrl-C.
	@$(SANDBOX)

build: bin/appstack bin/provider ## Build both commands into bin/.

# Go decides what is stale. The compiler is faster when it collects less garbage.
bin/%: FORCE
	GOGC=400 GOMEMLIMIT=1GiB go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/$*
FORCE:

cli: $(CLIS:%=dist/cli/%) ## Build appstack for Linux, macOS and Windows into dist/cli/, with checksums.
	cd dist/cli && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) $(CLIS) > checksums.txt

dist/cli/appstack-%: platform = $(subst -, ,$(basename $*))
dist/cli/appstack-%: FORCE
	CGO_ENABLED=0 GOOS=$(word 1,$(platform)) GOARCH=$(word 2,$(platform)) go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o $@ ./cmd/appstack

xpkg: $(XPKGS) ## Build the package for each architecture into dist/.

dist/provider-appstack-$(VERSION)-linux-%.xpkg: FORCE | crossplane-cli
	tools/xpkg $(VERSION) $* $@

# Once, so that parallel builds do not race to install it.
crossplane-cli:
	@tools/install cli >/dev/null

push: xpkg ## Publish the packages as $(REPOSITORY):$(VERSION), under one index.
	"$$(tools/install cli)/crossplane" xpkg push $(XPKGS:%=--package-files %) $(REPOSITORY):$(VERSION)

e2e: ## Install the package on real Crossplane: on a node of its own, or on E2E_KUBECONFIG.
	test/e2e/run

# By default the race detector sleeps for a second as each package's tests end.
test-unit: ## Run the tests that need no API server, network or outside data, with the race detector.
	TEST_DATA=none GORACE=atexit_sleep_ms=0 $(GOTEST) -race -short $$(go list ./... | grep -v '^$(MODULE)/test/')

test: ## Run the unit tests, and the lifecycles on a real API server.
	$(GOTEST) -p $(PACKAGES_AT_ONCE) $(TESTS)

# These build programs of their own, which go test's cache cannot see.
test-real: ## Run the tests on the real Service Manager, and on the programs that variables name.
	$(GOTEST) -timeout 1h -count=1 -tags real ./test/real/...

test-upgrade: ## Check today's build against each release in the Git history.
	$(GOTEST) -count=1 -tags upgrade ./test/upgrade

fuzz: ## Fuzz each parser for FUZZTIME (1m), or only the targets that match FUZZ.
	tools/fuzz

bench: ## Measure speed and scale beside a baseline, and draw the chart. Options go in BENCH.
	go run ./test/bench $(BENCH)

# From its folder, since only then does go test show the counts of a run that passes.
chaos: ## Run the long schedule of faults. SEED=<n> replays one.
	cd test/conformance && go test -timeout 2h -run TestChaos -chaos $(if $(SEED),-seed $(SEED))

generate: ## Write the deepcopy and managed-resource methods, the CRDs and the API reference.
	find apis -name 'zz_generated.*.go' -delete
	rm -f package/crds/*.yaml
	go generate ./apis
	go run ./tools/apidoc docs/reference/api.md

check-generated: ## Fail if generated files or go.mod are stale.
	@.ci/check-generated

lint: ## Run golangci-lint, go vet and the style check on all code.
	go run ./tools/stylecheck $$(find . -name '*.go')
	.ci/golangci-lint run ./...
	go vet -tags e2e,real,upgrade ./...
	cd test/real/servicemanager && ../../../.ci/golangci-lint run ./... && go vet ./...

reviewable: generate lint test ## Do all that a change needs before review.
