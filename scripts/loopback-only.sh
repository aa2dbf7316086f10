#!/bin/sh
# Runs a command in a network that has only loopback, so that other people's programs reach nothing. Linux only.
set -eu
go mod download
flags=--net
[ "$(id -u)" = 0 ] || flags="--map-root-user --net"
# shellcheck disable=SC2086
exec unshare $flags sh -c 'ip link set lo up && exec "$@"' sh "$@"
