//go:build external

package shipping

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type inputs map[string]string

// runAction runs the shell steps of action.yml as a Linux runner would, up to the first that fails.
func runAction(u *user, wantCode int, given inputs) (output string) {
	t := u.t
	t.Helper()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Dir string `yaml:"working-directory"`
				Env map[string]string
			}
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(testkit.Root(), "action.yml"))), &action))
	values := inputs{}
	for name, input := range action.Inputs {
		values[name] = input.Default
	}
	maps.Copy(values, given)
	expression := regexp.MustCompile(`\$\{\{ inputs\.([\w-]+) }}`)
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(found string) string { return values[expression.FindStringSubmatch(found)[1]] })
	}

	temp := t.TempDir()
	pathFile := filepath.Join(temp, "path")
	testkit.Must(t, os.WriteFile(pathFile, nil, 0o644))
	arch := map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH]
	runner := []string{"RUNNER_OS=Linux", "RUNNER_ARCH=" + arch, "RUNNER_TEMP=" + temp, "GITHUB_PATH=" + pathFile, "GITHUB_ACTION_PATH=" + testkit.Root()}
	code := 0
	for _, step := range action.Runs.Steps {
		testkit.Lacks(t, step.Run, "${{")
		if step.Run == "" || code != 0 {
			continue
		}
		cmd := u.command("bash", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir = filepath.Join(u.dir, expand(step.Dir))
		cmd.Env = slices.Concat(u.env, runner, []string{"PATH=" + strings.ReplaceAll(read(t, pathFile), "\n", ":") + u.bin})
		for name, value := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+expand(value))
		}
		combined, _ := cmd.CombinedOutput() // the exit code is checked below
		output += string(combined)
		code = cmd.ProcessState.ExitCode()
	}
	if code != wantCode {
		t.Fatalf("with %q, the Action exited with %d, want %d:\n%s", given, code, wantCode, output)
	}
	return output
}

func TestActionWithARelease(t *testing.T) {
	version := lastBuilt(t).Version
	releases := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		folder, name := path.Split(r.URL.Path)
		switch {
		case path.Base(folder) != "v"+version:
			http.NotFound(w, r)
		case strings.HasPrefix(folder, "/damaged/") && name != "checksums.txt":
			_, _ = io.WriteString(w, "half a download")
		default:
			http.ServeFile(w, r, filepath.Join(testkit.Root(), "dist", name))
		}
	}))
	defer releases.Close()
	u := newUser(t, t.TempDir(), "bash", "curl", "openssl", "grep", "tar", "gzip", "mkdir")
	check := func(wantCode int, more inputs) string {
		t.Helper()
		given := inputs{"version": "v" + version, "download-url": releases.URL}
		maps.Copy(given, more)
		return runAction(u, wantCode, given)
	}

	testkit.Contains(t, check(3, nil), "::error file=.cursor/mcp.json,line=1,")
	testkit.Exec(t, u.bin, "tar", "-xzf", lastBuilt(t).file("linux", runtime.GOARCH, "tar.gz"), "mcpipe")
	u.run(0, "mcpipe", "run")
	testkit.Must(t, os.Remove(filepath.Join(u.bin, "mcpipe")))
	testkit.Contains(t, check(0, inputs{"recursive": "true", "offline": "true"}), "1 up to date")
	testkit.Must(t, os.Remove(filepath.Join(u.dir, ".cursor", "mcp.json")))
	check(0, inputs{"targets": "claude-code, codex\ngemini\n", "working-directory": "plugins", "file": "../pipeline.hcl"})
	check(3, inputs{"targets": "codex cursor"})

	const risky = `{"mcpServers": {"a\n::add-mask::b ##[group]": {"url": "http://db.example.com"}}}`
	testkit.Must(t, os.WriteFile(filepath.Join(u.dir, ".cursor", "mcp.json"), []byte(risky), 0o644))
	audited := check(0, inputs{"command": "audit"})
	testkit.Contains(t, audited, "::warning file=.cursor/mcp.json,line=1,title=mcpipe audit%3A plain-http::")
	testkit.Lacks(t, audited, "\n::add-mask", "##[")
	testkit.Contains(t, check(3, inputs{"command": "audit", "fail-on": "warning", "sarif-file": "my audit.sarif"}), "[plain-http]")
	testkit.Contains(t, read(t, filepath.Join(u.dir, "my audit.sarif")), `"ruleId": "plain-http"`)
	testkit.Contains(t, check(2, inputs{"command": "run"}), "must be check or audit")
	testkit.Contains(t, check(2, inputs{"live": "true"}), "unknown flag: --live")

	const odd = `$(echo no); "a" *.hcl`
	testkit.Contains(t, check(1, inputs{"file": odd}), odd)
	testkit.Contains(t, check(2, inputs{"offline": "yes"}), "offline must be true or false")
	testkit.Contains(t, check(1, inputs{"version": "latest"}), "such as 1.2.3")
	testkit.Contains(t, check(1, inputs{"version": "9.9.9"}), "cannot download mcpipe_9.9.9_linux")
	testkit.Contains(t, check(1, inputs{"download-url": releases.URL + "/damaged"}), "does not match checksums.txt")
}

func TestActionWithoutARelease(t *testing.T) {
	// With a C compiler, as the other tests have, the build comes from Go's cache.
	u := newUser(t, t.TempDir(), "bash", "mkdir", "git", "go", "gcc", "as", "ld")
	u.env = append(u.env, testkit.GoEnv(t)...)
	testkit.Contains(t, runAction(u, 3, nil), ".cursor/mcp.json")
}
