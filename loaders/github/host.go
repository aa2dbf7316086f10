package github

import (
	"net"
	"net/url"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

const publicHost = "github.com"

// host is one installation of GitHub.
type host struct {
	name string
	url  string
	// endpoint is its hosted MCP server. Enterprise Server has none.
	endpoint string
}

// parseHost takes a host's name or its URL.
func parseHost(text string) (host, error) {
	if text == "" {
		text = publicHost
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(strings.ToLower(text))
	if err != nil || address.Hostname() == "" || address.Host[0] == '-' || address.User != nil ||
		strings.Trim(address.Path, "/") != "" || address.RawQuery != "" {
		return host{}, sdk.Diagnostic{
			Summary: "host is not the name of a host",
			Remedy:  `Write it as "octocorp.ghe.com" or "https://github.example.com", with no user and no path.`,
		}
	}
	name := address.Host
	loopback := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	switch {
	case address.Scheme != "https" && (address.Scheme != "http" || !loopback):
		return host{}, sdk.Diagnostic{Summary: "the token would travel to " + name + " without encryption", Remedy: "Use https in host."}
	case name == publicHost || name == "www."+publicHost || name == "api."+publicHost:
		return host{publicHost, "https://" + publicHost, "https://api.githubcopilot.com/mcp/"}, nil
	case strings.HasSuffix(name, ".ghe.com"):
		name = strings.TrimPrefix(strings.TrimPrefix(name, "copilot-api."), "api.")
		return host{name, "https://" + name, "https://copilot-api." + name + "/mcp"}, nil
	}
	return host{name: name, url: address.Scheme + "://" + name}, nil
}
