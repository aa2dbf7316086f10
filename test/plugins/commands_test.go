package plugins

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestInstalledPluginsAreFoundButNotInTheWorkingFolder(t *testing.T) {
	project := testkit.NewProject(t, map[string]string{"pipeline.hcl": `source "acme" {}`})
	project.Env = append(project.Env, "PATH=.", "XDG_DATA_HOME="+project.Path("~/data"))
	testkit.Install(t, testkit.Build(t, badPlugin), project.Path("mcpipe-loader-acme"))
	testkit.Contains(t, project.Run(1, "list").Stderr, "pipeline.hcl:1", "acme")

	testkit.Install(t, testkit.Build(t, badPlugin), project.Path("~/data/mcpipe/plugins/mcpipe-loader-acme"))
	testkit.Contains(t, project.Run(0, "list").Stdout, "from-acme")
	testkit.Contains(t, project.Run(0, "plugin", "list").Stdout, "acme", "1.2.3", "retries", "claude-sdk", "reserved")
	testkit.Contains(t, project.Run(0, "plugin", "list", "acme").Stdout, "How often to try", "ACME_REGION", filepath.Join("mcpipe", "plugins"))
	testkit.Contains(t, project.Run(0, "plugin", "test", "loader", "acme").Stdout, "determinism")
	project.Run(1, "plugin", "list", "nothing")
}

func TestOptionsAreCheckedWithTheirLine(t *testing.T) {
	for option, want := range map[string]string{`retires = 1`: "retries", `retries = "often"`: "number"} {
		project := testkit.NewProject(t, map[string]string{"pipeline.hcl": declare(t, "loader", "") + "source \"acme\" {\n" + option + "\n}"})
		testkit.Contains(t, project.Run(1, "list").Stderr, "pipeline.hcl:6", want)
	}
}

func TestADeclaredEnvLimitsVariables(t *testing.T) {
	for env, want := range map[string]string{``: `"region=north"`, `env = ["ACME_REGION"]`: `"region=north"`, `env = []`: `"region="`} {
		project := testkit.NewProject(t, map[string]string{"pipeline.hcl": declare(t, "loader", env) + `source "acme" {}`})
		project.Env = append(project.Env, "ACME_REGION=north")
		testkit.Contains(t, project.Run(0, "list", "--json").Stdout, want)
	}
}

func TestListGoesOnPastABrokenPlugin(t *testing.T) {
	project := testkit.NewProject(t, map[string]string{"pipeline.hcl": declare(t, "loader", ""), "fault": "print junk"})
	result := project.Run(1, "plugin", "list")
	testkit.Contains(t, result.Stdout, "cursor")
	testkit.Contains(t, result.Stderr, `plugin "acme" printed "junk"`)
}

func TestEveryBuiltinPassesPluginTest(t *testing.T) {
	project := testkit.NewProject(t, nil)
	var listing struct {
		Plugins []struct{ Kind, Name, Origin string }
	}
	if err := json.Unmarshal([]byte(project.Run(0, "plugin", "list", "--json").Stdout), &listing); err != nil || len(listing.Plugins) < 8 {
		t.Fatalf("got %+v, %v", listing, err)
	}
	for _, plugin := range listing.Plugins {
		if plugin.Origin == "built-in" && (!testing.Short() || plugin.Name == "cursor") {
			t.Run(plugin.Kind+" "+plugin.Name, func(t *testing.T) {
				t.Parallel()
				testkit.NewProject(t, nil).Run(0, "plugin", "test", "--offline", plugin.Kind, plugin.Name)
			})
		}
	}
}

func TestPluginTestFindsFaults(t *testing.T) {
	program := testkit.Build(t, badPlugin)
	project := testkit.NewProject(t, nil)
	project.Run(0, "plugin", "test", "--option", "retries=3", "--", program)
	testkit.Contains(t, project.Run(1, "plugin", "test", "--", program, "emitter").Stdout, "was lost")
	for fault, want := range map[string]string{"random": "different results", "crash": "out of cheese"} {
		project.Write("fault", fault)
		testkit.Contains(t, project.Run(1, "plugin", "test", "--json", "--", program).Stdout, want, `"failed"`)
	}
	for _, args := range [][]string{{}, {"--"}, {"acme"}, {"--option", "retries=often", "--", program}, {"--option", "x=1", "--", program}, {"--scope", "x", "--", program}} {
		project.Run(2, append([]string{"plugin", "test"}, args...)...)
	}
}

func TestPluginNewRefusesBadInput(t *testing.T) {
	project := testkit.NewProject(t, map[string]string{"mcpipe-loader-taken/main.go": "mine"})
	project.Run(2, "plugin", "new", "source", "acme")
	project.Run(2, "plugin", "new", "loader", "../acme")
	testkit.Contains(t, project.Run(1, "plugin", "new", "loader", "acme", "--sdk", ".").Stderr, "not a clone")
	testkit.Contains(t, project.Run(1, "plugin", "new", "loader", "taken", "--sdk", testkit.Root()).Stderr, "not empty")
}
