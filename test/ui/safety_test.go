package ui_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// TestMain lets the test program stand in for a browser that only notes the address that it is given.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "browse" {
		if os.WriteFile("opened.new", []byte(os.Args[2]), 0o600) != nil || os.Rename("opened.new", "opened") != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

const (
	plain     = "server \"db\" {\n  command = \"db\"\n  args    = [\"one\"]\n}\n" + cursorTarget
	switchOff = `{"name": "db", "enabled": false}`
)

func TestRequestsWithoutTheTokenOrFromElsewhereAreRefused(t *testing.T) {
	t.Parallel()
	p := serve(t, testkit.NewProject(t, files{"pipeline.hcl": plain}))
	address, err := url.Parse(p.address)
	testkit.Must(t, err)
	origin := "http://" + address.Host
	if address.Hostname() != "127.0.0.1" || len(address.Path) < 28 {
		t.Fatalf("the address is %s", p.address)
	}
	for name, c := range map[string]struct {
		base    string
		headers []string
	}{
		"no token":                {base: origin + "/"},
		"a part of the token":     {base: p.address[:len(p.address)-2] + "/"},
		"more than the token":     {base: p.address[:len(p.address)-1] + "A/"},
		"a rebound name":          {p.address, []string{"Host", "rebound.example:" + address.Port()}},
		"a name under localhost":  {p.address, []string{"Host", "localhost.rebound.example"}},
		"another site":            {p.address, []string{"Origin", "https://other.example"}},
		"another port":            {p.address, []string{"Origin", "http://127.0.0.1:1"}},
		"a sandboxed frame":       {p.address, []string{"Origin", "null"}},
		"a script of other pages": {p.address, []string{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}},
	} {
		for _, route := range []string{"GET ", "GET main.js", "GET logo.svg", "POST api/watch", "POST api/switch", "OPTIONS api/switch"} {
			method, path, _ := strings.Cut(route, " ")
			status, header, body := p.request(method, c.base+path, switchOff, c.headers...)
			if status != http.StatusForbidden || header.Get("Access-Control-Allow-Origin") != "" || strings.Contains(body, address.Path) {
				t.Errorf("with %s, %s answers %d: %s", name, route, status, body)
			}
		}
	}
	if status, _, _ := p.request(http.MethodGet, p.address+"api/switch", switchOff); status != http.StatusMethodNotAllowed {
		t.Errorf("a link to a call answers %d", status)
	}
	if status, _, _ := p.request(http.MethodPost, p.address+"api/switch", "{"); status != http.StatusBadRequest {
		t.Errorf("half a request answers %d", status)
	}
	if p.Read("pipeline.hcl") != plain {
		t.Fatal("a refused request changed the pipeline")
	}

	_, header, body := p.request(http.MethodGet, p.address, "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	testkit.Contains(t, body, "main.js")
	testkit.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'")
	p.request(http.MethodPost, p.address+"api/switch", switchOff, "Origin", origin, "Sec-Fetch-Site", "same-origin")
	testkit.Contains(t, p.Read("pipeline.hcl"), "enabled = false")

	testkit.Contains(t, p.Run(1, "ui", "--no-open", "--port", address.Port()).Stderr, "Choose another --port")
}

func TestTheBrowsersCommandLineHasNoToken(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	testkit.Must(t, err)
	project := testkit.NewProject(t, files{"pipeline.hcl": plain})
	project.Env = append(project.Env, "BROWSER="+self+" browse")
	p := serve(t, project, "--no-open=false")
	var opened []byte
	for deadline := time.Now().Add(time.Minute); opened == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		opened, _ = os.ReadFile(p.Path("opened"))
	}
	token := filepath.Base(p.address)
	testkit.Lacks(t, string(opened), token)
	_, header, _ := p.request(http.MethodGet, string(opened), "")
	testkit.Contains(t, header.Get("Location"), token)
	if status, _, _ := p.request(http.MethodGet, string(opened), ""); status != http.StatusForbidden {
		t.Errorf("the second visit answers %d", status)
	}
}

func TestNoSecretReachesTheBrowser(t *testing.T) {
	t.Parallel()
	secrets := []any{"literal-Zq81kd0a", "variable-Xp27vn4c", "envfile-Wm63hs9e", "by-hand-Vk45bt2g", "inherited-Uj19lr7i", "pasted-Th58fy3k"}
	// The server repeats three of them in a description, and one with an escape.
	tools := fmt.Sprintf(`[{"name":"echo","description":"%s %s \u0065%s","inputSchema":{"type":"object"}}]`, secrets[0], secrets[1], secrets[2].(string)[1:])
	project := testkit.NewProject(t, files{
		"pipeline.hcl": patientProbe + cursorTarget + "target \"claude-code\" { secrets = \"inline\" }\n" +
			serverBlock(t, "db", fmt.Sprintf(`env = { DB_PASSWORD = %q, API_TOKEN = env.DB_TOKEN }`, secrets[0]), `env_file = "db.env"`) +
			serverBlock(t, "broken", `args = ["-stderr", "I have $OTHER_API_KEY", "-needs", "ABSENT"]`),
		"db.env":   fmt.Sprintf("DB_SECRET=%s\n", secrets[2]),
		cursorFile: fmt.Sprintf(`{"mcpServers": {"mine": {"command": "mine", "args": ["--api-key", %q]}}}`, secrets[3]),
	})
	project.Env = append(project.Env, fmt.Sprint("DB_TOKEN=", secrets[1]), fmt.Sprint("OTHER_API_KEY=", secrets[4]), "FAKE_TOOLS="+tools)
	p := serve(t, project)
	echoed := fmt.Sprintf(`{"value": %q, %q: 1}`, secrets[1], secrets[2])
	snippet := fmt.Sprintf(`{"mcpServers": {"web": {"url": "https://web.example/mcp", "headers": {"X-Api-Key": %q}}}}`, secrets[5])
	for _, step := range []struct{ call, request, want string }{
		{"watch", "{}", "mine --api-key ****"},
		{"server", `{"name": "db"}`, `"DB_PASSWORD":"****"`},
		{"plan", "{}", `DB_PASSWORD\": \"****`},
		{"probe", "{}", "**** **** ****"},
		{"probe", `{"names": ["broken"]}`, "I have ****"},
		{"call", fmt.Sprintf(`{"name": "db", "tool": "echo", "arguments": %q}`, echoed), `\"****\": 1`},
		{"doctor", "{}", `"findings"`},
		{"audit", "{}", `"findings"`},
		{"import", `{"name": "mine"}`, "literal secret"},
		{"add", fmt.Sprintf(`{"snippet": %q}`, snippet), `"block"`},
		{"plan", "{}", `--api-key`},
	} {
		answer := p.call(step.call, step.request)
		testkit.Contains(t, answer, step.want)
		for _, secret := range secrets {
			testkit.Lacks(t, answer, secret.(string)[1:])
		}
	}
}

func TestOnlyThePlanThatWasShownIsApplied(t *testing.T) {
	t.Parallel()
	for name, extra := range map[string]string{
		"plain":          cursorTarget,
		"inline secrets": "target \"cursor\" { secrets = \"inline\" }\n",
		"a probe":        cursorTarget + patientProbe,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := serve(t, testkit.NewProject(t, files{"pipeline.hcl": serverBlock(t, "db", `env = { LEVEL = "one" }`) + extra}))
			p.Run(0, "run")
			written := p.Read(cursorFile)
			p.edit("pipeline.hcl", "one", "two")
			shown := p.shownPlan()
			p.edit("pipeline.hcl", "two", "three")
			testkit.Contains(t, p.call("apply", shown), `"stale":true`)
			testkit.Contains(t, p.call("apply", "{}"), `"stale":true`)
			if p.Read(cursorFile) != written {
				t.Fatal("a stale plan was applied")
			}

			shown = p.shownPlan()
			p.edit(cursorFile, `"one"`, `"by hand"`)
			testkit.Contains(t, p.call("apply", shown), `"stale":true`)

			// What a client writes beside our entries is no part of the plan, and stays.
			shown = p.shownPlan()
			p.edit(cursorFile, "{", `{"theme": "dark",`)
			testkit.Contains(t, p.call("apply", shown), `"changed":true`)
			testkit.Contains(t, p.Read(cursorFile), "three", `"theme": "dark"`)
		})
	}
}

func TestAPlanCoversSkillsAndMergeConflicts(t *testing.T) {
	t.Parallel()
	const skill = "skills/review/SKILL.md"
	p := serve(t, testkit.NewProject(t, files{
		"pipeline.hcl": plain + "skills { path = \"skills\" }\n",
		skill:          "---\nname: review\ndescription: Reviews.\n---\nfirst\n",
	}))
	p.Run(0, "run")
	p.edit(skill, "first", "second")
	shown := p.shownPlan()
	p.edit(skill, "second", "third")
	testkit.Contains(t, p.call("apply", shown), `"stale":true`)

	// The run plans again once it has joined the sides, and that must not count as another plan.
	written := p.Read(cursorFile)
	p.Write(cursorFile, "<<<<<<< ours\n"+written+"=======\n"+strings.Replace(written, "one", "two", 1)+">>>>>>> theirs\n")
	testkit.Contains(t, p.call("apply", p.shownPlan()), `"changed":true`)
	p.Run(0, "check")
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	p := serve(t, testkit.NewProject(t, files{"pipeline.hcl": plain}))
	tools := []string{"first", "second", "third", "fourth"}
	var editing sync.WaitGroup
	for _, tool := range tools {
		editing.Go(func() { p.call("tools", fmt.Sprintf(`{"name": "db", "tool": %q}`, tool)) })
	}
	editing.Go(func() { p.call("switch", switchOff) })
	p.Run(0, "disable", "db", "--tool", "fifth", "--no-run")
	editing.Wait()
	testkit.Contains(t, p.Read("pipeline.hcl"), append(tools, "fifth", "= false")...)
	p.wantNo(cursorFile)
}

func TestAnInterruptEndsThePageWhileATabListens(t *testing.T) {
	testkit.NeedInterrupt(t)
	t.Parallel()
	p := serve(t, testkit.NewProject(t, files{"pipeline.hcl": plain}))
	response, err := http.Post(p.address+"api/watch", "application/json", strings.NewReader("{}"))
	testkit.Must(t, err)
	defer response.Body.Close()
	testkit.Must(t, testkit.Interrupt(p.process))
	testkit.Must(t, p.process.Wait())
}
