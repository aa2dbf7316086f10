// Package loopback tells which hosts are this machine.
package loopback

import (
	"net/netip"
	"strings"
)

// IsHost goes by the text alone: a name that only resolves to this machine does not count.
func IsHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
