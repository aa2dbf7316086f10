#!/usr/bin/env bash
# Runs the tests as Windows programs under Wine. Usage: test-windows.sh [PACKAGE...] [-- GO TEST FLAG...]
# WITHOUT names folders of test/ to leave out.
set -euo pipefail

# Under Wine every process inherits the output. Were that go test's pipe, one that is left behind would hold it open.
if [ "${1:-}" = --exec ]; then
  output=$(mktemp)
  trap 'cat "$output"; rm "$output"' EXIT
  wine "${@:2}" >"$output" 2>&1
  exit
fi

cd "$(dirname "$0")/.."
programs=$PWD/bin/test-windows
unset MCPIPE_CORPUS # reading it is the same on every system, and slow here

# work takes each job that no other worker has taken. A job is a list of packages.
work() {
  local number=0 status=0 job
  while read -ra job; do
    number=$((number + 1))
    mkdir "$programs/taken/$number" 2>/dev/null || continue
    GOOS=windows MCPIPE_TEST_PROGRAMS="Z:$programs" MCPIPE_TEST_WINE=1 go test -exec "'$PWD/scripts/test-windows.sh' --exec" \
      -short -count=1 -parallel 3 -timeout 30m -vet=off -overlay "$programs/overlay.json" -ldflags='-s -w -checklinkname=0' \
      "${job[@]}" "$@" </dev/null || status=1
  done <"$programs/jobs"
  if mkdir "$programs/taken/both-builds" 2>/dev/null && grep -q test/systems "$programs/jobs"; then
    MCPIPE_FOR_WINDOWS=$programs/mcpipe.exe go test -count=1 -tags external -run UnderWine ./test/systems </dev/null || status=1
  fi
  return $status
}
if [ "${1:-}" = --worker ]; then
  work "${@:2}"
  exit
fi

# Wine has no Go, so the programs that tests start are built here. It maps one whose sections begin at a page, and copies any other.
build_programs() {
  local program
  GOOS=windows go list -f '{{if eq .Name "main"}}{{.ImportPath}}{{end}}' ./cmd/... ./internal/testing/... ./test/... | grep -Ev '/conformance/|/winegit$' |
    GOOS=windows xargs go build -overlay "$programs/overlay.json" -ldflags='-s -w -checklinkname=0' -o "$programs"
  for program in "$programs"/*.exe; do
    x86_64-w64-mingw32-objcopy --file-alignment 4096 "$program"
  done
}

tested_packages() { GOOS=windows go list -f "{{if or .TestGoFiles .XTestGoFiles}}$1{{end}}" "${@:2}"; }

# Wine 8 lacks the call by which Go removes a folder. mcpipe and each test package get a file that asks for the older one.
write_overlay() {
  local name dir
  sed 's/^package .*/package main/' scripts/wine_test.go.tmpl >"$programs/mcpipe.txt"
  printf '{"Replace": {"%s/cmd/mcpipe/overlay.go": "%s"' "$PWD" "$programs/mcpipe.txt"
  while read -r name dir; do
    sed "s/^package .*/package ${name%_test}_test/" scripts/wine_test.go.tmpl >"$programs/$name.go.txt"
    printf ',"%s/overlay_test.go": "%s"' "$dir" "$programs/$name.go.txt"
  done < <(tested_packages '{{.Name}} {{.Dir}}' ./...)
  printf '}}'
}

# The packages' own tests are one job. Of the end-to-end packages, those with the most files come first.
write_jobs() {
  local packages
  packages=$(tested_packages '{{len .TestGoFiles}} {{len .XTestGoFiles}} {{.ImportPath}}' "$@" | awk '{print $1 + $2, $3}' | sort -rn | cut -d' ' -f2)
  sed '\|/test/|d' <<<"$packages" | xargs --no-run-if-empty
  awk -F/ -v without=" ${WITHOUT:-} " '/\/test\// && !index(without, " " $NF " ")' <<<"$packages"
}

packages=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
  packages+=("$1")
  shift
done
rm -rf "$programs"
mkdir -p "$programs/taken"
write_overlay >"$programs/overlay.json"
build_programs
write_jobs "${packages[@]:-./...}" >"$programs/jobs"

# A Windows call is a message to Wine's server, which costs far less on the same core. So each core gets a Wine of its own.
# Without --addr-no-randomize a heap now and then lies where Wine needs a fixed page, and that process does not start.
workers=()
for core in $(lscpu --parse=CPU --online | grep -v '^#' | head -n "$(wc -l <"$programs/jobs")" | head -n 4); do
  taskset --cpu-list "$core" setarch --addr-no-randomize scripts/wine.sh scripts/test-windows.sh --worker "${@:2}" &
  workers+=($!)
done
status=0
for worker in "${workers[@]}"; do
  wait "$worker" || status=1
done
exit $status
