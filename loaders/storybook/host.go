package storybook

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/joho/godotenv"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Scripts run under a numbered name, since a source map would mangle a path.
const scriptPrefix = "user-script-"

// host is all that a main file can do outside its interpreter: its exported
// methods, which runtime.js and node.js call. None writes or connects.
type host struct {
	vm *goja.Runtime
	// root is where Storybook is taken to run: the folder above its configuration.
	root      string
	scripts   []string
	files     []string
	variables []string
}

// Compile returns a module's code as a function.
func (h *host) Compile(path, source string) (goja.Value, error) {
	h.scripts = append(h.scripts, path)
	program, err := compile(path, scriptPrefix+strconv.Itoa(len(h.scripts)-1), source)
	if err != nil {
		return nil, err
	}
	return h.vm.RunProgram(program)
}

// Locate finds the file that a relative import means, or returns "".
func (h *host) Locate(dir, name string) string {
	path := h.Resolve(dir, name)
	extension := filepath.Ext(path)
	asTypeScript := strings.TrimSuffix(path, extension) + strings.Replace(extension, "js", "ts", 1)
	candidates := slices.Concat([]string{path, asTypeScript}, withExtensions(path), []string{path + ".json"}, withExtensions(filepath.Join(path, "index")))
	if at := slices.IndexFunc(candidates, isFile); at >= 0 {
		return candidates[at]
	}
	h.files = append(h.files, path)
	return ""
}

func (h *host) Read(name string) (string, error) {
	path := h.watch(name)
	switch info, err := track.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	data, err := track.ReadFile(path)
	if errors.Is(err, depend.ErrTooLarge) {
		return "", syntax.TooLarge(path)
	}
	if err != nil {
		return "", err
	}
	source, err := syntax.Decode(path, data)
	if err != nil {
		return "", err
	}
	return string(source.Text), nil
}

func (h *host) Exists(name string) bool {
	_, err := track.Stat(h.watch(name))
	return err == nil
}

func (h *host) List(name string) ([]string, error) {
	entries, err := track.ReadDir(h.watch(name))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Dotenv returns the variables of a file, and none if it is missing.
func (h *host) Dotenv(name string) (map[string]string, error) {
	if !h.Exists(name) {
		return map[string]string{}, nil
	}
	text, err := h.Read(name)
	if err != nil {
		return nil, err
	}
	variables, err := godotenv.Unmarshal(text)
	if err != nil {
		return nil, fmt.Errorf("%s does not parse", name) // err quotes the file's secrets
	}
	return variables, nil
}

func (h *host) NoteVariable(name string) { h.variables = append(h.variables, name) }

// DependOn and DependOnAll tell mcpipe's cache which variables the refs depend on.
func (*host) DependOn(name string) { depend.OnVariable(name) }

func (*host) DependOnAll() { track.Uncacheable() }

func (h *host) Resolve(names ...string) string {
	path := h.root
	for _, name := range names {
		if filepath.IsAbs(name) {
			path = ""
		}
		path = filepath.Join(path, name)
	}
	return path
}

func (*host) Join(names ...string) string { return filepath.Join(names...) }

func (*host) Dirname(path string) string { return filepath.Dir(filepath.Clean(path)) }

func (*host) Basename(path string) string { return filepath.Base(path) }

func (*host) FileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func (*host) FilePath(location string) (string, error) {
	if !strings.HasPrefix(location, "file:") {
		return location, nil
	}
	address, err := url.Parse(location)
	if err != nil {
		return "", err
	}
	if path := filepath.FromSlash(strings.TrimPrefix(address.Path, "/")); filepath.IsAbs(path) {
		return path, nil // it begins with a drive
	}
	return address.Path, nil
}

func (h *host) watch(name string) string {
	path := h.Resolve(name)
	h.files = append(h.files, path)
	return path
}

func sortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
