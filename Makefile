# A static binary can be its own contract image.
export CGO_ENABLED := 0
# Copies of the checkout then share the build cache.
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

.PHONY: run test test-full test-kubernetes torture simulate lint generate check-generated dist build

run: build ## Start a local ledger with the demo. ARGS go to `indenture dev`.
	@scripts/install-packages run
	@exec bin/indenture dev --demo $(ARGS)

test: ## Run the quick tests.
	@scripts/install-packages test
	@scripts/go-test ./...

test-full: ## Run the slow ones too: Compose, base images, installs and long fault runs.
	@scripts/install-packages test-full
	@scripts/go-test -tags full -timeout 2h ./...

test-kubernetes: bin/tools/kube-apiserver bin/tools/helm ## Test the runtime for pods and the chart, as root. See docs/guides/kubernetes.md.
	@scripts/install-packages test-kubernetes
	@INDENTURE_TEST_KUBERNETES="$(CURDIR)/bin/tools" scripts/go-test -tags full -p 1 -timeout 1h \
		./services/executor/internal/host/runtime/kubernetes ./test/kubernetes

SEED ?= $(shell date +%s)
FAULTS ?= 500
torture: ## Inject FAULTS faults from SEED under load, and check the ledger. See docs/internals/faults.md.
	@scripts/install-packages test
	@TORTURE_SEED=$(SEED) TORTURE_FAULTS=$(FAULTS) scripts/go-test -v -timeout 0 -run TestPromisesHoldUnderFaults ./test/torture

simulate: FAULTS = 2000000
simulate: ## Inject FAULTS faults from SEED into simulated executors, or show one WORLD. See docs/internals/simulation.md.
	@go run ./services/executor/internal/sim/simulate -seed $(SEED) -faults $(FAULTS) $(if $(WORLD),-world $(WORLD))

lint: bin/tools/golangci-lint check-generated ## Run the linters and type checkers.
	@scripts/install-packages lint
	bin/tools/golangci-lint run ./...
	scripts/lint-scripts

generate: bin/tools/oapi-codegen bin/tools/compile-proto ## Regenerate code and docs from api/spec, .proto files and the settings.
	PATH="$(CURDIR)/bin/tools:$$PATH" go generate ./...

check-generated:
	@scripts/check-generated

dist: ## Build the release archives in dist/.
	scripts/dist "$(VERSION)" dist

build:
	@command -v go >/dev/null || { echo "Go is missing: install it from https://go.dev/dl/" >&2; exit 1; }
	go build -o bin/indenture ./cmd/indenture

bin/tools/oapi-codegen: tools/generate.mod
	go build -modfile $< -o $@ github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen

bin/tools/compile-proto: tools/generate.mod tools/protoc/main.go
	go build -modfile $< -o bin/tools/ google.golang.org/protobuf/cmd/protoc-gen-go google.golang.org/grpc/cmd/protoc-gen-go-grpc
	go build -modfile $< -o $@ tools/protoc/main.go

bin/tools/golangci-lint: tools/lint.mod
	go build -modfile $< -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

# Unoptimised, they compile sooner. Together they still take about a quarter of an hour.
KUBERNETES_FLAGS := $(foreach tree,k8s.io helm.sh sigs.k8s.io,-gcflags='$(tree)/...=-N -l -dwarf=false') \
	-ldflags='-s -w -X k8s.io/component-base/version.gitVersion=v1.34.4'

bin/tools/kube-apiserver: tools/kubernetes/go.mod
	go -C tools/kubernetes build $(KUBERNETES_FLAGS) -o $(CURDIR)/$@ k8s.io/kubernetes/cmd/kube-apiserver

bin/tools/helm: tools/kubernetes/go.mod
	go -C tools/kubernetes build $(KUBERNETES_FLAGS) -o $(CURDIR)/$@ helm.sh/helm/v3/cmd/helm
