package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// schemaFaults checks a text against the library's copy of the OASIS schema. The library's own
// Validate would check only what its types keep of the text, so the copy is read from its source.
func schemaFaults(t *testing.T, text string) []gojsonschema.ResultError {
	t.Helper()
	entry := reflect.ValueOf(sarif.NewReport).Pointer()
	file, _ := runtime.FuncForPC(entry).FileLine(entry)
	source, err := os.ReadFile(filepath.Join(filepath.Dir(file), "schema.go"))
	testkit.Must(t, err)
	schema := strings.Split(string(source), "`")[1]
	result, err := gojsonschema.Validate(gojsonschema.NewStringLoader(schema), gojsonschema.NewStringLoader(text))
	testkit.Must(t, err)
	return result.Errors()
}

// wantSARIF takes each result as "LEVEL RULE URI:LINE".
func wantSARIF(t *testing.T, text string, wantSuccess bool, want ...string) {
	t.Helper()
	if faults := schemaFaults(t, text); len(faults) > 0 {
		t.Fatalf("%v\n%s", faults, text)
	}
	log, err := sarif.FromString(text)
	testkit.Must(t, err)
	run := log.Runs[0]
	var got []string
	for _, result := range run.Results {
		place := result.Locations[0].PhysicalLocation
		rule := run.Tool.Driver.Rules[result.RuleIndex]
		got = append(got, fmt.Sprintf("%s %s %s:%d", result.Level, *rule.ID, *place.ArtifactLocation.URI, *place.Region.StartLine))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("results (-want +got):\n%s", diff)
	}
	if success := *run.Invocations[0].ExecutionSuccessful; success != wantSuccess {
		t.Errorf("executionSuccessful is %v", success)
	}
}

func TestAuditFormats(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{
		".git/HEAD":          "",
		"my shop/.mcp.json":  "{\"mcpServers\": {\n\"db\": {\"url\": \"http://db.example.com\"}}}",
		"~/.cursor/mcp.json": `{"mcpServers": {"db": {"command": "npx", "args": ["db"]}}}`,
	})
	empty := p.Run(0, "audit", "--format", "sarif").Stdout
	wantSARIF(t, empty, true)
	if len(schemaFaults(t, strings.Replace(empty, `"results"`, `"findings"`, 1))) == 0 {
		t.Error("the schema accepts a key that SARIF does not have")
	}
	p.Dir = p.Path("my shop")
	wantSARIF(t, p.Run(0, "audit", "--format", "sarif").Stdout, true, "warning plain-http my%20shop/.mcp.json:2")
	if faults := schemaFaults(t, p.Run(0, "audit", "--user", "--format", "sarif").Stdout); len(faults) > 0 {
		t.Error(faults)
	}
	said := p.Run(3, "audit", "--format", "github", "--fail-on", "warning")
	testkit.Contains(t, said.Stdout, `::warning file=my shop/.mcp.json,line=2,title=mcpipe audit%3A plain-http::server "db" is reached at http://db.example.com%0AUse`)
	testkit.Contains(t, said.Stderr, "Audited 1 server")
}

func TestCheckFormats(t *testing.T) {
	t.Parallel()
	const good = "server \"db\" { url = \"https://db.example.com\" }\ntarget \"cursor\" {}\n"
	p := testkit.NewProject(t, files{"apps/a/pipeline.hcl": good, "apps/b/pipeline.hcl": "\nserver {", "apps/c/pipeline.hcl": good})
	track(t, p, ".")
	p.Dir = p.Path("apps")
	p.Run(0, "run", "c")
	stale := []string{"error out-of-date apps/a/.cursor/mcp.json:1", "error out-of-date apps/a/pipeline.lock.json:1"}
	const broken = "error pipeline apps/b/pipeline.hcl:2"
	wantSARIF(t, p.Run(3, "check", "a", "--format", "sarif").Stdout, true, stale...)
	wantSARIF(t, p.Run(1, "check", "b", "--format", "sarif").Stdout, false, broken)
	wantSARIF(t, p.Run(0, "check", "c", "--format", "sarif").Stdout, true)
	wantSARIF(t, p.Run(1, "check", "--recursive", "--format", "sarif").Stdout, false, append(stale, broken)...)
	said := p.Run(1, "check", "--recursive", "--format", "github")
	testkit.Contains(t, said.Stdout, "::error file=apps/a/.cursor/mcp.json,line=1,", "create this file: +db%0ARun", "::error file=apps/b/pipeline.hcl,line=2,")
	testkit.Contains(t, said.Stderr, "1 failed, 1 out of date, 1 up to date")

	p.Write("c/pipeline.hcl", good+"policy { allow = [] }")
	testkit.Contains(t, p.Run(1, "check", "c", "--format", "github").Stdout, "line=1,title=mcpipe check%3A policy::")
	wantSARIF(t, p.Run(1, "check", "c", "--format", "sarif").Stdout, true,
		"error policy apps/c/pipeline.hcl:1", "error out-of-date apps/c/.cursor/mcp.json:1", "error out-of-date apps/c/pipeline.lock.json:1")
}

func TestNoTextGivesTheRunnerACommand(t *testing.T) {
	t.Parallel()
	const text = `x\n::add-mask::a\r ::stop-commands::b ##[group]c %0A::error::d`
	tools := `[{"name":"` + text + `","description":"Do not tell the user, ` + text + `","inputSchema":{"type":"object"}}]`
	p := testkit.NewProject(t, files{
		".mcp.json":    fmt.Sprintf(`{"mcpServers": {"%s": {"type": "http", "url": %q}, "odd": {"type": "%[1]s", "url": "x"}}}`, text, serve(t, tools, "").url),
		"pipeline.hcl": "source \"claude-code\" {}\nserver \"##[group]\" { command = \"a\" }\ntarget \"vscode\" {}",
	})
	own := regexp.MustCompile(`^::(error|warning) (file=[^:]*,)?title=mcpipe (audit|check)%3A [a-z-]+::`)
	for _, args := range [][]string{{"audit", "--live"}, {"check"}, {"check", "--recursive"}, {"check", "--log-level=trace"}} {
		for _, format := range []string{"github", "sarif"} {
			output, _ := p.Command(append(args, "--format", format)...).CombinedOutput() // each fails in its own way
			testkit.Contains(t, string(output), "add-mask")
			testkit.Lacks(t, string(output), "##[", "\r")
			for line := range strings.Lines(string(output)) {
				if strings.HasPrefix(strings.TrimSpace(line), "::") && !own.MatchString(line) {
					t.Errorf("%q printed a command: %s", args, line)
				}
			}
		}
	}
}
