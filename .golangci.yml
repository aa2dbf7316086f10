version: "2"
run:
  build-tags: [external]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        plugins-use-only-the-sdk:
          files: ["**/loaders/**", "**/emitters/**", "**/clients/*.go", "**/sdk/**", "!$test", "!**/test/**"]
          deny:
            - pkg: github.com/mcpipe/mcpipe/core
              desc: a built-in plugin may use only what a third party can
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mcpipe/mcpipe]
