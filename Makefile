export CGO_ENABLED := 0

bin/tools/oapi-codegen: tools/generate.mod
	go build -modfile $< -o $@ github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen

.PHONY: generate
generate: bin/tools/oapi-codegen
	PATH="$(CURDIR)/bin/tools:$$PATH" go generate ./...
