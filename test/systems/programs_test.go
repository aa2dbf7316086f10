package systems_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestAFileReferenceNeedsNoCat(t *testing.T) {
	p := project(t, `source "opencode" {}`, files{
		"key":           "from-the-file\r\n",
		"opencode.json": fmt.Sprintf(`{"mcp": {"a": {"type": "local", "command": [%q, "{file:key}"]}}}`, echoArgs(t)),
	})
	p.Env = append(p.Env, "PATH="+p.Home)
	testkit.Contains(t, p.Run(0, "connect", "a").Stdout, `"from-the-file"`)

	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"\ntarget \"factory\" { paths = \"absolute\" }")
	p.Run(0, "run")
	testkit.Contains(t, p.Run(0, "doctor", "--no-start").Stdout, "OK: a")
}

func TestAHeadersHelperGetsItsArgumentsWhole(t *testing.T) {
	received := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received <- r.Header.Get("X-Args")
		w.WriteHeader(http.StatusTeapot)
	}))
	t.Cleanup(server.Close)
	p := project(t, "", nil)
	p.Env = append(p.Env, "WHO=me and you")
	for args, want := range map[string]string{`"two words" hey!`: "two words|hey!", "--name=${env.WHO}": "--name=me and you"} {
		helper := `"` + filepath.ToSlash(echoArgs(t)) + `" ` + args
		p.Write("pipeline.hcl", fmt.Sprintf("server \"a\" {\nurl = %q\nheaders_helper = %q\n}\n", server.URL, helper))
		result := p.Run(1, "probe")
		if len(received) == 0 {
			t.Fatalf("no request came: %v", result)
		}
		for len(received) > 0 {
			testkit.Equal(t, <-received, want)
		}
	}
}

func TestLetterCaseCountsOnlyWhereTheSystemSaysSo(t *testing.T) {
	p := project(t, fmt.Sprintf(`
server "a" {
  command  = %q
  args     = [env("T_FILE", "unset")]
  env_file = "a.env"
}
target "claude-code" {}
`, echoArgs(t)), files{"a.env": "t_file=set\n"})
	want := `"unset"`
	if runtime.GOOS == "windows" {
		want = `"set"`
	}
	testkit.Contains(t, p.Run(0, "connect", "a").Stdout, want)

	if _, err := os.Stat(p.Path("PIPELINE.HCL")); err == nil {
		p.Run(0, "run")
		p.Run(0, "check", "-f", "PIPELINE.HCL")
	}
}
