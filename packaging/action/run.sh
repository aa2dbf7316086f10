#!/usr/bin/env bash
# Runs `mcpipe check` or `mcpipe audit`. action.yml sets the INPUT_ variables.
set -euo pipefail

fail() {
  echo "Error: $1" >&2
  exit 2
}

case $INPUT_COMMAND in
  check | audit) args=("$INPUT_COMMAND") ;;
  *) fail "the input command must be check or audit" ;;
esac

# add_switch NAME VALUE turns a true input into the flag of the same name.
add_switch() {
  case $2 in
    true | True | TRUE) args+=("--$1") ;;
    false | False | FALSE | '') ;;
    *) fail "the input $1 must be true or false" ;;
  esac
}

# With a format, mcpipe keeps the servers' text from giving commands to the runner.
if [ -n "$INPUT_SARIF_FILE" ]; then
  args+=(--format=sarif)
else
  args+=(--format=github)
fi
add_switch recursive "$INPUT_RECURSIVE"
add_switch offline "$INPUT_OFFLINE"
# shellcheck disable=SC2153 # This is no misspelling of INPUT_FILE.
add_switch live "$INPUT_LIVE"
if [ -n "$INPUT_FILE" ]; then
  args+=("--file=$INPUT_FILE")
fi
if [ -n "$INPUT_FAIL_ON" ]; then
  args+=("--fail-on=$INPUT_FAIL_ON")
fi
set -o noglob
for target in ${INPUT_TARGETS//,/ }; do
  args+=("--target=$target")
done

if [ -n "$INPUT_SARIF_FILE" ]; then
  exec >"$INPUT_SARIF_FILE"
fi
exec mcpipe "${args[@]}"
