package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const showsPages = `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`

// appServer has a page, a tool that opens it, and a tool for the page alone. It lists tools only if its client shows pages.
func appServer(t *testing.T, name, attributes string) string {
	declared := &transcript{}
	return scriptedServer(t, name, attributes, mcptest.Fake{Capabilities: `{"tools":{},"resources":{}}`}, func(_ http.ResponseWriter, _ *http.Request, m mcptest.Message) string {
		var params struct{ Name, URI string }
		_ = json.Unmarshal(m.Params, &params)
		switch {
		case m.Method == "initialize":
			_, _ = declared.Write(m.Params)
		case m.Method == "tools/list" && strings.Contains(declared.String(), "io.modelcontextprotocol/ui"):
			return `{"tools":[{"name":"show","inputSchema":{"type":"object"},"_meta":{"ui":{"resourceUri":"ui://app/page"},"ui/resourceUri":"ui://app/page"}},` +
				`{"name":"poll","inputSchema":{"type":"object"},"_meta":{"ui":{"visibility":["app"]}}}]}`
		case m.Method == "tools/call":
			return fmt.Sprintf(`{"content":[{"type":"text","text":"%s of %s"}]}`, params.Name, name)
		case m.Method == "resources/list":
			return `{"resources":[{"name":"page","uri":"ui://app/page"}]}`
		case m.Method == "resources/read" && params.URI == "ui://app/page":
			return `{"contents":[{"uri":"ui://app/page","text":"page of ` + name + `"}]}`
		}
		return ""
	})
}

// visibilities maps each listed tool to those who may call it.
func visibilities(t *testing.T, list string) string {
	var response struct {
		Result struct {
			Tools []struct {
				Name string
				Meta struct{ UI struct{ Visibility []string } } `json:"_meta"`
			}
		}
	}
	testkit.Must(t, json.Unmarshal([]byte(list), &response))
	var all []string
	for _, tool := range response.Result.Tools {
		all = append(all, fmt.Sprint(tool.Name, tool.Meta.UI.Visibility))
	}
	return strings.Join(all, " ")
}

func TestAPageCallsItsOwnServersTools(t *testing.T) {
	t.Parallel()
	p := newProject(t, appServer(t, "a", ""), scriptedServer(t, "plain", "", mcptest.Fake{}, nil))
	w := startWire(t, command(t, p, "serve"), oldRevision, showsPages)
	testkit.Contains(t, w.hello, "io.modelcontextprotocol/ui")
	equal(t, visibilities(t, w.listWith("tools/list", "a__show", "plain__echo")), "a__show[] a__poll[app] plain__echo[model] show[app] poll[app]")
	testkit.Contains(t, w.call("poll"), "poll of a")
	testkit.Contains(t, w.call("echo"), "unknown tool")
	testkit.Contains(t, w.ask("resources/read", `{"uri":"ui://app/page"}`), `"uri":"ui://app/page"`, "page of a")
}

func TestAFilterHoldsOnAPagesCalls(t *testing.T) {
	t.Parallel()
	w := startWire(t, command(t, newProject(t, appServer(t, "a", `exclude_tools = ["poll"]`)), "serve"), oldRevision, showsPages)
	testkit.Lacks(t, w.listWith("tools/list", "a__show"), "poll")
	testkit.Contains(t, w.call("poll"), "unknown tool")
}

func TestEqualPagesStayApart(t *testing.T) {
	t.Parallel()
	w := startWire(t, command(t, newProject(t, appServer(t, "a", ""), appServer(t, "b", "")), "serve"), oldRevision, showsPages)
	for _, server := range []string{"a", "b"} {
		uri := `"ui://` + server + `__app/page"`
		testkit.Contains(t, w.listWith("tools/list", server+"__show"), `{"ui":{"resourceUri":`+uri+`},"ui/resourceUri":`+uri+`}`)
		w.listWith("resources/list", uri)
		testkit.Contains(t, w.ask("resources/read", `{"uri":`+uri+`}`), `"uri":`+uri, "page of "+server)
	}
	w.call("b__show")
	testkit.Contains(t, w.call("poll"), "poll of b")
	w.call("a__show")
	testkit.Contains(t, w.call("poll"), "cannot tell which is calling")
}

func TestSearchHidesAPagesTools(t *testing.T) {
	t.Parallel()
	w := startWire(t, command(t, newProject(t, appServer(t, "a", "")), "serve", "--search"), oldRevision, showsPages)
	eventually(t, "the tools", func() bool { return strings.Contains(w.call("find_tools"), "a__show") })
	testkit.Lacks(t, w.call("find_tools"), "poll")
	testkit.Contains(t, w.ask("tools/call", `{"name":"call_tool","arguments":{"name":"a__poll"}}`), "unknown tool")
}

func TestPagesWorkOnASharedConnection(t *testing.T) {
	t.Parallel()
	_, url := serveHTTP(t, newProject(t, appServer(t, "a", "")))
	withPages := httpSession(t, url, showsPages)
	eventually(t, "the tools", func() bool { return strings.Contains(withPages("tools/list", `{}`), "a__poll") })
	equal(t, visibilities(t, httpSession(t, url, `{}`)("tools/list", `{}`)), "a__show[]")
}
