package install

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/mcpregistry"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "7") // the command line may still choose another
	m.Run()
}

type fataler interface{ Fatalf(string, ...any) }

func parse(t fataler, text string) *config.Pipeline {
	pipeline, diagnostics := config.Parse("/project/pipeline.hcl", []byte(text))
	if pipeline == nil {
		t.Fatalf("%q: %v", text, diagnostics)
	}
	return pipeline
}

func TestAddThenRemoveRestoresEveryByte(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"", "  ", "# é", "/* a */", `source "vscode" {} // x`, "source   \"github\" {\n\treadonly=true\n}"}), 0, 4).Draw(r, "lines")
		text := strings.ReplaceAll(strings.Join(lines, "\n"), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(r, "eol"))
		text, _ = rapid.SampledFrom([]encoding.Encoding{
			encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		}).Draw(r, "encoding").NewEncoder().String(text)
		pipeline := parse(r, text)
		var err error
		for _, name := range []string{"a", "b"} {
			if pipeline, err = withBlock(pipeline, Addition{Name: name, Block: "server \"" + name + "\" {\n  command = \"x\"\n}"}); err != nil || !strings.HasPrefix(string(pipeline.Text), text) {
				r.Fatalf("adding gives %v, %v", pipeline, err)
			}
		}
		for _, name := range rapid.Permutation([]string{"a", "b"}).Draw(r, "order") {
			if pipeline, _, err = withoutBlock(pipeline, name); err != nil {
				r.Fatal(err)
			}
		}
		if string(pipeline.Text) != text {
			r.Fatalf("%q became %q", text, pipeline.Text)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	piece := rapid.SampledFrom([]string{"$", "%", "{", "}", "${env.X}", "%{if}", `"`, `\`, "\n", "\t", " ", "é", "a", "~"})
	word := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return norm.NFC.String(strings.Join(pieces, "")) })
	rapid.Check(t, func(r *rapid.T) {
		arg, value := word.Draw(r, "arg"), word.Draw(r, "value")
		addition, err := Prepare(t.Context(), Request{Name: "s", Words: []string{"x", arg}, Env: []string{"for=" + value}})
		if err != nil {
			r.Fatal(err)
		}
		server := parse(r, addition.Block).Servers[0]
		if text, ok := server.Args[0].Literal(); !ok || text != arg || server.Env["for"].String() != value {
			r.Fatalf("%s\nreads back as %+v", addition.Block, server)
		}
	})
}

func TestRemoveKeepsNeighbours(t *testing.T) {
	for before, want := range map[string]string{
		"# above\nserver \"a\" { command = \"x\" }\n# below\n": "# above\n# below\n",
		"server \"a\" { command = \"x\" } # why\n":             " # why\n",
		"source \"github\" \"a\" {}\n\ntarget \"cursor\" {}\n": "target \"cursor\" {}\n",
	} {
		if got, _, err := withoutBlock(parse(t, before), "a"); err != nil || string(got.Text) != want {
			t.Errorf("%q gives %v, %v", before, got, err)
		}
	}
}

func TestSecretsBecomeVariables(t *testing.T) {
	const canary = "canary-8f3a1c9e2b7d"
	for want, request := range map[string]Request{
		"API_KEY = env.API_KEY":               {Words: []string{"db"}, Env: []string{"API_KEY=" + canary}},
		`"--token", env.DB_TOKEN]`:            {Words: []string{"db", "--token", canary}},
		`"postgres://u:${env.DB_DSN}@h/d"`:    {Words: []string{"db"}, Env: []string{"DSN=postgres://u:" + canary + "@h/d"}},
		`Bearer ${env.EXAMPLE_AUTHORIZATION}`: {Ref: "https://mcp.example.com/mcp", Headers: []string{"Authorization: Bearer " + canary}},
		`?api_key=${env.EXAMPLE_URL}"`:        {Ref: "https://mcp.example.com/mcp?api_key=" + canary},
	} {
		addition, err := Prepare(t.Context(), request)
		if err != nil || len(addition.Secrets) != 1 {
			t.Fatalf("%+v gives %+v, %v", request, addition, err)
		}
		testkit.Contains(t, addition.Block, want)
		testkit.Lacks(t, addition.Block+addition.Diagnostics[0].Summary, canary)
	}
}

func TestAnotherClientsReferenceIsPointedOut(t *testing.T) {
	for header, warnings := range map[string]int{"X-Team: ${TEAM}": 1, "X-Team: ${env:TEAM}": 1, "X-Team: ${env.TEAM}": 0} {
		addition, err := Prepare(t.Context(), Request{Ref: "https://example.com", Headers: []string{header}})
		if err != nil || len(addition.Diagnostics) != warnings {
			t.Errorf("%s gives %v, %v", header, addition.Diagnostics, err)
		}
	}
}

func TestNames(t *testing.T) {
	for full, want := range map[string]string{
		"@modelcontextprotocol/server-memory": "memory", "@playwright/mcp": "playwright", "mcp-server-time[cli]": "time",
		"io.github.upstash/context7": "context7", "com.stripe/mcp": "stripe", "ghcr.io/github/github-mcp-server": "github", "NuGet.Mcp.Server": "nuget",
	} {
		if got := shortName(full); got != want {
			t.Errorf("%s is named %s", full, got)
		}
	}
	for line, want := range map[string]string{"npx -y @a/notes-mcp@1.0": "notes", "node tools/db.js": "db", "./bin/mcp-git --x": "git", "python -u": "python"} {
		if got := commandName(strings.Fields(line)); got != want {
			t.Errorf("%s is named %s", line, got)
		}
	}
}

func TestPackageBlocks(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for ref, want := range map[string]string{
		"npm:@a/b@1.0.0":             `["-y", "@a/b@1.0.0", "arg"]`,
		"pip:b[cli]==1.0":            `["b[cli]@1.0", "arg"]`,
		"nuget:A.B@1.0.0":            `["A.B@1.0.0", "--yes", "--", "arg"]`,
		"docker:localhost:5000/b:v1": `["run", "-i", "--rm", "-e", "LEVEL", "localhost:5000/b:v1", "arg"]`,
		"docker:b@" + digest:         `"b@` + digest + `", "arg", ]`,
	} {
		addition, err := Prepare(t.Context(), Request{Ref: ref, Words: []string{"arg"}, Env: []string{"LEVEL=2"}, Checker: Checker{Skip: true}})
		if err != nil {
			t.Fatal(err)
		}
		testkit.Contains(t, strings.Join(strings.Fields(addition.Block), " "), want, `LEVEL = "2"`)
		testkit.Lacks(t, addition.Block, followMark)
	}
	for _, ref := range []string{"npm:--registry=x", "npm:", "npm:./dir", "npm:a@file:x", "npm:user/repo", "npm:a.tgz", "pip:-e", "pip:a @ x", "nuget:-a", "docker:--help"} {
		if _, err := Prepare(t.Context(), Request{Ref: ref, Checker: Checker{Skip: true}}); err == nil || !strings.Contains(err.Error(), "not the name of a package") {
			t.Errorf("%s gives %v", ref, err)
		}
	}
}

func TestHighest(t *testing.T) {
	if got := highest([]string{"1.9.0", "2.0.0-rc.1", "1.10.0", "1.2.0"}); got != "1.10.0" {
		t.Errorf("got %s", got)
	}
}

func TestAsksForRequiredValuesAndNeverForSecrets(t *testing.T) {
	remote := sourcetest.NewRegistry(t, `{"name": "com.example/crm", "version": "1.0.0", "remotes": [{"type": "streamable-http",
		"url": "https://{region}.example.com", "variables": {"region": {"description": "Where", "choices": ["eu", "us"]}},
		"headers": [{"name": "X-Key", "isRequired": true, "isSecret": true}]}]}`)
	var questions []string
	addition, err := Prepare(t.Context(), Request{Ref: "com.example/crm", Registry: mcpregistry.Client{URL: remote.URL}, Ask: func(question string) (string, error) {
		questions = append(questions, question)
		return []string{"mars", "eu"}[len(questions)-1], nil
	}})
	if err != nil || !slices.Equal(questions, slices.Repeat([]string{"region (Where) [eu, us]: "}, 2)) {
		t.Fatalf("it asked %q, and gave %v", questions, err)
	}
	testkit.Contains(t, addition.Block+addition.Diagnostics[0].Remedy, `region = "eu"`, "CRM_X_KEY")
}

func TestARelativePathTypedInASubfolderKeepsItsMeaning(t *testing.T) {
	root := safefile.Real(t.TempDir())
	if err := os.MkdirAll(filepath.Join(root, "sub", "docs"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(root, "sub"))
	for ref, anchored := range map[string]bool{"": true, "npm:fs@1.0.0": true, "docker:fs:1": false} {
		addition, err := Prepare(t.Context(), Request{Ref: ref, Words: []string{"serve", "./docs"}, Checker: Checker{Dir: root, Skip: true}})
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(addition.Block, `cwd     = "sub"`) != anchored {
			t.Errorf("%q gives\n%s", ref, addition.Block)
		}
	}
}

func TestTheNoteOnASecretNamesTheVariableThatIsRead(t *testing.T) {
	const secret = `"isRequired": true, "isSecret": true`
	const npm = `"packages": [{"registryType": "npm", "identifier": "p", "environmentVariables": [{`
	for variable, body := range map[string]string{
		"CRM_TOKEN": `"remotes": [{"type": "sse", "url": "https://example.com", "headers": [{"name": "TOKEN", ` + secret + `}]}]`,
		"api_key":   npm + `"name": "api_key", ` + secret + `}]}]`,
		"KEY":       npm + `"name": "KEY", "value": "{slot}", "variables": {"slot": {` + secret + `}}}]}]`,
	} {
		remote := sourcetest.NewRegistry(t, `{"name": "com.example/crm", "version": "1.0.0", `+body+`}`)
		addition, err := Prepare(t.Context(), Request{Ref: "com.example/crm", Registry: mcpregistry.Client{URL: remote.URL}, Checker: Checker{Skip: true}})
		if err != nil {
			t.Fatal(err)
		}
		testkit.Contains(t, addition.Diagnostics[0].Remedy, "variable "+variable+" ")
	}
}
