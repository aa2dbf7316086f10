package pipeline_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testkit"
)

func readme(t *testing.T) string {
	data, err := os.ReadFile(filepath.Join(testkit.Root(), "README.md"))
	must(t, err)
	return string(data)
}

func TestReadmeShowsTheExamplesRealOutput(t *testing.T) {
	example := filepath.Join(testkit.Root(), "examples", "quickstart")
	inputs := files{}
	for name, content := range tree(t, example, false) {
		if name == "pipeline.hcl" || strings.HasPrefix(name, "plugins/") || strings.HasPrefix(name, ".vscode/") {
			inputs["examples/quickstart/"+name] = content
		}
	}
	p := testkit.NewProject(t, inputs)
	testkit.Contains(t, readme(t), p.Run(0, "run", "examples/quickstart/pipeline.hcl").Stdout, inputs["examples/quickstart/pipeline.hcl"])
}

// A source in the docs names files and hosts that are not here, so only mistakes in the pipeline itself count.
func TestPipelinesInTheDocsAreValid(t *testing.T) {
	pages := tree(t, filepath.Join(testkit.Root(), "docs"), false)
	pages["README.md"] = readme(t)
	blocks := regexp.MustCompile("(?s)```hcl\n(.*?)```")
	mistakes := regexp.MustCompile(`Unsupported (argument|block)|Invalid |Missing required|Unknown variable|Wrong labels|Duplicate |no built-in|has no scope|exactly one of|definition required|Unclosed`)
	for name, page := range pages {
		for _, block := range blocks.FindAllStringSubmatch(page, -1) {
			t.Run(name, func(t *testing.T) {
				p := project(t, block[1], nil)
				said, err := p.Command("plan", "--offline").CombinedOutput()
				needsOutside := regexp.MustCompile(`(?m)^(source|plugin) |"inline"|target "acme`).MatchString(block[1])
				if mistakes.Match(said) || err != nil && !needsOutside {
					t.Errorf("%s\n%s", block[1], said)
				}
			})
		}
	}
}
