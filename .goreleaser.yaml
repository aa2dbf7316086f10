version: 2
project_name: mcpipe

# goreleaser wants dist/ empty after these hooks, so what they make goes to bin/release/.
before:
  hooks:
    - rm -rf bin/release
    - env SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go test -count=1 ./cmd/mcpipe -run ^TestManual$ -manual ../../bin/release
    - gzip -9nr bin/release/man
    - node packaging/npm/pack.js bin/release/npm {{ .Version }}

builds:
  - main: ./cmd/mcpipe
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath, -buildvcs=true] # The version comes from git, whatever GOFLAGS says.
    ldflags: ["-s -w"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: node packaging/npm/pack.js bin/release/npm {{ .Version }} {{ .Os }} {{ .Arch }} "{{ .Path }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs
      - examples/quickstart/pipeline.hcl # not the whole folder, where a run leaves its files
      - examples/quickstart/.vscode
      - examples/quickstart/plugins
      - proto/**/*.proto
      - {src: bin/release/completions/*, dst: completions}
      - {src: bin/release/man/*, dst: man}

nfpms:
  - formats: [deb, rpm, apk]
    description: &description One list of MCP servers for all of a team's AI coding clients
    homepage: &homepage https://github.com/mcpipe/mcpipe
    maintainer: The mcpipe authors <mcpipe@users.noreply.github.com>
    license: Apache-2.0
    section: devel
    recommends: [git]
    mtime: "{{ .CommitDate }}"
    contents:
      - {src: LICENSE, dst: /usr/share/doc/mcpipe/copyright}
      - {src: README.md, dst: /usr/share/doc/mcpipe/README.md}
      - {src: docs/*, dst: /usr/share/doc/mcpipe/docs/}
      - {src: bin/release/man/*, dst: /usr/share/man/man1/}
      - {src: bin/release/completions/mcpipe.bash, dst: /usr/share/bash-completion/completions/mcpipe}
      - {src: bin/release/completions/mcpipe.fish, dst: /usr/share/fish/vendor_completions.d/mcpipe.fish}
      - {src: bin/release/completions/_mcpipe, dst: /usr/share/zsh/vendor-completions/_mcpipe, packager: deb}
      - {src: bin/release/completions/_mcpipe, dst: /usr/share/zsh/site-functions/_mcpipe, packager: rpm}
      - {src: bin/release/completions/_mcpipe, dst: /usr/share/zsh/site-functions/_mcpipe, packager: apk}

# A draft's files cannot be downloaded, so publish.yml uploads the two manifests once the release is public.
homebrew_casks:
  - description: *description
    homepage: *homepage
    repository: {owner: mcpipe, name: homebrew-tap}
    skip_upload: true
    manpages: [man/mcpipe.1.gz]
    completions:
      bash: completions/mcpipe.bash
      zsh: completions/_mcpipe
      fish: completions/mcpipe.fish
    caveats: mcpipe is not notarized. If macOS refuses to start it, allow it under Privacy & Security in System Settings.

scoops:
  - description: *description
    homepage: *homepage
    license: Apache-2.0
    repository: {owner: mcpipe, name: scoop-bucket}
    skip_upload: true

# npm, dpkg, rpm and apk all accept this form, and sort it between the last release and the next.
snapshot:
  version_template: "{{ incpatch .Version }}-pre{{ .Timestamp }}"

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: bin/release/npm/*.tgz

release:
  draft: true
  prerelease: auto
  github:
    owner: mcpipe
    name: mcpipe
  extra_files:
    - glob: bin/release/npm/*.tgz
    - glob: dist/homebrew/Casks/mcpipe.rb
    - glob: dist/scoop/mcpipe.json
