// Package mcpb reads the manifest of an unpacked MCP bundle. It is not part of the Go API that mcpipe offers.
package mcpb

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Read returns the server of the bundle in dir. given returns the options that the user has set.
func Read(dir string, given func(key string) (sdk.Value, bool)) (sdk.Server, error) {
	path := filepath.Join(dir, "manifest.json")
	manifest, err := document.Read(path, sdk.JSON)
	if errors.Is(err, fs.ErrNotExist) {
		return sdk.Server{}, sdk.Diagnostic{Summary: "the bundle has no manifest.json", Remedy: "Pack it with `mcpb pack`."}
	} else if err != nil {
		return sdk.Server{}, err
	}
	base := manifest.Get("server", "mcp_config")
	entry := manifest.Get("server", "entry_point").String()
	override := base.Get("platform_overrides", strings.Replace(runtime.GOOS, "windows", "win32", 1))
	pick := func(key string) *document.Node {
		if node := override.Get(key); node != nil {
			return node
		}
		return base.Get(key)
	}
	name := manifest.Get("name").String()
	command := pick("command").String()
	args := pick("args").Strings()
	if command == "" && entry != "" && manifest.Get("server", "type").String() == "uv" {
		// The host runs a bundle of this type, with the dependencies of its pyproject.toml.
		command = "uv"
		args = []string{"run", "--directory", "${__dirname}", "${__dirname}/" + entry}
	}
	if name == "" || command == "" {
		return sdk.Server{}, sdk.Diagnostic{
			File: path, Line: 1, Summary: "the bundle's manifest lacks name or server.mcp_config.command", Remedy: "Check it with `mcpb validate`.",
		}
	}
	b := bundle{dir: dir}
	// A default sees no options, so that it cannot refer to itself.
	b.config = &UserConfig{Declared: manifest.Get("user_config"), Given: given, Expand: bundle{dir: dir}.expand}
	server := sdk.Server{
		Name: name, Description: manifest.Get("description").String(), Transport: sdk.Stdio,
		Command: b.command(command), Args: b.arguments(args), Env: map[string]sdk.Value{},
		Origin: sdk.Origin{File: path, Line: cmp.Or(base, manifest).Line, Details: map[string]string{"bundle version": manifest.Get("version").String()}},
	}
	for _, env := range []*document.Node{base.Get("env"), override.Get("env")} {
		if env != nil {
			for _, member := range env.Members {
				server.Env[member.Key] = b.expand(member.Value.String())
			}
		}
	}
	if entry != "" && slices.Contains(args, entry) {
		server.Cwd = sdk.LocalPath(dir) // its arguments are relative to the bundle
	}
	if base.Get("platform_overrides") != nil {
		// A path of this machine keeps the server out of a committed file, which would otherwise differ by system.
		server.Env["MCPIPE_BUNDLE"] = sdk.LocalPath(dir)
	}
	server.Inputs = b.config.Inputs(server)
	return server, nil
}

type bundle struct {
	dir    string
	config *UserConfig
}

// command returns the absolute path of a program inside the bundle, and restores the executable bit that zip files often lose.
func (b bundle) command(text string) sdk.Value {
	inside := strings.TrimPrefix(strings.NewReplacer("${/}", "/", "${pathSeparator}", "/").Replace(text), "${__dirname}/")
	if !filepath.IsLocal(inside) || inside == text && !strings.Contains(text, "/") {
		return b.expand(text)
	}
	program := filepath.Join(b.dir, inside)
	info, err := track.Stat(program)
	if err != nil {
		return b.expand(text)
	}
	if info.Mode()&0o100 == 0 {
		_ = os.Chmod(program, 0o755) // If this fails, starting the server reports it.
	}
	return sdk.LocalPath(program)
}

func (b bundle) arguments(texts []string) []sdk.Value {
	var args []sdk.Value
	for _, text := range texts {
		if key, ok := strings.CutPrefix(text, "${user_config."); ok {
			if values, several := b.config.spread(strings.TrimSuffix(key, "}")); several {
				args = append(args, values...)
				continue
			}
		}
		args = append(args, b.expand(text))
	}
	return args
}

func (b bundle) expand(text string) sdk.Value {
	var value sdk.Value
	for {
		before, rest, _ := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return sdk.Join(value, sdk.Text(text))
		}
		value = sdk.Join(value, sdk.Text(before), b.variable(name))
		text = after
	}
}

func (b bundle) variable(name string) sdk.Value {
	switch name {
	case "__dirname":
		return sdk.LocalPath(b.dir)
	case "/", "pathSeparator":
		return sdk.Text("/") // which Windows takes too
	case "HOME":
		return sdk.Home()
	case "DESKTOP", "DOCUMENTS", "DOWNLOADS":
		return sdk.Join(sdk.Home(), sdk.Text("/"+name[:1]+strings.ToLower(name[1:])))
	}
	if key, ok := strings.CutPrefix(name, "user_config."); ok && b.config != nil {
		return b.config.Value(key)
	}
	return sdk.Text("${" + name + "}")
}
