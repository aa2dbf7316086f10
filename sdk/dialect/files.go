package dialect

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// File is a place where the client looks for servers.
type File struct {
	// Scope defaults to [sdk.ScopeProject].
	Scope string
	// Path has forward slashes, and starts at the project root or with one of:
	//
	//	~              the home folder
	//	${NAME}        a variable; while it is unset there is no such file
	//	${NAME:-~/x}   a variable, or else that path
	//	<config>       ~/Library/Application Support, %APPDATA%, or $XDG_CONFIG_HOME or ~/.config
	//
	// A * in its last element matches several files, which are read but never written.
	Path string
	// OS limits it to one system, as named by [runtime.GOOS].
	OS string
	// IfPresent says to write to it only if it exists. The emitter takes the
	// first file that exists, or else the first without this mark.
	IfPresent bool
	// IfRoot says that another client has a file of this name. One that exists counts only if it has [Dialect.Root].
	IfRoot bool
	// HidesRest says that, if it exists, the client reads no later file of the scope.
	HidesRest bool
	// MovesRest says that, while its variable is set, the later files of the scope do not count.
	MovesRest bool
	// ReadOnly says that the loader reads it, and the emitter never chooses it.
	ReadOnly bool
}

// Config is one of the client's files, as it is now.
type Config struct {
	Settings sdk.Settings
	// Path is absolute.
	Path string
	// Top is the file's content, or nil if it is missing or does not parse.
	Top *document.Node
	// Workspace is the folder that the client takes for the project. It is the
	// project root, unless the block's path leads into another project.
	Workspace string
	// Targets is [sdk.EmitRequest.Targets] while the file is written.
	Targets []string
}

// Paths returns the absolute paths that the loader reads or looks for, the
// strongest first. They need not exist.
func (d Dialect) Paths(settings sdk.Settings) []string {
	if settings.Path != "" {
		return []string{settings.Path}
	}
	var paths []string
	for _, file := range d.locate(settings, runtime.GOOS) {
		if d.isForeign(file) {
			continue
		}
		if file.isPattern() {
			paths = append(paths, matches(file.Path)...)
		} else {
			paths = append(paths, file.Path)
		}
		if file.HidesRest && exists(file.Path) {
			break
		}
	}
	return distinct(paths)
}

// target returns the file to write, or nothing if the scope has none on this system.
func (d Dialect) target(settings sdk.Settings) string {
	if settings.Path != "" {
		return settings.Path
	}
	fresh := ""
	for _, file := range d.locate(settings, runtime.GOOS) {
		switch {
		case file.isPattern() || file.ReadOnly:
		case exists(file.Path) && !d.isForeign(file):
			return file.Path
		case !file.IfPresent:
			fresh = cmp.Or(fresh, file.Path)
		}
	}
	return fresh
}

// HasRoot reports whether a file parses, and has the place where this client keeps its servers.
func (d Dialect) HasRoot(path string) bool {
	root, _ := document.Read(path, d.formatOf(path), d.Root...)
	return root != nil
}

func (d Dialect) isForeign(file File) bool {
	return file.IfRoot && exists(file.Path) && !d.HasRoot(file.Path)
}

// locate returns the files of a scope on one system, with absolute paths.
func (d Dialect) locate(settings sdk.Settings, goos string) []File {
	var files []File
	for _, file := range d.Files {
		if file.scope() != d.scopeOf(settings) || cmp.Or(file.OS, goos) != goos {
			continue
		}
		file.Path = expandPath(file.Path, settings, goos)
		if file.Path == "" {
			continue
		}
		files = append(files, file)
		if file.MovesRest {
			break
		}
	}
	return files
}

func expandPath(path string, settings sdk.Settings, goos string) string {
	if rest, found := strings.CutPrefix(path, configFolder); found {
		path = configFolderOn(goos) + rest
	}
	if name, fallback, rest := cutVariable(path); name != "" {
		start := cmp.Or(settings.Getenv(name), fallback)
		if start == "" {
			return ""
		}
		path = start + rest
	}
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(settings.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(settings.ProjectRoot, path)
}

const configFolder = "<config>"

func configFolderOn(goos string) string {
	switch goos {
	case "darwin":
		return "~/Library/Application Support"
	case "windows":
		return "${APPDATA:-~/AppData/Roaming}"
	default:
		return "${XDG_CONFIG_HOME:-~/.config}"
	}
}

func cutVariable(path string) (name, fallback, rest string) {
	inner, found := strings.CutPrefix(path, "${")
	if !found {
		return "", "", path
	}
	inner, rest, _ = strings.Cut(inner, "}")
	name, fallback, _ = strings.Cut(inner, ":-")
	return name, fallback, rest
}

// variables names those that move the client's files, and those that the hooks read.
func (d Dialect) variables() []string {
	names := slices.Clone(d.Hooks.Env)
	for _, file := range slices.Concat(d.Files, d.Skills) {
		path := strings.Replace(file.Path, configFolder, configFolderOn(runtime.GOOS), 1)
		name, _, _ := cutVariable(path)
		names = append(names, name)
	}
	return distinct(names)
}

func (d Dialect) scopes() []string {
	var scopes []string
	for _, file := range d.Files {
		scopes = append(scopes, file.scope())
	}
	return distinct(scopes)
}

func (d Dialect) scopeOf(settings sdk.Settings) string {
	if settings.Scope == "" && len(d.Files) > 0 {
		return d.Files[0].scope()
	}
	return settings.Scope
}

func (f File) scope() string { return cmp.Or(f.Scope, sdk.ScopeProject) }

func (f File) isPattern() bool { return strings.Contains(filepath.Base(f.Path), "*") }

// matches is filepath.Glob for the last element only: a project's folder may have brackets in its name.
func matches(pattern string) []string {
	dir, name := filepath.Split(pattern)
	found, _ := fs.Glob(track.DirFS(dir), name)
	for i := range found {
		found[i] = filepath.Join(dir, found[i])
	}
	return found
}

func exists(path string) bool {
	_, err := track.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// open reads a file. The Config is of use even if that fails.
func (d Dialect) open(settings sdk.Settings, path string) (Config, error) {
	settings.Scope = d.scopeOf(settings)
	config := Config{Settings: settings, Path: path, Workspace: d.workspaceOf(settings, path)}
	top, err := d.readTop(config)
	config.Top = top
	return config, err
}

func (d Dialect) readTop(config Config) (*document.Node, error) {
	format := d.formatOf(config.Path)
	// A small file is read whole, which gives better messages when it has no Root.
	if !d.RootOnly || !isLarge(config.Path) {
		return document.Read(config.Path, format)
	}
	if d.Hooks.ForFile != nil {
		d.Hooks.ForFile(&d, &config)
	}
	root, err := document.Read(config.Path, format, d.Root...)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return &document.Node{Kind: document.Object, Line: 1}, nil
	}
	for _, key := range slices.Backward(d.Root) {
		root = &document.Node{Kind: document.Object, Line: 1, Members: []document.Member{{Key: key, Line: root.Line, Value: root}}}
	}
	return root, nil
}

func isLarge(path string) bool {
	info, err := track.Stat(path)
	return err == nil && info.Size() >= 1<<20 //nolint:forbidigo // The caller reads the file, which records its content.
}

func (d Dialect) workspaceOf(settings sdk.Settings, path string) string {
	if settings.Path == "" || settings.Scope != sdk.ScopeProject {
		return settings.ProjectRoot
	}
	for _, file := range d.Files {
		if folder, found := strings.CutSuffix(path, filepath.FromSlash("/"+file.Path)); found {
			return folder
		}
	}
	return settings.ProjectRoot
}

func (d Dialect) formatOf(path string) sdk.Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json", ".jsonc":
		return sdk.JSON
	case ".toml":
		return sdk.TOML
	case ".yaml", ".yml":
		return sdk.YAML
	default:
		return cmp.Or(d.Format, sdk.JSON)
	}
}

// distinct drops repeats and empty strings, and keeps the order.
func distinct(list []string) []string {
	var kept []string
	for _, item := range list {
		if item != "" && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
