package clients

import (
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/idna"

	"github.com/mcpipe/mcpipe/internal/wildcard"
)

// matchesURL compares an address with a serverUrl pattern part by part, so that a * in the host never reaches into the path.
func matchesURL(pattern, address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	scheme, rest, hasScheme := strings.Cut(pattern, "://")
	if !hasScheme {
		return wildcard.Match(pattern, address)
	}
	rest, _, _ = strings.Cut(rest, "#")
	authority, location, hasPath := strings.Cut(rest, "/")
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	host := authority
	port := ""
	if colon := strings.LastIndexByte(authority, ':'); colon > strings.LastIndexByte(authority, ']') {
		host = authority[:colon]
		port = authority[colon+1:]
	}
	samePort := wildcard.Match(plainPort(parsed.Scheme, port), plainPort(parsed.Scheme, parsed.Port())) || authority == "*"
	if !samePort || !wildcard.Match(strings.ToLower(scheme), parsed.Scheme) || !wildcard.Match(plainHost(host), plainHost(parsed.Hostname())) {
		return false
	}
	if !hasPath {
		return true
	}
	wanted, err := url.PathUnescape("/" + location)
	if err != nil {
		wanted = "/" + location
	}
	return wildcard.Match(wanted, plainLocation(parsed))
}

func plainHost(host string) string {
	host = strings.ToLower(strings.Trim(host, "[]"))
	if ascii, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false)).ToASCII(host); err == nil {
		host = ascii
	}
	return strings.TrimSuffix(host, ".")
}

func plainPort(scheme, port string) string {
	port = strings.TrimLeft(port, "0")
	if scheme == "http" && port == "80" || scheme == "https" && port == "443" {
		return ""
	}
	return port
}

// plainLocation returns the path without dot segments, and the query.
func plainLocation(address *url.URL) string {
	location := path.Clean("/" + address.Path)
	if location != "/" && strings.HasSuffix(address.Path, "/") {
		location += "/"
	}
	if address.RawQuery == "" {
		return location
	}
	query, err := url.PathUnescape(address.RawQuery)
	if err != nil {
		query = address.RawQuery
	}
	return location + "?" + query
}
