//go:build external && linux

package clients

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const prompted = `{
  "inputs": [{"id": "api-key", "type": "promptString", "description": "Key", "password": true}],
  "servers": {"asked": {"command": "RECORDER", "args": ["LOGS", "asked"], "env": {"KEY": "${input:api-key}"}}}
}`

// expectation is what a server of testdata/cases.hcl must receive.
type expectation struct {
	name string
	got  func(record) any
	want any
}

const ordinary = 10 // the first cases, which are counted

func expectations(root string) []expectation {
	args := func(r record) any { return r.Args }
	env := func(names ...string) func(record) any {
		return func(r record) any {
			values := slices.Clone(r.Args)
			for _, name := range names {
				values = append(values, r.variable(name))
			}
			return strings.Join(values, " ")
		}
	}
	method := func(r record) any { return r.Method }
	return []expectation{
		{"odd-args", args, []string{"two words", "", `it's "quoted"`, `back\slash`, "é 日本", "--a=b;c|d&e", "*", "~", "100%"}},
		{"own-name", env("DEMO_TOKEN"), "made-up-token"},
		{"renamed", env("OTHER_NAME"), "made-up-token"},
		{"default", env("LEVEL", "TEAM"), "info blue"},
		{"in-arg", args, []string{"--team=blue"}},
		{"cwd", func(r record) any { return r.Cwd }, root + "/services/db"},
		{name: "disabled"},
		{"bearer", func(r record) any { return r.Header.Get("Authorization") }, "Bearer made-up-token"},
		{"in-url", func(r record) any { return r.Query + ", " + r.Header.Get("X-Team") }, "team=blue, team blue"},
		{"sse", method, "initialize"},

		{"asked", env("KEY"), "made-up-key"},
		{"filter", method, "initialize"},
		{"literal", env("PRICE", "WORD"), "$HOME ${HOME} {env:HOME} ab$cd HOME"},
		{"root", args, []string{root + "/data"}},
		{"withheld", func(r record) any { return r.Header.Get("X-Npm") }, "made-up-npm"},
		{"tuned", method, "initialize"},
	}
}

// needBridge lists all that a client cannot do by itself. Nothing else may be bridged.
func needBridge(target string) []string {
	return strings.Fields(map[string]string{
		"claude-code": "cwd filter literal root withheld",
		"codex":       "asked cwd default in-arg in-url renamed root sse",
		"gemini":      "literal root",
		"copilot":     "cwd literal root",
		"opencode":    "cwd default filter literal root tuned",
		"factory":     "cwd in-arg in-url root",
	}[target])
}

func casesScene(t *testing.T, programs ...program) scene {
	pipeline, err := os.ReadFile("testdata/cases.hcl")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range programs {
		pipeline = fmt.Appendf(pipeline, "\ntarget %q {}\n", p.target)
	}
	s := newScene(t, map[string]string{"pipeline.hcl": string(pipeline), ".vscode/mcp.json": prompted, "services/db/.keep": "", "docs/.keep": ""})
	s.Env = append(s.Env, "DEMO_TOKEN=made-up-token", "DEMO_TEAM=blue", "ASKED_API_KEY=made-up-key", "NPM_TOKEN=made-up-npm")
	for _, p := range programs {
		p.trust(s.Project)
	}
	s.Run(0, "run")
	return s
}

// checkCases runs the client once, and returns how many ordinary servers got what was declared.
func checkCases(t *testing.T, s scene, p program, folder string) (passed int) {
	connected := p.connect(t, s.Project, folder)
	for i, e := range expectations(s.Dir) {
		ok := t.Run(e.name, func(t *testing.T) {
			tools, isConnected := connected[e.name]
			if e.got == nil {
				if records := s.take(t, e.name); isConnected || records != nil || len(connected) == 0 {
					t.Errorf("connected: %t, of %d servers; %d records", isConnected, len(connected), len(records))
				}
				return
			}
			if diff := cmp.Diff(e.want, e.got(s.handshake(t, e.name))); diff != "" || !isConnected {
				t.Errorf("connected: %t; (-declared +received)\n%s", isConnected, diff)
			}
			if e.name == "filter" && p.session != nil && !slices.Equal(tools, []string{"alpha"}) {
				t.Errorf("the client offers %q", tools)
			}
		})
		if ok && i < ordinary {
			passed++
		}
	}
	return passed
}

func TestServersReceiveWhatWasDeclared(t *testing.T) {
	passed, tried := 0, 0
	for _, p := range programs() {
		t.Run(p.target, func(t *testing.T) {
			tried += ordinary
			s := casesScene(t, p)
			if diff := cmp.Diff(needBridge(p.target), s.bridged(t, p.target)); diff != "" {
				t.Errorf("bridged servers (-needed +written):\n%s", diff)
			}
			t.Run("root", func(t *testing.T) { passed += checkCases(t, s, p, ".") })
			if p.target != "gemini" { // which finds no project from a subfolder
				t.Run("subfolder", func(t *testing.T) { checkCases(t, s, p, "docs") })
			}
			s.Run(0, "check") // no client has rewritten our entries
		})
	}
	fmt.Printf("%d of %d ordinary cases arrived as declared\n", passed, tried)
}

func TestOneFileServesClaudeAndCopilot(t *testing.T) {
	both := []program{programFor("claude-code"), programFor("copilot")}
	s := casesScene(t, both...)
	for _, p := range both {
		t.Run(p.target, func(t *testing.T) { checkCases(t, s, p, ".") })
	}
	if diff := cmp.Diff(needBridge("claude-code"), s.bridged(t, "copilot")); diff != "" {
		t.Errorf("bridged servers (-needed +written):\n%s", diff)
	}
}
