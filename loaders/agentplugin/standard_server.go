package agentplugin

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpipe/mcpipe/internal/loopback"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

const (
	rootPlaceholder = "${" + standardRootVariable + "}"
	dataPlaceholder = "${" + standardDataVariable + "}"
)

// standardFolders are the folders that a standard plugin's servers may refer to.
type standardFolders struct {
	root string
	home string
	// data starts at home, and has forward slashes.
	data string
}

// server reads one entry of mcp.json. Its error is a clause that follows "because".
func (f standardFolders) server(entry document.Member) (sdk.Server, error) {
	if entry.Key == "" {
		return sdk.Server{}, errors.New("it has no name")
	}
	switch entry.Value.Get("type").String() {
	case "stdio":
		return f.stdioServer(entry.Value)
	case "streamable-http":
		return remoteServer(entry.Value, sdk.HTTP)
	case "sse":
		return remoteServer(entry.Value, sdk.SSE)
	}
	return sdk.Server{}, errors.New(`its type is not "stdio", "streamable-http" or "sse"`)
}

// checkFields holds an entry to the given fields, and each to its kind.
func checkFields(entry *document.Node, fields ...string) error {
	if key := unknownKey(entry, fields...); key != "" {
		return fmt.Errorf("a server of its type has no field %q", key)
	}
	for _, member := range entry.Members {
		fits := isText
		wanted := "a string"
		switch member.Key {
		case "args":
			fits = isTextList
			wanted = "a list of strings"
		case "env", "headers":
			fits = isTextMap
			wanted = "an object of strings"
		}
		if !fits(member.Value) {
			return fmt.Errorf("its %q is not %s", member.Key, wanted)
		}
	}
	return nil
}

func (f standardFolders) stdioServer(entry *document.Node) (sdk.Server, error) {
	if err := checkFields(entry, "type", "command", "args", "env", "cwd"); err != nil {
		return sdk.Server{}, err
	}
	command, commandErr := f.command(entry.Get("command").String())
	cwd, cwdErr := f.workingFolder(cmp.Or(entry.Get("cwd").String(), rootPlaceholder))
	if err := cmp.Or(commandErr, cwdErr); err != nil {
		return sdk.Server{}, err
	}
	server := sdk.Server{
		Transport: sdk.Stdio, Command: command, Cwd: cwd,
		Env: map[string]sdk.Value{standardRootVariable: f.expand(rootPlaceholder), standardDataVariable: f.expand(dataPlaceholder)},
	}
	for _, arg := range entry.Get("args").Strings() {
		server.Args = append(server.Args, f.expand(arg))
	}
	for _, variable := range membersOf(entry.Get("env")) {
		if variable.Key == standardRootVariable || variable.Key == standardDataVariable {
			return sdk.Server{}, fmt.Errorf("its env sets %s, which only the client may set", variable.Key)
		}
		server.Env[variable.Key] = f.expand(variable.Value.Text)
	}
	return server, nil
}

func (f standardFolders) command(text string) (sdk.Value, error) {
	if !strings.HasPrefix(text, "./") {
		if text == "" || strings.ContainsAny(text, "/\\ \t") {
			return nil, errors.New("its command is neither one program's name nor a path that begins with ./")
		}
		return sdk.Text(text), nil
	}
	path := filepath.Join(f.root, text)
	if !staysInside(f.root, path) {
		return nil, errors.New("its command is outside the plugin")
	}
	return sdk.LocalPath(path), nil
}

func (f standardFolders) workingFolder(text string) (sdk.Value, error) {
	first, rest, hasSlash := strings.Cut(text, "/")
	switch {
	case first == rootPlaceholder || first == "." && hasSlash:
		if path := filepath.Join(f.root, rest); staysInside(f.root, path) {
			return sdk.LocalPath(path), nil
		}
		return nil, errors.New("its cwd is outside the plugin")
	case first == dataPlaceholder:
		if data := filepath.Join(f.home, f.data); staysInside(data, filepath.Join(data, rest)) {
			return f.expand(text), nil
		}
		return nil, errors.New("its cwd is outside the plugin's data folder")
	}
	return nil, fmt.Errorf("its cwd does not begin with ./, %s or %s", rootPlaceholder, dataPlaceholder)
}

// expand fills in the two placeholders. Whatever else looks like one is text.
func (f standardFolders) expand(text string) sdk.Value {
	var value sdk.Value
	for i, between := range strings.Split(text, rootPlaceholder) {
		if i > 0 {
			value = sdk.Join(value, sdk.LocalPath(f.root))
		}
		for j, piece := range strings.Split(between, dataPlaceholder) {
			if j > 0 {
				value = sdk.Join(value, sdk.Home(), sdk.Text("/"+f.data))
			}
			value = sdk.Join(value, sdk.Text(piece))
		}
	}
	return value
}

func remoteServer(entry *document.Node, transport sdk.Transport) (sdk.Server, error) {
	address := entry.Get("url").String()
	if err := cmp.Or(checkFields(entry, "type", "url", "headers"), checkURL(address)); err != nil {
		return sdk.Server{}, err
	}
	server := sdk.Server{Transport: transport, URL: sdk.Text(address), Headers: map[string]sdk.Value{}}
	seen := map[string]bool{}
	for _, header := range membersOf(entry.Get("headers")) {
		name := strings.ToLower(header.Key)
		if seen[name] || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(header.Value.Text) {
			return sdk.Server{}, fmt.Errorf("its header %q is repeated, or is not valid in HTTP", header.Key)
		}
		seen[name] = true
		server.Headers[header.Key] = sdk.Text(header.Value.Text)
	}
	return server, nil
}

func checkURL(text string) error {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("its url is not an HTTP or HTTPS address")
	case address.User != nil || strings.Contains(text, "#"):
		return errors.New("its url has a user or a fragment")
	case address.Scheme == "http" && !loopback.IsHost(address.Hostname()):
		return errors.New("its url is not on this machine, and does not use HTTPS")
	}
	return nil
}
