package dialect

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
)

func TestPathsOnEachSystem(t *testing.T) {
	top := t.TempDir()
	at := func(path string) string { return filepath.Join(top, path) }
	for _, test := range []struct{ path, goos, variable, want string }{
		{".a/mcp.json", "linux", "", at("project/.a/mcp.json")},
		{"~/.a.json", "windows", "", at("home/.a.json")},
		{"<config>/A/a.json", "linux", "", at("home/.config/A/a.json")},
		{"<config>/A/a.json", "linux", "XDG_CONFIG_HOME", at("moved/A/a.json")},
		{"<config>/A/a.json", "darwin", "XDG_CONFIG_HOME", at("home/Library/Application Support/A/a.json")},
		{"<config>/A/a.json", "windows", "", at("home/AppData/Roaming/A/a.json")},
		{"<config>/A/a.json", "windows", "APPDATA", at("moved/A/a.json")},
		{"${A_HOME:-~}/a.json", "linux", "", at("home/a.json")},
		{"${A_HOME:-~/.a}/a.json", "linux", "A_HOME", at("moved/a.json")},
		{"${A_FILE}", "linux", "A_FILE", at("moved")},
		{"${A_FILE}", "linux", "", ""},
	} {
		settings := sdk.Settings{ProjectRoot: at("project"), Home: at("home"), Env: map[string]string{test.variable: at("moved")}}
		if got := expandPath(test.path, settings, test.goos); got != test.want {
			t.Errorf("%s on %s with %q set: got %s, want %s", test.path, test.goos, test.variable, got, test.want)
		}
	}
	d := Dialect{Files: []File{{Path: "a", OS: "darwin"}, {Path: "b", OS: "windows"}, {Path: "c", Scope: sdk.ScopeUser}}}
	if files := d.locate(sdk.Settings{}, "windows"); len(files) != 1 || files[0].Path != "b" {
		t.Errorf("on Windows: %v", files)
	}
}

func TestChoiceAmongFiles(t *testing.T) {
	d := Dialect{Files: []File{{Path: "old.json", IfPresent: true, HidesRest: true}, {Path: "new.json"}, {Path: "more-*.json"}}}
	root := filepath.Join(t.TempDir(), "[odd]")
	if runtime.GOOS != "windows" {
		root += "*"
	}
	if err := os.Mkdir(root, 0o755); err != nil {
		t.Fatal(err)
	}
	settings := sdk.Settings{ProjectRoot: root}
	for _, step := range []struct {
		create, written string
		read            []string
	}{
		{"more-1.json", "new.json", []string{"old.json", "new.json", "more-1.json"}},
		{"old.json", "old.json", []string{"old.json"}},
	} {
		if err := os.WriteFile(filepath.Join(root, step.create), nil, 0o644); err != nil {
			t.Fatal(err)
		}
		var read []string
		for _, path := range d.Paths(settings) {
			read = append(read, filepath.Base(path))
		}
		if written := filepath.Base(d.target(settings)); written != step.written || !slices.Equal(read, step.read) {
			t.Errorf("with %s: writes %s and reads %v", step.create, written, read)
		}
	}
}
