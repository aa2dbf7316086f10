version: 2
project_name: mcpipe

builds:
  - main: ./cmd/mcpipe
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true] # The version comes from git, whatever GOFLAGS says.
    ldflags: ["-s -w"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs
      - examples/quickstart
      - proto/**/*.proto

checksum:
  name_template: checksums.txt

release:
  draft: true
  github:
    owner: mcpipe
    name: mcpipe
