// Package github is the loader for GitHub's own MCP server, hosted or run locally.
// It is not part of the Go API that mcpipe offers.
package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/loopback"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

const defaultImage = "ghcr.io/github/github-mcp-server"

// Loader is the "github" source.
type Loader struct{}

// options leaves nil what the block does not set, so that VS Code's settings can fill it in.
type options struct {
	app
	Host         string    `json:"host"`
	Toolsets     []string  `json:"toolsets"`
	Tools        []string  `json:"tools"`
	ExcludeTools []string  `json:"exclude_tools"`
	Readonly     *bool     `json:"readonly"`
	Lockdown     *bool     `json:"lockdown"`
	Insiders     bool      `json:"insiders"`
	Token        sdk.Value `json:"token"`
	Auth         string    `json:"auth"`
	Local        string    `json:"local"`
	Image        string    `json:"image"`
}

// Describe implements [sdk.Plugin].
func (Loader) Describe() sdk.Description {
	return sdk.Description{
		Name:      "github",
		Summary:   "GitHub's MCP server, for github.com, ghe.com or Enterprise Server",
		Cacheable: true,
		Options: []sdk.Option{
			{Name: "host", Type: sdk.OptionString, Description: "github.com (the default), NAME.ghe.com, or an Enterprise Server"},
			{Name: "toolsets", Type: sdk.OptionList, Description: "Groups of tools to offer"},
			{Name: "tools", Type: sdk.OptionList, Description: "Single tools to offer"},
			{Name: "exclude_tools", Type: sdk.OptionList, Description: "Tools never to offer"},
			{Name: "readonly", Type: sdk.OptionBool, Description: "Leave out every tool that writes"},
			{Name: "lockdown", Type: sdk.OptionBool, Description: "Hide public content from authors without push access"},
			{Name: "insiders", Type: sdk.OptionBool, Description: "Turn on early features"},
			{Name: "token", Type: sdk.OptionValue, Description: "The access token; env.GITHUB_TOKEN by default"},
			{Name: "auth", Type: sdk.OptionString, Description: `"token" (the default), "gh" to ask the gh CLI at each start, or "oauth" to log in with a browser`},
			{Name: "client_id", Type: sdk.OptionString, Description: `Your own app, for auth = "oauth"`},
			{Name: "client_secret", Type: sdk.OptionValue, Description: "That app's secret"},
			{Name: "callback_port", Type: sdk.OptionNumber, Description: "The port in that app's callback URL; 8085 with Docker"},
			{Name: "local", Type: sdk.OptionString, Description: `Run the server here, as "docker" or "binary"; Enterprise Server defaults to "docker"`},
			{Name: "image", Type: sdk.OptionString, Description: `The image for local = "docker"`},
		},
	}
}

// Load implements [sdk.Loader].
func (Loader) Load(_ context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	var result sdk.LoadResult
	var opts options
	if err := request.DecodeOptions(&opts); err != nil {
		return result, err
	}
	host, err := parseHost(opts.Host)
	if err != nil {
		return result, err
	}
	token, err := opts.token(host)
	if err != nil {
		return result, err
	}
	local := opts.Local != "" || host.endpoint == ""
	if err := opts.checkApp(host, local); err != nil {
		return result, err
	}
	server := sdk.Server{
		Name:        cmp.Or(request.Label, "github"),
		Description: "Repositories, issues and pull requests on " + host.name,
		Origin:      sdk.Origin{Details: map[string]string{"host": host.name}},
	}
	if err := opts.defaultToVSCode(request.Settings, &result, server.Origin.Details); err != nil {
		return result, err
	}
	if host.endpoint != "" {
		server.Supersedes = []string{host.endpoint}
	}
	if !local {
		opts.configureHosted(&server, host, token)
	} else if err := opts.configureLocal(&server, host, token); err != nil {
		return result, err
	}
	result.Servers = []sdk.Server{server}
	result.Diagnostics = checkToolsets(opts.Toolsets)
	return result, nil
}

func (o options) token(host host) (sdk.Value, error) {
	switch {
	case o.Auth == "" || o.Auth == "token":
		if len(o.Token) == 0 {
			return sdk.Variable("GITHUB_TOKEN"), nil
		}
		return o.Token, nil
	case o.Auth != "gh" && o.Auth != "oauth":
		return nil, sdk.Diagnostic{Summary: fmt.Sprintf("auth cannot be %q", o.Auth), Remedy: `Use "token", "gh" or "oauth".`}
	case len(o.Token) > 0:
		return nil, sdk.Diagnostic{Summary: fmt.Sprintf("token has no use with auth = %q", o.Auth), Remedy: "Remove one of the two."}
	case o.Auth == "gh":
		return sdk.SecretCommand("gh", "auth", "token", "--hostname", host.name), nil
	}
	return nil, nil
}

// setting is one choice, as the hosted and the local server each spell it.
type setting struct{ header, flag, value string }

func (o options) settings() []setting {
	var set []setting
	list := func(header, flag string, names []string) {
		if len(names) > 0 {
			value := strings.Join(names, ",")
			set = append(set, setting{header, flag + "=" + value, value})
		}
	}
	toggle := func(header, flag string, on *bool) {
		if on != nil && *on {
			set = append(set, setting{header, flag, "true"})
		}
	}
	list("X-MCP-Toolsets", "--toolsets", o.Toolsets)
	list("X-MCP-Tools", "--tools", o.Tools)
	list("X-MCP-Exclude-Tools", "--exclude-tools", o.ExcludeTools)
	toggle("X-MCP-Readonly", "--read-only", o.Readonly)
	toggle("X-MCP-Lockdown", "--lockdown-mode", o.Lockdown)
	toggle("X-MCP-Insiders", "--insiders", &o.Insiders)
	return set
}

func (o options) configureHosted(server *sdk.Server, host host, token sdk.Value) {
	server.Transport = sdk.HTTP
	server.URL = sdk.Text(host.endpoint)
	server.Headers = map[string]sdk.Value{}
	if len(token) > 0 {
		server.Headers["Authorization"] = sdk.Join(sdk.Text("Bearer "), token)
	}
	if o.ClientID != "" || o.CallbackPort != 0 {
		server.OAuth = &sdk.OAuth{ClientID: sdk.Text(o.ClientID), ClientSecret: o.ClientSecret, CallbackPort: int(o.CallbackPort)}
	}
	for _, s := range o.settings() {
		server.Headers[s.header] = sdk.Text(s.value)
	}
}

func (o options) configureLocal(server *sdk.Server, host host, token sdk.Value) error {
	server.Transport = sdk.Stdio
	server.Env = map[string]sdk.Value{}
	var passed []string
	pass := func(name string, value sdk.Value) {
		server.Env[name] = value
		passed = append(passed, "-e", name)
	}
	if len(token) > 0 {
		pass("GITHUB_PERSONAL_ACCESS_TOKEN", token)
	}
	if host.name != publicHost {
		pass("GITHUB_HOST", sdk.Text(host.url))
	}
	o.passLogin(pass)
	var args []string
	switch o.Local {
	case "binary":
		server.Command = sdk.Text("github-mcp-server")
	case "docker", "":
		if strings.HasPrefix(o.Image, "-") {
			return sdk.Diagnostic{Summary: fmt.Sprintf("%q is not the name of an image", o.Image), Remedy: "Write it as " + defaultImage + ":TAG."}
		}
		server.Command = sdk.Text("docker")
		args = []string{"run", "-i", "--rm"}
		if port := o.localCallbackPort(); port != 0 {
			// On any other address, the network could reach the login's callback.
			args = append(args, "-p", fmt.Sprintf("127.0.0.1:%d:%[1]d", port))
		}
		args = slices.Concat(args, passed, []string{cmp.Or(o.Image, defaultImage)})
	default:
		return sdk.Diagnostic{Summary: fmt.Sprintf("local cannot be %q", o.Local), Remedy: `Use "docker" or "binary".`}
	}
	args = append(args, "stdio")
	for _, s := range o.settings() {
		args = append(args, s.flag)
	}
	for _, arg := range args {
		server.Args = append(server.Args, sdk.Text(arg))
	}
	return nil
}

const knownToolsets = `all default context repos issues pull_requests users copilot actions code_quality code_security
	copilot_issue_intents dependabot discussions gists git labels notifications orgs projects secret_protection
	security_advisories stargazers copilot_spaces github_support_docs_search`

// checkToolsets warns of misspelt names, which GitHub ignores without a word.
// It is no error, because GitHub adds toolsets.
func checkToolsets(names []string) sdk.Diagnostics {
	var warnings sdk.Diagnostics
	known := strings.Fields(knownToolsets)
	for _, name := range names {
		if !slices.Contains(known, name) {
			warnings = append(warnings, sdk.Diagnostic{
				Severity: sdk.Warning, Summary: fmt.Sprintf("unknown GitHub toolset %q", name), Remedy: suggest.Remedy(name, known),
			})
		}
	}
	return warnings
}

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
	text = cmp.Or(text, publicHost)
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
	switch {
	case address.Scheme != "https" && (address.Scheme != "http" || !loopback.IsHost(address.Hostname())):
		return host{}, sdk.Diagnostic{Summary: "the token would travel to " + name + " without encryption", Remedy: "Use https in host."}
	case name == publicHost || name == "www."+publicHost || name == "api."+publicHost:
		return host{publicHost, "https://" + publicHost, "https://api.githubcopilot.com/mcp/"}, nil
	case strings.HasSuffix(name, ".ghe.com"):
		name = strings.TrimPrefix(strings.TrimPrefix(name, "copilot-api."), "api.")
		return host{name, "https://" + name, "https://copilot-api." + name + "/mcp"}, nil
	}
	return host{name: name, url: address.Scheme + "://" + name}, nil
}
