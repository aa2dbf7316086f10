#!/bin/sh
# Fuzzes each fuzz target of the module for the given time, one after the other, since `go test -fuzz` takes only one.
set -eu
cd "$(dirname "$0")/.."
fuzztime=${1:?usage: scripts/fuzz.sh DURATION}

# Reading the files is quick, where `go test -list` would link every package's tests.
files=$(go list -f '{{$dir := .Dir}}{{range .TestGoFiles}}{{$dir}}/{{println .}}{{end}}{{range .XTestGoFiles}}{{$dir}}/{{println .}}{{end}}' ./...)
count=0
failed=
IFS='
'
for file in $files; do
  for target in $(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*\*testing\.F).*/\1/p' "$file"); do
    package=.${file#"$PWD"}
    package=${package%/*}
    printf '\n== %s %s\n' "$package" "$target"
    count=$((count + 1))
    # By default, shrinking one long input may take a minute, and so all of the time.
    go test -run '^$' -fuzz "^$target\$" -fuzztime "$fuzztime" -fuzzminimizetime 100x "$package" || failed="$failed$IFS  $package $target"
  done
done

[ "$count" -gt 0 ] || { echo "found no fuzz target" >&2; exit 1; }
[ -z "$failed" ] || { printf '\nFailed:%s\n' "$failed" >&2; exit 1; }
printf '\n%d targets passed.\n' "$count"
