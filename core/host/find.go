package host

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// Origin says how a plugin was found.
type Origin string

// The origins, in the order in which a name is looked for.
const (
	OriginDeclared  Origin = "pipeline"
	OriginBuiltin   Origin = "built-in"
	OriginInstalled Origin = "installed"
)

// Program is a plugin that was found and not yet started.
type Program struct {
	// Kind is empty when the plugin may be of either kind.
	Kind   sdk.Kind
	Name   string
	Origin Origin
	// Declared has no Command for a built-in.
	Declared
}

// UnknownError says that no plugin has the wanted kind and name.
type UnknownError struct {
	Kind sdk.Kind
	Name string
	// Known holds the sorted names of the plugins of this kind.
	Known []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("no %s is named %q: it is not built in, no plugin block declares it, and no program %s is in the plugin folder or on PATH",
		e.Kind, e.Name, programPrefix(e.Kind)+e.Name)
}

func programPrefix(kind sdk.Kind) string { return "mcpipe-" + string(kind) + "-" }

func (h *Host) find(kind sdk.Kind, name string) (Program, error) {
	if declared, ok := h.Declared[name]; ok {
		return Program{Kind: kind, Name: name, Origin: OriginDeclared, Declared: declared}, nil
	}
	if findBuiltin(h.Builtins, kind, name) != nil {
		return Program{Kind: kind, Name: name, Origin: OriginBuiltin}, nil
	}
	depend.Uncacheable() // This search is not recorded.
	for _, dir := range h.searchPath() {
		if program, ok := installedIn(dir, kind, name); ok {
			return program, nil
		}
	}
	unknown := &UnknownError{Kind: kind, Name: name}
	for _, program := range h.Programs() {
		if program.Kind == kind || program.Kind == "" {
			unknown.Known = append(unknown.Known, program.Name)
		}
	}
	slices.Sort(unknown.Known)
	return Program{}, unknown
}

// Programs lists every plugin that can be found by name, and starts none.
func (h *Host) Programs() []Program {
	var programs []Program
	add := func(program Program) {
		shadows := func(p Program) bool { return p.Name == program.Name && (p.Kind == "" || p.Kind == program.Kind) }
		if !slices.ContainsFunc(programs, shadows) {
			programs = append(programs, program)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.Declared)) {
		add(Program{Name: name, Origin: OriginDeclared, Declared: h.Declared[name]})
	}
	kinds := []sdk.Kind{sdk.KindLoader, sdk.KindEmitter}
	for _, plugin := range h.Builtins {
		for _, kind := range kinds {
			if isKind(plugin, kind) {
				add(Program{Kind: kind, Name: plugin.Describe().Name, Origin: OriginBuiltin})
			}
		}
	}
	for _, dir := range h.searchPath() {
		entries, _ := os.ReadDir(dir) // PATH often names folders that are gone.
		for _, entry := range entries {
			for _, kind := range kinds {
				name, ok := strings.CutPrefix(entry.Name(), programPrefix(kind))
				if !ok {
					continue
				}
				if runtime.GOOS == "windows" {
					name = strings.TrimSuffix(name, filepath.Ext(name))
				}
				if program, ok := installedIn(dir, kind, name); ok {
					add(program)
				}
			}
		}
	}
	return programs
}

// searchPath leaves out relative folders, through which a cloned repository could supply a plugin.
func (h *Host) searchPath() []string {
	dirs := append([]string{h.PluginDir}, filepath.SplitList(os.Getenv("PATH"))...)
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func installedIn(dir string, kind sdk.Kind, name string) (Program, bool) {
	if name == "" || strings.ContainsAny(name, `/\`) {
		return Program{}, false
	}
	path, err := exec.LookPath(filepath.Join(dir, programPrefix(kind)+name))
	return Program{Kind: kind, Name: name, Origin: OriginInstalled, Declared: Declared{Command: []string{path}}}, err == nil
}
