package storybook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpipe/mcpipe/core/builtin"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/composition"
	"github.com/mcpipe/mcpipe/internal/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

// start runs the built-in in this process, and returns a way to call its tools.
func start(tb testing.TB, options composition.Options) func(tool string, arguments any) (text string, failed bool) {
	tb.Helper()
	tb.Setenv("XDG_STATE_HOME", tb.TempDir())
	tb.Setenv("MCPIPE_KEYRING", "off")
	raw, err := json.Marshal(options)
	if err != nil {
		tb.Fatal(err)
	}
	registry := &builtin.Registry{}
	registry.Register(Server{})
	instance, err := registry.Start(tb.Context(), sdk.Server{Builtin: composition.Builtin, BuiltinOptions: raw},
		builtin.Process{Resolver: resolve.Resolver{Secrets: &secret.Masker{}}})
	if err != nil {
		tb.Fatal(err)
	}
	session, err := client.NewInProcessClient(instance)
	if err == nil {
		_, err = session.Initialize(tb.Context(), mcp.InitializeRequest{})
	}
	if err != nil {
		tb.Fatal(err)
	}
	return func(tool string, arguments any) (string, bool) {
		result, err := session.CallTool(tb.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
		if err != nil {
			tb.Fatal(err)
		}
		return mcp.GetTextFromContent(result.Content[0]), result.IsError
	}
}

// officialRun is the recorded answers of Storybook's own server to one composition.
type officialRun struct {
	Refs map[string]struct {
		Title, URL string
		Disable    bool
	}
	Calls []struct {
		Case, Tool, Bearer string
		Arguments          json.RawMessage
		Result             struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
}

// TestEveryOfficialFactIsOurs looks for each line of the official answers in ours.
func TestEveryOfficialFactIsOurs(t *testing.T) {
	dir := filepath.Join(testkit.Corpus(t), "..", "storybook")
	recordings, _ := filepath.Glob(filepath.Join(dir, "expected", "*", "calls.json"))
	if len(recordings) == 0 {
		t.Skip("the official answers are not beside the corpus")
	}
	host := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer host.Close()
	// The recorded hosts become ours, and the private Storybook is the design system, opened.
	rehost := strings.NewReplacer("http://localhost:6006", host.URL+"/app", "http://localhost:6007/private", host.URL+"/design-system", "http://localhost:6007", host.URL)
	// We do better here: a composed story has a preview, an attached page opens by its id, and the old names exist.
	differs := map[string]bool{"preview-remote": true, "show-attached-doc": true, "seed-tool-name": true, "list-bad-token": true}
	for _, recording := range recordings {
		var run officialRun
		data, err := os.ReadFile(recording)
		if err == nil {
			err = json.Unmarshal([]byte(rehost.Replace(string(data))), &run)
		}
		if err != nil {
			t.Fatal(err)
		}
		options := composition.Options{Sources: []composition.Source{{ID: "local", Title: "Local", URL: host.URL + "/app"}}}
		options.ToolNames = composition.CurrentNames
		for id, ref := range run.Refs {
			if ref.Title == "" {
				ref.Title = id
			}
			if !ref.Disable && strings.HasPrefix(ref.URL, host.URL) {
				options.Sources = append(options.Sources, composition.Source{ID: id, Title: ref.Title, URL: strings.TrimSuffix(ref.URL, "/")})
			}
		}
		call := start(t, options)
		for _, official := range run.Calls {
			if differs[official.Case] {
				continue
			}
			t.Run(filepath.Base(filepath.Dir(recording))+"/"+official.Case, func(t *testing.T) {
				ours, failed := call(official.Tool, official.Arguments)
				if failed != official.Result.IsError {
					t.Fatalf("isError is %t in:\n%s", failed, ours)
				}
				if !failed {
					testkit.Contains(t, ours, facts(official.Result.Content[0].Text)...)
				}
			})
		}
	}
}

// facts is an answer's lines, less the wording that is ours to choose.
func facts(answer string) []string {
	var lines []string
	for line := range strings.Lines(answer) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "error:") {
			line = "error:"
		}
		lines = append(lines, strings.TrimPrefix(line, "- Docs ")) // theirs has no title for a split page
	}
	return lines
}

// manifestOf has this many components, each with three stories and five props.
func manifestOf(count int) string {
	var rows []string
	for i := range count {
		var props, stories []string
		for j := range 5 {
			props = append(props, fmt.Sprintf(`"prop%d": {"tsType": {"name": "string"}, "description": "What the prop is for."}`, j))
		}
		for j := range 3 {
			stories = append(stories, fmt.Sprintf(`{"id": "widget%d--case%d", "name": "Case %[2]d", "snippet": "<Widget />"}`, i, j))
		}
		rows = append(rows, fmt.Sprintf(`"widget%d": {"name": "Widget%[1]d", "description": "One of many widgets.", "reactDocgen": {"props": {%s}}, "stories": [%s]}`,
			i, strings.Join(props, ","), strings.Join(stories, ",")))
	}
	return `{"v": 0, "components": {` + strings.Join(rows, ",") + `}}`
}

// slowRef is a Storybook that takes this long over each answer.
func slowRef(b *testing.B, id string, components int, delay time.Duration) composition.Source {
	manifest := []byte(manifestOf(components))
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		if r.URL.Path != "/"+componentsFile {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		_, _ = w.Write(manifest)
	}))
	b.Cleanup(host.Close)
	return composition.Source{ID: id, Title: id, URL: host.URL}
}

func BenchmarkListSlowSources(b *testing.B) {
	for _, count := range []int{1, 10} {
		b.Run(fmt.Sprint("sources=", count), func(b *testing.B) {
			options := composition.Options{Settings: composition.Settings{CacheTTL: "0s"}}
			for i := range count {
				options.Sources = append(options.Sources, slowRef(b, fmt.Sprint("ref", i), 50, 200*time.Millisecond))
			}
			call := start(b, options)
			for b.Loop() {
				if text, _ := call("list-all-documentation", nil); strings.Count(text, "(widget49)") != count {
					b.Fatal(text)
				}
			}
		})
	}
}

func BenchmarkCachedCall(b *testing.B) {
	for _, tool := range []string{"list-all-documentation", "get-documentation"} {
		b.Run(tool, func(b *testing.B) {
			call := start(b, composition.Options{Sources: []composition.Source{slowRef(b, "big", 2000, 0)}})
			arguments := map[string]any{"id": "widget1999", "sourceId": "big"}
			if text, _ := call(tool, arguments); !strings.Contains(text, "widget1999--case2") {
				b.Fatal(text)
			}
			for b.Loop() {
				if text, failed := call(tool, arguments); failed {
					b.Fatal(text)
				}
			}
		})
	}
}
