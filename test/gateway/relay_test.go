package gateway_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// TestEverythingPassesThrough crosses each way in with each way out, in both eras.
func TestEverythingPassesThrough(t *testing.T) {
	servers := [][2]string{{"stdio", oldRevision}, {"stdio", newRevision}, {"http", oldRevision}, {"http", newRevision}, {"sse", "2024-11-05"}}
	for _, front := range []string{"connect", "serve", "serve-http"} {
		for _, revision := range []string{oldRevision, newRevision} {
			for _, server := range servers {
				t.Run(fmt.Sprintf("%s %s to %s %s", front, revision, server[0], server[1]), func(t *testing.T) {
					t.Parallel()
					p := newProject(t)
					// The filter keeps connect from becoming the server.
					block := stdioServer(t, "s", `exclude_tools = ["crash"]`, "-revision", server[1])
					if server[0] != "stdio" {
						url := remoteServer(t, p, "s", "-transport", server[0], "-revision", server[1])
						block = fmt.Sprintf("server \"s\" {\nurl = %q\ntransport = %q\n}\n", url, server[0])
					}
					p.Write("pipeline.hcl", block)
					prefix, transport := "s__", command(t, p, "serve").stdio()
					switch front {
					case "connect":
						prefix, transport = "", command(t, p, "connect", "s").stdio()
					case "serve-http":
						_, url := serveHTTP(t, p)
						transport = overHTTP(url)
					}
					c := dialAs(t, transport, revision, "ann")
					c.awaitTool(prefix + "echo")
					checkTools(t, p, c, prefix)
					checkPrompts(t, c, prefix)
					checkResources(t, p, c, prefix)
				})
			}
		}
	}
}

func checkTools(t *testing.T, p *testkit.Project, c *client, prefix string) {
	equal(t, c.call(prefix+"echo", "héllo\n<&>"), "héllo\n<&>")
	testkit.Contains(t, c.call(prefix+"ask", "why?"), "asked {", "form of ann", "model of ann", "file:///ann")

	c.wantLogs()
	c.call(prefix+"report", "news")
	c.heard.await(t, "log error news")
	c.heard.await(t, "progress token news")
	testkit.Lacks(t, c.heard.String(), "log debug")

	ctx, cancel := context.WithCancel(t.Context())
	go c.try(ctx, prefix+"hang", "") //nolint:errcheck // It is cancelled.
	awaitJournal(t, p, "s", "hang")
	cancel()
	awaitJournal(t, p, "s", "cancelled")

	changes := strings.Count(c.heard.String(), "tools changed")
	c.call(prefix+"grow", "sprout")
	eventually(t, "list_changed", func() bool { return strings.Count(c.heard.String(), "tools changed") > changes })
	c.awaitTool(prefix + "sprout")
	equal(t, c.call(prefix+"sprout", "new"), "new")
}

func checkPrompts(t *testing.T, c *client, prefix string) {
	listed, err := c.ListPrompts(t.Context(), nil)
	testkit.Must(t, err)
	equal(t, listed.Prompts[0].Name, prefix+"greet")
	prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: prefix + "greet"})
	testkit.Must(t, err)
	equal(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "hello from s")
	for want, ref := range map[string]*mcp.CompleteReference{
		"s greet":               {Type: "ref/prompt", Name: prefix + "greet"},
		"s test://s/items/{id}": {Type: "ref/resource", URI: "test://s/items/{id}"},
	} {
		completed, err := c.Complete(t.Context(), &mcp.CompleteParams{Ref: ref, Argument: mcp.CompleteParamsArgument{Name: "id"}})
		testkit.Must(t, err)
		equal(t, strings.Join(completed.Completion.Values, ""), want)
	}
}

func checkResources(t *testing.T, p *testkit.Project, c *client, prefix string) {
	const note = "test://s/note"
	listed, err := c.ListResources(t.Context(), nil)
	testkit.Must(t, err)
	equal(t, listed.Resources[0].URI, note)
	equal(t, c.read("test://s/items/7"), "read by s")

	testkit.Must(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: note}))
	eventually(t, "an update", func() bool {
		c.call(prefix+"touch", "")
		return strings.Contains(c.heard.String(), "updated "+note)
	})
	testkit.Must(t, c.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: note}))
	awaitJournal(t, p, "s", "unsubscribe")
}

func (c *client) read(uri string) string {
	c.tb.Helper()
	result, err := c.ReadResource(c.tb.Context(), &mcp.ReadResourceParams{URI: uri})
	testkit.Must(c.tb, err)
	return result.Contents[0].Text
}

// pipe sends lines after a handshake, ends the input, and returns all output.
func pipe(t *testing.T, cmd process, lines ...string) string {
	t.Helper()
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":"i","method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{}}}` +
		"\r\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n\n" + strings.Join(lines, "\n"))
	output, err := cmd.Output()
	testkit.Must(t, err)
	return string(output)
}

func TestJSONPassesUnchanged(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "raw", `exclude_tools = ["none"]`, "-transport", "raw"))
	for name, args := range map[string][]string{"odd": {"connect", "raw"}, "raw__odd": {"serve"}} {
		output := pipe(t, command(t, p, args...),
			`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
			`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"`+name+
				`","x-param":true,"_meta":{"traceparent":"t"},"arguments":{"z":9007199254740993,"a":"<\u00e9>"}}}`,
			`{"jsonrpc":"2.0","id":3,"method":"vendor/method"}`)
		testkit.Contains(t, output, `"protocolVersion":"2025-03-26"`, `"name":"`+name+`"`, `"id":9007199254740993`, "Be raw.",
			`"x-vendor":{"z":1,"a":2}`, `"outputSchema":{"anyOf":[{}]`, `"definitions":{"n":{"maximum":18446744073709551615}}`,
			`{"content":[{"type":"hologram","depth":1.50}],"x-vendor":"<&>"`, `"arguments":{"z":9007199254740993,"a":"<\u00e9>"}`,
			`"x-param":true`, `"_meta":{"traceparent":"t"}`)
		if args[0] == "connect" {
			testkit.Contains(t, output, `"serverInfo":{"name":"raw","version":"7","x-vendor":1}`, `"instructions":"Be raw."`,
				`"capabilities":{"experimental":{"x":{}},"tools":{"listChanged":true}}`,
				`"error":{"code":-31999,"message":"its own","data":{"n":9007199254740993}}`)
		}
	}
}

func TestBadMessagesGetErrorsAndServingGoesOn(t *testing.T) {
	t.Parallel()
	output := pipe(t, command(t, newProject(t), "serve"),
		`{not json`, `42`, `[]`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":[1]}`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"nobody__nothing"}}`,
		`{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"none://x"}}`,
		`{"jsonrpc":"2.0","id":4,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"}}}`,
		`[{"jsonrpc":"2.0","id":5,"method":"ping"},{"jsonrpc":"2.0","id":6,"method":"tools/list"}]`)
	testkit.Contains(t, output, `"id":null,"error":{"code":-32700`, `"id":null,"error":{"code":-32600`, `"id":1,"error":{"code":-32600`,
		`"id":2,"error":{"code":-32602`, `"id":3,"error":{"code":-32002`, `"id":4,"error":{"code":-32022`,
		`[{"jsonrpc":"2.0","id":5,"result":{}},{"jsonrpc":"2.0","id":6,"result":{"tools":[]}}]`)
}
