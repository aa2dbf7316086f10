name: mcpipe check
description: Fail when an AI client's MCP file, or the lock file, does not match the pipeline. Or audit those files for secrets and risky servers.
branding: {icon: check-circle, color: blue}

inputs:
  command:
    description: check or audit.
    default: check
  version:
    description: The release to download, such as 1.2.3. Without it, the Action's own commit is built with Go.
  download-url:
    description: Where releases are, as URL/vVERSION/FILE.
    default: https://github.com/mcpipe/mcpipe/releases/download
  working-directory:
    description: The folder to check in.
    default: .
  file:
    description: The pipeline file. By default, the nearest pipeline.hcl.
  targets:
    description: For check, the targets, separated by spaces, commas or lines. By default, all.
  recursive:
    description: For check, every pipeline at or below the folder.
    default: "false"
  offline:
    description: Let no source use the network.
    default: "false"
  live:
    description: For audit, also start the servers and read their tools.
    default: "false"
  fail-on:
    description: For audit, the severity that fails the step, error or warning. By default, error.
  sarif-file:
    description: A file to write SARIF to, from the working directory, in place of annotations.

# Inputs reach the scripts as variables. An expression inside `run` would become shell code.
runs:
  using: composite
  steps:
    - if: inputs.version == ''
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/action/run.sh"
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_FILE: ${{ inputs.file }}
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_RECURSIVE: ${{ inputs.recursive }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_LIVE: ${{ inputs.live }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
