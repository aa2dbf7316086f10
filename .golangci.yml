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
    - forbidigo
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
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^(exec\.Command(Context)?|os\.StartProcess|syscall\.(ForkExec|StartProcess))$', msg: "start programs with internal/process"}
        - pattern: '^(os\.(ReadFile|ReadDir|Open|OpenFile|OpenRoot|OpenInRoot|Stat|Lstat|Readlink|DirFS)|filepath\.(EvalSymlinks|Glob|Walk|WalkDir)|(fs|os)\.FileInfo\.(Size|ModTime))$'
          msg: "the reply cache must know of each read: use sdk/track, or internal/depend in the core"
        - {pattern: '^(os\.(Getenv|LookupEnv|ExpandEnv)|sdk\.(Settings|LoadRequest|EmitRequest)\.Env)$', msg: "the reply cache must know of each read: use Settings.Getenv, or internal/depend in the core"}
        - pattern: '^(time\.(Now|Since|Until)|exec\.LookPath|os\.(Hostname|UserHomeDir|Getwd)|user\.Current|http\.(Get|Post|NewRequest.*)|net\.(Dial|Lookup).*)$'
          msg: "the reply cache must know of each read: call track.Uncacheable"
    depguard:
      rules:
        plugins:
          files: ["**/loaders/**", "**/emitters/**", "**/clients/*.go", "**/sdk/**", "!$test", "!**/test/**"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/core, desc: "a built-in plugin may use only what a third party can"}
        core:
          files: ["**/core/**", "!$test"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/clients, desc: "the core knows plugins by their descriptions"}
            - {pkg: github.com/mcpipe/mcpipe/loaders, desc: "the core knows plugins by their descriptions"}
            - {pkg: github.com/mcpipe/mcpipe/emitters, desc: "the core knows plugins by their descriptions"}
            - {pkg: github.com/spf13/cobra, desc: "flags belong in cmd/mcpipe"}
        below-app:
          files: ["**/core/**", "!**/core/app/**", "!**/core/ui/**", "!$test"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/core/app, desc: "only the command line and the page call core/app"}
        pipeline:
          files: ["**/core/pipeline/**", "!$test"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/core/authoring, desc: "authoring is built on the pipeline"}
            - {pkg: github.com/mcpipe/mcpipe/core/inspect, desc: "inspection is built on the pipeline"}
        stages:
          files: ["**/core/pipeline/*/**", "!$test"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/core/pipeline$, desc: "the runner calls the stages"}
            - {pkg: github.com/mcpipe/mcpipe/core/host, desc: "a stage takes plain data, and no process"}
            - {pkg: github.com/mcpipe/mcpipe/core/mcp, desc: "a stage takes plain data, and no session"}
        below-pipeline:
          files: ["**/core/mcp/**", "**/core/host/**", "**/core/builtin/**", "**/core/resolve/**", "**/core/secret/**", "!$test"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/core/pipeline, desc: "the pipeline is built on this package"}
            - {pkg: github.com/mcpipe/mcpipe/core/authoring, desc: "the pipeline is built on this package"}
            - {pkg: github.com/mcpipe/mcpipe/core/inspect, desc: "the pipeline is built on this package"}
        internal:
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/core, desc: "the SDK uses internal/ too"}
        test-kits:
          files: ["!$test", "!**/test/**", "!**/internal/testing/**", "!**/loadertest/**"]
          deny:
            - {pkg: github.com/mcpipe/mcpipe/internal/testing, desc: "test kits stay out of the program"}
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path: '(_test\.go$|^test/|^internal/(process|testing)/|^examples/)'}
      - {linters: [forbidigo], text: 'the reply cache', path-except: '^(clients|loaders|emitters|sdk/(dialect|document)|core/pipeline|core/resolve|internal/(composition|gitrepo|managed|mcpb|mcpregistry))/'}
      - {linters: [forbidigo], text: 'the reply cache', path: '^core/pipeline/(config/(find|below)|plan/(\w*apply|undo)|state/undo|tree/replace)\.go$'} # these find pipelines, or write
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mcpipe/mcpipe]
