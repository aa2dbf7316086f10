//go:build external

package ui_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/oauthtest"
	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestInChromium(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"Overview": testOverview, "Probing": testProbing, "SlowServer": testSlowServer, "Server": testServer, "Markup": testMarkup, "Form": testForm, "Login": testLogin,
		"Changes": testChanges, "StaleApply": testStaleApply, "TwoTabs": testTwoTabs, "Editor": testEditor, "Keyboard": testKeyboard,
		"Health": testHealth, "Add": testAdd, "Init": testInit, "AnotherOrigin": testAnotherOrigin, "Layout": testLayout,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(browser, t)
		})
	}
}

// A browser has six connections for all the tabs of one page.
func TestHiddenTabsLeaveRoomAndCatchUp(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	p := serve(t, testkit.NewProject(t, files{"pipeline.hcl": plain}))
	var tabs []*tab
	for range 7 {
		tab := openTab(browser, t, p.address, chromedp.WithNewWindow(false))
		tab.see(row("db"), "")
		tabs = append(tabs, tab)
	}
	tabs[5].until("document.hidden")
	p.Write("pipeline.hcl", twoServers)
	tabs[6].see(row("files"), "")
	tabs[6].close()
	tabs[5].see(row("files"), "")
}

// open serves a project of these files, and shows one of its screens.
func open(browser context.Context, t *testing.T, screen string, project files, env ...string) (*page, *tab) {
	t.Helper()
	scratch := testkit.NewProject(t, project)
	scratch.Env = append(scratch.Env, env...)
	p := serve(t, scratch)
	return p, openTab(browser, t, p.address+"#"+screen)
}

const twoServers = plain + "server \"files\" {\n  command = \"files\"\n  cwd     = \".\"\n}\n"

func testOverview(browser context.Context, t *testing.T) {
	pipeline := twoServers + "target \"vscode\" {}\nprofile \"few\" { servers = [\"db\"] }\n"
	p, tab := open(browser, t, "", files{"pipeline.hcl": pipeline, cursorFile: `{"mcpServers": {"mine": {"command": "mine"}}}`})
	tab.see(cell("db", "cursor"), "drifted")
	p.Run(0, "run")
	written := p.Read(cursorFile)
	tab.see(cell("files", "vscode"), "native")
	tab.click(cell("files", "cursor"), "bridged")
	tab.see(".why", "Cursor cannot set a server's working folder", cursorFile)

	tab.paste("input[type=search]", "bridged")
	tab.seeNo(row("db"))
	tab.see(row("files"), "")
	tab.press(" nothing")
	tab.click("button", "Clear the filter")

	tab.click(row("db")+"[role=switch]", "")
	tab.done("Switched db off for you", "mcpipe disable db --local --no-run")
	testkit.Contains(t, p.Read("pipeline.local.hcl"), `override "db"`, "enabled = false")
	tab.see(cell("db", "cursor"), "drifted")
	tab.click(row("db")+"[role=switch]", "")
	tab.done("Switched db on for you")
	p.wantNo("pipeline.local.hcl")

	tab.choose("select", "few")
	tab.done("mcpipe use few --no-run")
	tab.see(row("files"), "off for you")
	testkit.Contains(t, p.Run(0, "use").Stdout, "few (in use)")

	tab.click("label", "The team")
	tab.click(row("db")+"[role=switch][aria-label$=team]", "")
	tab.done("Switched db off for the team")
	testkit.Contains(t, p.Read("pipeline.hcl"), "enabled = false")

	tab.click(row("mine")+"button", "Import for team")
	tab.done("mcpipe import mine")
	tab.see(row("mine")+"a", "mine")
	testkit.Contains(t, p.Read("pipeline.hcl"), `server "mine"`)
	if p.Read(cursorFile) != written {
		t.Error("a client's file was written before the user applied")
	}

	p.Write("pipeline.hcl", pipeline+"policy { deny = [\"command:db\"] }\n")
	tab.see(cell("db", "vscode"), "refused")
	tab.click(row("db")+"a", "db")
	tab.see("[role=alert]", "Why it is refused", "command:db")
	tab.goTo("Overview")
	tab.click(row("db")+"[role=switch]", "")
	tab.done("Switched db off for the team")
	tab.click(row("db")+"[role=switch][aria-checked=false]", "")
	tab.done("That did not work", "Nothing was enabled")
	testkit.Contains(t, p.Read("pipeline.hcl"), "enabled = false")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := tab.until(background)
	tab.click("[aria-label*='light and dark']", "")
	tab.do(chromedp.Reload())
	tab.see(row("db"), "")
	tab.until(fmt.Sprintf("%s !== %q", background, light))
}

func testProbing(browser context.Context, t *testing.T) {
	var requests atomic.Int32
	answer := make(chan struct{})
	remote := mcptest.Remote(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		select {
		case <-answer:
			mcptest.Fake{}.ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	}))
	_, tab := open(browser, t, "server?name=slow", files{"pipeline.hcl": patientProbe + cursorTarget + serverBlock(t, "fine", official) +
		serverBlock(t, "broken", `args = ["-needs", "ABSENT"]`) + fmt.Sprintf("server \"slow\" { url = %q }\n", remote.URL.String())})
	tab.see("main", "Not probed yet", "What each client gets")
	for _, screen := range []string{"Changes", "Health", "Add", "Overview"} {
		tab.goTo(screen)
	}
	if requests.Load() > 0 {
		t.Fatal("a server was reached before the user asked")
	}
	tab.click("button", "Probe all")
	tab.see(".banner", "2 of 3 servers answered")
	tab.see(row("slow"), "Probing")
	close(answer)
	tab.done("Probed 3 servers: 2 working", "mcpipe probe")
	tab.see(".receipt .warning", "")
	tab.see(row("fine"), "6 tools")
	tab.see(row("broken"), "Failed")
	tab.click(row("broken")+"a", "")
	tab.see("[aria-label=Tools]", "no credentials found")
}

func testSlowServer(browser context.Context, t *testing.T) {
	_, tab := open(browser, t, "server?name=db", files{"pipeline.hcl": "probe { timeout = \"100ms\" }\n" + serverBlock(t, "db", `args = ["-slow", "1s"]`)})
	tab.click("button", "Probe")
	tab.see("[aria-label=Tools]", "did not respond within 100ms")
	tab.click("button", "Allow it two minutes")
	tab.done("1 working", "mcpipe probe db --timeout 2m0s")
}

func testServer(browser context.Context, t *testing.T) {
	p, tab := open(browser, t, "", files{
		"base.hcl":           "server \"db\" { command = \"old\" }\n",
		"pipeline.hcl":       serverBlock(t, "db", official, `start = "lazy"`) + patientProbe + cursorTarget + "include \"base\" { path = \"base.hcl\" }\n",
		"pipeline.local.hcl": "override \"db\" { timeout = \"90s\" }\n",
	})
	callThroughBridge(p, "db", "count", "count", "waiting")
	tab.click(row("db")+"a", "")
	tab.see(".layers .replaced", "include:base", "base.hcl:1")
	tab.see(".layers .wins", "pipeline.hcl:1")
	tab.see(".layers .override", "pipeline.local.hcl:1", "timeout")
	tab.click("summary", "Entry for")
	tab.see("details pre", `"connect"`)

	tab.click("button", "Probe")
	tab.see("[aria-label=Tools]", "6 of 6 tools offered")
	tab.see(row("count")+`progress.calls[value="2"][max="2"]`, "")
	tab.see(row("greet")+`progress.calls[value="0"]`, "")
	tab.until(`((bar) => bar.value > 0 && bar.position === 1)(` + find(row("greet")+"progress.tokens", "") + ")")

	tab.click("label", "The team")
	tab.click(row("wait")+"input", "")
	tab.done("mcpipe disable db --tool wait --no-run")
	tab.see("[aria-label=Tools]", "5 of 6 tools offered")
	testkit.Contains(t, p.Read("pipeline.hcl"), `exclude_tools = ["wait"]`)
	tab.click(row("wait")+"input:not(:checked)", "")
	tab.done("mcpipe enable db --tool wait --no-run")
	testkit.Lacks(t, p.Read("pipeline.hcl"), "exclude_tools")

	tab.click(row("greet")+"button", "Try")
	tab.click("form button", "Call")
	tab.see(".result", "The tool reported an error", "name is missing")
	tab.paste("[name=name]", "Ada")
	tab.click("form button", "Call")
	tab.see(".result", "Hello, Ada", `mcpipe call db greet '{"name": "Ada"}'`)
	p.wantNo(cursorFile)
}

// callThroughBridge makes calls that are counted.
func callThroughBridge(p *page, server string, tools ...string) {
	p.tb.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(p.tb.Context(), &mcp.CommandTransport{Command: p.Command("connect", server), TerminateDuration: patience}, nil)
	testkit.Must(p.tb, err)
	for _, tool := range tools {
		_, err := session.CallTool(p.tb.Context(), &mcp.CallToolParams{Name: tool})
		testkit.Must(p.tb, err)
	}
	testkit.Must(p.tb, session.Close())
}

func testMarkup(browser context.Context, t *testing.T) {
	const markup = `<img src=x onerror=document.title=1><script>document.title=1</script><b>bold</b>`
	tools := fmt.Sprintf(`[{"name": "<b>tool</b>", "description": "%s\u202e",
		"inputSchema": {"type": "object", "properties": {"text": {"type": "string", "description": %[1]q}, "odd": 7}}}]`, markup)
	pipeline := patientProbe + cursorTarget + serverBlock(t, "<b>a&b#c</b>", fmt.Sprintf("description = %q", markup))
	_, tab := open(browser, t, "", files{"pipeline.hcl": pipeline}, "FAKE_TOOLS="+strings.ReplaceAll(tools, "\n", ""))
	tab.click("tbody a", "<b>a&b#c</b>")
	tab.see(".heading", "<b>a&b#c</b>", markup)
	tab.click("button", "Probe")
	tab.click("button", "Try")
	tab.see(".tools tbody th", "<b>tool</b>", markup+"\uFFFD")
	tab.see("form", markup)
	tab.paste("[name=text]", markup)
	tab.click("form button", "Call")
	tab.click("summary", "The whole result")
	tab.see(".result details pre", markup)
	tab.seeNo("main img, body script, b")
	tab.goTo("Changes")
	tab.see(".diff", "a&b#c")
	tab.seeNo("main img, body script, b")
}

func testForm(browser context.Context, t *testing.T) {
	tools := `[{"name": "echo", "inputSchema": {"type": "object", "required": ["id"], "$defs": {"Range": {"properties": {"from": {"type": "number"}}}},
		"properties": {"id": {"type": "integer"}, "order": {"enum": ["up", "down"]}, "exact": {"type": ["boolean", "null"]}, "unused": {"type": "string"},
		"tags": {"type": "array", "items": {"type": "string"}}, "range": {"anyOf": [{"$ref": "#/$defs/Range"}, {"type": "null"}]}, "any": {}}}}]`
	_, tab := open(browser, t, "server?name=db", files{"pipeline.hcl": patientProbe + serverBlock(t, "db")}, "FAKE_TOOLS="+strings.ReplaceAll(tools, "\n", ""))
	tab.click("button", "Probe")
	tab.click("button", "Try")
	tab.see("[name=id]:invalid", "")
	tab.paste("[name=id]", mcptest.BigInteger)
	tab.choose("[name=order]", "down")
	tab.choose("[name=exact]", "false")
	tab.paste("[name=tags]", "a\nb")
	tab.paste("[name=from]", "1.5")
	tab.paste("[name=any]", "[nul")
	tab.click("form button", "Call")
	tab.see(".result", "The arguments are not JSON")
	tab.paste("[name=any]", "[null]")
	tab.click("form button", "Call")
	tab.click("summary", "The whole result")
	tab.see(".result details pre", `"id": `+mcptest.BigInteger)
	tab.see(".result .command", `{"id": `+mcptest.BigInteger+`, "order": "down", "exact": false, "tags": ["a","b"], "range": {"from": 1.5}, "any": [null]}`)
	tab.click("button", "Edit as JSON")
	tab.paste("[aria-label='Arguments as JSON']", `{"free": true}`)
	tab.click("form button", "Call")
	tab.see(".result .command", `{"free": true}`)
}

func testLogin(browser context.Context, t *testing.T) {
	issuer := oauthtest.New(t, oauthtest.Options{})
	remote := mcptest.Remote(t, issuer.Protect(mcptest.Fake{}))
	p, tab := open(browser, t, "server?name=docs", files{"pipeline.hcl": patientProbe + fmt.Sprintf("server \"docs\" { url = %q }\n", remote.URL.String())})
	tab.click("button", "Probe")
	tab.see("main", "This server needs a login")
	tab.click("button", "Log in")
	// The authorization page opens in a new tab, and consents at once.
	tab.see(".receipt", "Logged in to docs", "mcpipe login docs")
	tab.see(row("echo"), "Repeats its params.")
	testkit.Contains(t, p.Run(0, "call", "docs", "echo").Stdout, "done")
	testkit.Lacks(t, p.call("server", `{"name": "docs"}`)+tab.until("document.body.innerHTML").(string), issuer.Secrets()...)
}

func testChanges(browser context.Context, t *testing.T) {
	const before = "{\n  // mine\n  \"mcpServers\": {\"db\": {\"command\": \"other\"}}\n}\n"
	p, tab := open(browser, t, "changes", files{"pipeline.hcl": twoServers, cursorFile: before})
	tab.see("[role=alert]", "is not mcpipe's")
	tab.click("label", "Replace entries")
	tab.see(".diff del", `"other"`)
	tab.see(".diff ins", `"one"`)
	tab.until(`getComputedStyle(` + find("ins", "") + `).color !== getComputedStyle(` + find("del", "") + `).color`)
	if p.Read(cursorFile) != before {
		t.Fatal("the file was written before the user applied")
	}
	tab.click("button", "Apply")
	tab.done("Applied the changes to 2 files", "mcpipe run --force")
	tab.see("main", "Everything is up to date")
	testkit.Contains(t, p.Read(cursorFile), "// mine", `"one"`, `"files"`)
	p.Run(0, "check")

	tab.click("button", "Undo")
	tab.done("mcpipe undo")
	tab.see(".diff ins", `"one"`)
	tab.seeNo("[aria-label='Last run'], .banner")
	if p.Read(cursorFile) != before {
		t.Errorf("undo left\n%s", p.Read(cursorFile))
	}
}

func testStaleApply(browser context.Context, t *testing.T) {
	p, tab := open(browser, t, "changes", files{"pipeline.hcl": plain})
	tab.see(".diff ins", `"one"`)
	// The editor saves between the click and the run: the request waits until it has.
	tab.until(`((send) => window.fetch = async (address, options) => {
		if (address.endsWith("apply") && !window.go) await new Promise((go) => window.go = go);
		return send(address, options);
	})(window.fetch) && true`)
	tab.click("button", "Apply")
	tab.until("!!window.go")
	p.edit("pipeline.hcl", "one", "two")
	tab.until("window.go() ?? true")
	tab.done("Not applied: the plan was out of date")
	p.wantNo(cursorFile)
	tab.see(".diff ins", `"two"`)
	tab.see(".banner", "The plan has changed")
	tab.click("button", "Apply")
	tab.done("Applied")
	testkit.Contains(t, p.Read(cursorFile), `"two"`)
}

func testTwoTabs(browser context.Context, t *testing.T) {
	p, first := open(browser, t, "server?name=db", files{"pipeline.hcl": patientProbe + cursorTarget + serverBlock(t, "db", official)})
	second := openTab(browser, t, p.address+"#server?name=db")
	first.click("button", "Probe")
	second.click("button", "Probe")
	first.done("Probed")
	second.done("Probed")
	first.clickNow(row("wait")+"input", "")
	second.clickNow(row("ask")+"input", "")
	first.done("Switched the tool wait off")
	second.done("Switched the tool ask off")
	testkit.Contains(t, p.Read("pipeline.local.hcl"), `"wait"`, `"ask"`)
	for _, tab := range []*tab{first, second} {
		tab.see("[aria-label=Tools]", "4 of 6 tools offered")
	}
	first.goTo("Changes")
	second.goTo("Changes")
	second.see(".diff ins", "db")
	first.click("button", "Apply")
	second.see("main", "Everything is up to date", "Last run")
}

func testEditor(browser context.Context, t *testing.T) {
	p, tab := open(browser, t, "add", files{"pipeline.hcl": plain})
	tab.paste("[name=snippet]", "half a snip")
	p.Run(0, "run")
	tab.seeNo("nav .count")
	tab.press("pet")
	tab.until(find("[name=snippet]", "") + `.value === "half a snippet"`)

	p.Write("pipeline.hcl", plain+"server {")
	tab.see("main", "The pipeline does not load", "pipeline.hcl:6")
	p.Write("pipeline.hcl", "# saved by the editor\n"+twoServers)
	tab.until(find("[name=snippet]", "") + `?.value === "half a snippet"`)

	tab.goTo("Overview")
	tab.click("label", "The team")
	tab.click(row("files")+"[role=switch][aria-label$=team]", "")
	tab.done("Switched files off")
	testkit.Contains(t, p.Read("pipeline.hcl"), "# saved by the editor", "enabled = false")
	p.edit(cursorFile, `"one"`, `"by hand"`)
	tab.click(cell("db", "cursor"), "drifted")
	tab.see(".why", "was edited by hand")

	testkit.Must(t, p.process.Process.Kill())
	tab.see("[role=alert]", "no longer follows your files", "mcpipe ui")
}

func testKeyboard(browser context.Context, t *testing.T) {
	p, tab := open(browser, t, "", files{"pipeline.hcl": twoServers})
	tab.see(row("files"), "")
	tab.press("/" + kb.Backspace + "files") // the driver types a key even after its default was prevented
	tab.seeNo(row("db"))
	tab.press(strings.Repeat(kb.Backspace, len("files")))
	tab.see(row("db"), "")
	tab.press(kb.Tab + kb.ArrowRight + kb.Tab + kb.ArrowDown)
	tab.see(row("files")+"[role=switch][aria-label$=team]:focus", "")
	tab.press(" ")
	tab.done("Switched files off for the team")
	testkit.Contains(t, p.Read("pipeline.hcl"), "enabled = false")

	// The focus has outlasted the redraw.
	tab.press(kb.ArrowRight + kb.ArrowRight + kb.ArrowUp + kb.Enter)
	tab.see(".why", "db in cursor", "The file does not have it yet")
	tab.press(kb.Escape)
	tab.seeNo(".receipt")
	tab.press(kb.ArrowLeft + kb.Enter)
	tab.see("h1:focus", "db")

	tabTo := func(selector, text string) {
		for range 30 {
			if tab.until("String("+find(selector, text)+" === document.activeElement)") == "true" {
				return
			}
			tab.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)))
		}
		t.Fatalf("Shift-Tab does not reach %q", text)
	}
	tabTo("nav a", "Changes")
	tab.press(kb.Enter)
	tab.see("button", "Apply")
	tab.see("h1:focus", "Changes")
	tab.press(kb.Tab + kb.Tab + kb.Enter)
	tab.done("Applied")
	testkit.Contains(t, p.Read(cursorFile), `"db"`)
}

func testHealth(browser context.Context, t *testing.T) {
	p, tab := open(browser, t, "health", files{
		"pipeline.hcl": patientProbe + cursorTarget + serverBlock(t, "db", `args = ["-needs", "ABSENT"]`),
		".mcp.json":    `{"mcpServers": {"web": {"url": "https://web.example/mcp", "headers": {"X-Api-Key": "literal-Zq81kd0a"}}}}`,
	})
	tab.see("[aria-label=Doctor]", "mcpipe doctor --no-start")
	tab.see("[aria-label=Doctor] .remedy", "mcpipe run")
	tab.see("[aria-label=Audit] .finding:has(.remedy)", `"web"`, ".mcp.json:1")
	testkit.Lacks(t, tab.until("document.body.innerText").(string), "no credentials found", "Zq81kd0a")
	p.Write(".mcp.json", "{}")
	p.Run(0, "run")
	tab.seeNo("nav .count")
	tab.click("button", "Check again")
	tab.see("[aria-label=Audit]", "No findings")
	tab.click("button", "Start the servers")
	tab.see("[aria-label=Doctor] .finding", "no credentials found")
	tab.see("[aria-label=Audit]", "mcpipe audit --live")
}

const registryEntry = `{"name": "com.example/tickets", "version": "1.2.0", "description": "Search and file tickets.", "remotes": [{"type": "streamable-http",
	"url": "https://{team}.tickets.example/mcp", "variables": {"team": {"description": "Your team's name", "isRequired": true}}}]}`

func testAdd(browser context.Context, t *testing.T) {
	registry := sourcetest.NewRegistry(t, registryEntry)
	p, tab := open(browser, t, "", files{"pipeline.hcl": cursorTarget}, "MCPIPE_REGISTRY="+registry.URL)
	tab.click("main a", "Add a server")
	tab.see(".heading", "your personal layer")
	tab.paste("[name=snippet]", `{"mcpServers": {"db": `)
	tab.click("button", "Add to the pipeline")
	tab.see(".outcome[role=alert]", "snippet:1")
	tab.paste("[name=snippet]", fmt.Sprintf("[mcp_servers.db]\ncommand = %q\nenv = { API_KEY = \"pasted-Th58fy3k\" }\n", mcptest.Program(t)))
	tab.click("button", "Add to the pipeline")
	tab.see(".outcome", "Added to pipeline.local.hcl", "mcpipe add - --local")
	testkit.Contains(t, p.Read("pipeline.local.hcl"), `server "db"`, "env.API_KEY")
	testkit.Lacks(t, p.Read("pipeline.local.hcl"), "Th58fy3k")

	tab.click("label", "The team")
	tab.paste("[name=word]", "nothing")
	tab.press(kb.Enter)
	tab.see("main", "No server has that in its name")
	tab.paste("[name=word]", "tick")
	tab.press(kb.Enter)
	tab.click(".list button", "Add")
	tab.see(".outcome", "Your team's name")
	tab.paste("[name=team]", "blue")
	tab.click("button", "Add with these values")
	tab.see(".outcome", "Added to pipeline.hcl", "mcpipe add com.example/tickets --set team=blue")
	testkit.Contains(t, p.Read("pipeline.hcl"), `source "registry" "tickets"`, `"blue"`)
	p.wantNo(cursorFile)
	tab.click("a", "Review changes")
	tab.see(".diff ins", "https://blue.tickets.example/mcp")
}

func testInit(browser context.Context, t *testing.T) {
	const entries = `{"mcpServers": {"db": {"command": "db", "env": {"DB_PASSWORD": "literal-Zq81kd0a"}}}}`
	p, tab := open(browser, t, "", nil)
	tab.see("main", "No pipeline here yet", "No servers found")
	p.Write(cursorFile, entries)
	tab.see("[aria-label='What it would import']", "db", "cursor", "would move to .mcpipe/secrets/db.env")
	tab.see("pre", `server "db"`)
	testkit.Lacks(t, p.call("init", `{"dry_run": true}`), "Zq81kd0a")
	p.wantNo("pipeline.hcl", ".mcpipe")
	tab.click("button", "Create pipeline.hcl")
	tab.done("mcpipe init")
	tab.see(cell("db", "cursor"), "")
	testkit.Contains(t, p.Read("pipeline.hcl"), `server "db"`)
	testkit.Contains(t, p.Read(".mcpipe/secrets/db.env"), "Zq81kd0a")
	if p.Read(cursorFile) != entries {
		t.Error("init changed a client's file")
	}
}

// The other page is on this machine too, and even knows the token.
func testAnotherOrigin(browser context.Context, t *testing.T) {
	p := serve(t, testkit.NewProject(t, files{"pipeline.hcl": plain}))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>another page</p>") }))
	t.Cleanup(other.Close)
	ctx, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	testkit.Must(t, chromedp.Do(ctx, chromedp.Navigate(other.URL)))
	script := fmt.Sprintf(`Promise.allSettled([
		fetch(%[1]q),
		fetch(%[1]q + "api/plan", {method: "POST", body: "{}"}),
		fetch(%[1]q + "api/switch", {method: "POST", mode: "no-cors", body: %[2]q}),
	]).then((all) => all.map((one) => one.status).join())`, p.address, switchOff)
	got, err := chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	if err != nil || got != "rejected,rejected,rejected" || p.Read("pipeline.hcl") != plain {
		t.Errorf("the other page got %s, %v, and the pipeline is\n%s", got, err, p.Read("pipeline.hcl"))
	}
}
