package importer

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/mcpipe/mcpipe/sdk"
)

const heading = "# `mcpipe plan` shows what this file would change, and `mcpipe run` makes the changes.\n"

const firstServer = `
# A server inside mcpipe, which needs no setup. Try ` + "`mcpipe probe`" + `, then replace it.
server "example" {
builtin = "example"
}
`

const examples = `
# A local server. env.NAME stays a reference, so its value reaches no file.
# server "db" {
#   command = "npx"
#   args    = ["-y", "@acme/db-mcp"]
#   env     = { DB_URL = env.DATABASE_URL }
# }

# A remote server.
# server "docs" {
#   url     = "https://docs.example.com/mcp"
#   headers = { Authorization = "Bearer ${env.DOCS_TOKEN}" }
# }

# Servers from elsewhere. ` + "`mcpipe search WORD`" + ` finds more.
# source "github" {}
# source "claude-plugin" { path = "plugins/tools" }
`

func (im *importer) render() []byte {
	var w writer
	w.WriteString(heading)
	if im.foundNothing() {
		// A client that is already in use gets no server that nobody asked for.
		if im.guessedTargets {
			w.WriteString(firstServer)
		}
		w.WriteString(examples)
	}
	for _, s := range im.sources {
		w.source(s)
	}
	for _, b := range im.blocks {
		var targets []string
		if b.renamed {
			targets = b.holders()
		}
		w.server(b.server, targets)
	}
	for _, d := range im.kept {
		if d.doubt != "" && !slices.ContainsFunc(im.blocks, func(b *block) bool { return b.server.Name == d.Name }) {
			w.block("override", []string{d.Name}, func(w *writer) { w.texts("targets", []string{d.client.name}) })
		}
	}
	w.WriteString("\n")
	for _, c := range im.clients {
		w.block("target", []string{c.name}, func(w *writer) {
			w.scope(im.Scope)
			w.texts("exclude", patterns(c.excluded))
		})
	}
	return hclwrite.Format([]byte(w.String()))
}

// patterns sorts names and makes each match itself alone.
func patterns(names []string) (escaped []string) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		escaped = append(escaped, strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name))
	}
	return escaped
}

func (w *writer) scope(scope string) {
	if scope != sdk.ScopeProject {
		w.text("scope", scope)
	}
}

func (w *writer) source(s source) {
	labels := []string{s.kind}
	if s.label != "" {
		labels = append(labels, s.label)
	}
	w.block("source", labels, func(w *writer) {
		w.scope(s.scope)
		w.text("path", s.path)
		w.text("prefix", s.prefix)
		w.flag("installed", s.installed, true)
		if s.client != nil {
			var names []string
			for _, server := range s.servers {
				names = append(names, server.Name)
			}
			w.texts("include", patterns(names))
		}
	})
}

func (w *writer) server(s sdk.Server, targets []string) {
	w.block("server", []string{s.Name}, func(w *writer) {
		w.text("description", s.Description)
		w.value("command", s.Command)
		w.values("args", s.Args)
		w.value("url", s.URL)
		if s.Transport != sdk.Stdio {
			w.text("transport", string(s.Transport))
		}
		w.value("cwd", fromRoot(s.Cwd))
		w.value("env_file", fromRoot(s.EnvFile))
		w.flag("enabled", s.Disabled, false)
		if s.Timeout > 0 {
			w.text("timeout", strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(s.Timeout.String()))
		}
		w.texts("tools", s.Tools)
		w.texts("exclude_tools", slices.Concat(s.ExcludeTools))
		w.texts("targets", targets)
		if s.HeadersHelper != nil {
			w.value("headers_helper", s.HeadersHelper.Command)
		}
		w.valueMap("env", s.Env)
		w.valueMap("headers", s.Headers)
		if len(s.Extra) > 0 {
			extra, _ := json.Marshal(s.Extra) // raw JSON that a loader gave
			w.json("extra", extra)
		}
		if s.OAuth != nil {
			w.oauth(*s.OAuth)
		}
		for _, input := range s.Inputs {
			w.input(input)
		}
	})
}

// fromRoot shortens a path below the project root to the relative path that means the same.
func fromRoot(path sdk.Value) sdk.Value {
	if len(path) == 2 && path[0].Kind == sdk.PartProjectRoot && path[1].Kind == sdk.PartText {
		if rest, below := strings.CutPrefix(path[1].Text, "/"); below && rest != "" && !strings.HasPrefix(rest, "./") && !strings.ContainsAny(rest, `~:\`) {
			return sdk.Text(rest)
		}
	}
	return path
}

func (w *writer) oauth(o sdk.OAuth) {
	w.block("oauth", nil, func(w *writer) {
		w.flag("enabled", o.Disabled, false)
		w.value("client_id", o.ClientID)
		w.value("client_secret", o.ClientSecret)
		w.texts("scopes", o.Scopes)
		w.text("grant", o.Grant)
		w.text("client_metadata_url", o.ClientMetadataURL)
		w.text("server_metadata_url", o.ServerMetadataURL)
		if o.CallbackPort != 0 {
			w.attribute("callback_port", strconv.Itoa(o.CallbackPort))
		}
	})
}

func (w *writer) input(input sdk.Input) {
	w.block("input", []string{input.ID}, func(w *writer) {
		w.text("description", input.Description)
		w.flag("secret", input.Secret, true)
		if input.Default != nil {
			w.attribute("default", quote(*input.Default))
		}
		w.texts("choices", input.Choices)
	})
}
