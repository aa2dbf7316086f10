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
