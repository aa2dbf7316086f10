package clients

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// dice makes random servers. Most have few features, so that every client takes some of them natively.
type dice struct {
	*rand.Rand
	prompts bool
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) rarely() bool { return d.IntN(8) == 0 }

func (d dice) value() sdk.Value {
	value := sdk.Text(pick(d, "a", "two words", `"quoted"`, `back\slash`, "é日本", "1", "true", "null", "#: - ", "a\tb\nc", "<&>"))
	for d.IntN(4) == 0 {
		name := pick(d, "A", "B_2", "TOKEN")
		piece := pick(d,
			sdk.Variable(name), sdk.Variable(name), sdk.VariableOr(name, pick(d, "x y", "}", "$B")), sdk.ProjectRoot(), sdk.Home(), sdk.SecretCommand("pass"),
			sdk.Text(pick(d, "$", "{", "}", "$A", "${A}", "${env:A}", "{env:A}", "{file:a}", "${{ secrets.A }}", "${workspaceFolder}", "${/}", "A")),
		)
		if d.prompts && d.rarely() {
			piece = sdk.Prompted("key")
		}
		value = pick(d, sdk.Join(value, piece), sdk.Join(piece, value), piece)
	}
	return value
}

func (d dice) values(keys ...string) map[string]sdk.Value {
	if d.IntN(2) == 0 {
		return nil
	}
	return map[string]sdk.Value{pick(d, keys...): d.value(), pick(d, keys...): pick(d, d.value(), d.value(), nil)}
}

func (d dice) server(name string, vendors ...string) sdk.Server {
	s := sdk.Server{Name: name, Transport: pick(d, sdk.Stdio, sdk.Stdio, sdk.HTTP, sdk.HTTP, sdk.SSE), Disabled: d.rarely()}
	if s.Transport == sdk.Stdio {
		d.fillLocal(&s)
	} else {
		d.fillRemote(&s)
	}
	if d.rarely() {
		s.Tools = pick(d, []string{}, []string{"a"}, []string{"a", "b"})
	}
	if d.rarely() {
		s.ExcludeTools = []string{pick(d, "a", "c")}
	}
	if d.rarely() {
		s.Timeout = pick(d, 300*time.Millisecond, 1500*time.Millisecond, time.Minute, 2*time.Hour)
	}
	if d.rarely() {
		s.Extra = map[string]json.RawMessage{pick(d, vendors...): []byte(`{"vendor":{"list":[1,"two"]}}`)}
	}
	if len(inputIDs(s)) > 0 {
		s.Inputs = []sdk.Input{{ID: "key", Description: "A key", Secret: true}}
	}
	return s
}

func (d dice) fillLocal(s *sdk.Server) {
	s.Command, s.Env = d.value(), d.values("A", "B_2", "C")
	for range d.IntN(3) {
		s.Args = append(s.Args, pick(d, d.value(), d.value(), nil))
	}
	if d.rarely() {
		s.Cwd = pick(d, sdk.Text("/srv/db"), sdk.Variable("A"), sdk.ProjectRoot(), sdk.Join(sdk.ProjectRoot(), sdk.Text("/a b")))
	}
	if d.rarely() {
		s.EnvFile = sdk.Join(sdk.ProjectRoot(), sdk.Text("/.env"))
	}
}

func (d dice) fillRemote(s *sdk.Server) {
	s.URL = sdk.Join(sdk.Text("https://example.com/mcp?q="), pick(d, nil, nil, sdk.Variable("A")))
	s.Headers = pick(d, d.values("X-A", "X.B"), d.values("X-A"), bearer("TOKEN"))
	if d.rarely() {
		s.HeadersHelper = &sdk.HeadersHelper{Command: d.value()}
	}
	if d.IntN(4) == 0 {
		s.OAuth = pick(d,
			&sdk.OAuth{Disabled: true}, &sdk.OAuth{ClientID: d.value()}, &sdk.OAuth{Scopes: []string{"a", "b"}}, &sdk.OAuth{CallbackPort: 8123},
			&sdk.OAuth{ClientID: sdk.Text("app"), ClientSecret: sdk.Variable("TOKEN")}, &sdk.OAuth{ClientID: sdk.Text("app"), Scopes: []string{"a"}},
			&sdk.OAuth{ServerMetadataURL: "https://example.com/meta"}, &sdk.OAuth{Grant: "client_credentials"},
		)
	}
}

// meaning removes the differences of spelling that say nothing about how a server behaves in the client.
func meaning(d dialect.Dialect, s sdk.Server) sdk.Server {
	s.Origin = sdk.Origin{}
	s.ExcludeTools = slices.DeleteFunc([]string{"a", "b", "c", "other"}, s.Offers)
	s.Tools = nil
	if http, sse := d.Transports[sdk.HTTP], d.Transports[sdk.SSE]; http == sse && s.Transport != sdk.Stdio {
		s.Transport = "" // the client finds out by itself
	}
	if text, isLiteral := s.Cwd.Literal(); isLiteral && text == "." {
		s.Cwd = sdk.ProjectRoot()
	} else if isLiteral && text != "" && !strings.HasPrefix(text, "/") {
		s.Cwd = sdk.Join(sdk.ProjectRoot(), sdk.Text("/"+text))
	}
	s.Env = maps.Clone(s.Env)
	maps.DeleteFunc(s.Env, func(name string, value sdk.Value) bool {
		// Where the entry does not name it, the server inherits it.
		return d.PassesEnv && (d.Syntax.Variable == "" || d.Name == "kilo") && value.String() == sdk.Variable(name).String()
	})
	return s.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value { return value })
}

func TestNativeServersAreReadBackTheSame(t *testing.T) {
	for seed, d := range All() {
		for _, scope := range d.Loader().Describe().Scopes {
			t.Run(d.Name+"/"+scope, func(t *testing.T) {
				settings := machine(t, nil)
				settings.Scope = scope
				random := dice{rand.New(rand.NewPCG(uint64(seed), uint64(len(scope)))), d.Syntax.Input != ""}
				servers := make([]sdk.Server, 400)
				for i := range servers {
					servers[i] = random.server(fmt.Sprintf("s%03d", i), d.Name)
				}
				for _, gap := range emit(t, d, settings, servers...).Gaps {
					servers = slices.DeleteFunc(servers, func(s sdk.Server) bool { return s.Name == gap.Server })
				}
				document := emit(t, d, settings, servers...).Documents[0]
				save(t, document.Path, render(t, document))
				loaded := load(t, d, settings)

				got := map[string]sdk.Server{}
				for _, s := range loaded.Servers {
					got[s.Name] = meaning(d, s)
				}
				for _, s := range servers {
					if _, written := got[s.Name]; s.Disabled && !written {
						continue
					}
					if diff := cmp.Diff(meaning(d, s), got[s.Name]); diff != "" {
						t.Fatalf("(-written +read)\n%s", diff)
					}
				}
				// The servers hold other clients' references as text, on purpose.
				others := slices.DeleteFunc(loaded.Diagnostics, func(d sdk.Diagnostic) bool { return strings.Contains(d.Summary, "does not expand") })
				if len(got) < 20 || len(others) > 0 {
					t.Errorf("%d servers were read back, with %v", len(got), others)
				}
			})
		}
	}
}

func TestSharedFileIsSpelledAlike(t *testing.T) {
	settings, random, compared := machine(t, nil), dice{Rand: rand.New(rand.NewPCG(1, 2))}, 0
	for range 400 {
		server := random.server(pick(random, "db", "a b", "workspace"), "claude-code", "copilot")
		forClaude, forCopilot := emit(t, claudeCode(), settings, server), emit(t, copilot(), settings, server)
		if len(forClaude.Gaps)+len(forCopilot.Gaps) > 0 {
			continue
		}
		compared++
		if diff := cmp.Diff(forClaude.Documents[0].Entries, forCopilot.Documents[0].Entries); diff != "" {
			t.Fatalf("(-Claude Code +Copilot)\n%s", diff)
		}
	}
	if compared < 100 {
		t.Errorf("only %d servers were native in both", compared)
	}
}
