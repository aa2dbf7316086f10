package everyday

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// newUser makes a home folder with the one pipeline that all of a user's machines have.
func newUser(t *testing.T) project {
	return newProject(t, files{"~/logs/.keep": "", "~/.config/mcpipe/pipeline.hcl": fmt.Sprintf(`server "notes" {
  command = %q
  args    = ["${home}/logs", "notes", "${home}/notes"]
  env     = { NOTES = secret("notes") }
}
target "cursor" { scope = "user" }
target "codex" { scope = "user" }
`, testkit.Build(t, "./test/clients/recorder"))})
}

// wantServed starts the entry in Cursor's file, and checks what its server gets.
func (p project) wantServed(value string) {
	p.t.Helper()
	var file struct {
		McpServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal([]byte(p.Read("~/.cursor/mcp.json")), &file); err != nil {
		p.t.Fatal(err)
	}
	entry := file.McpServers["notes"]
	p.Write("~/logs/notes", "")
	said := p.run(0, append([]string{"--log-level=trace", "probe", "--timeout=1m", "--", entry.Command}, entry.Args...)...)
	testkit.Lacks(p.t, said, value)
	var got struct{ Args, Env []string }
	if err := json.NewDecoder(strings.NewReader(p.Read("~/logs/notes"))).Decode(&got); err != nil {
		p.t.Fatal(err)
	}
	testkit.Equal(p.t, filepath.Clean(got.Args[0]), p.Path("~/notes"))
	testkit.Equal(p.t, slices.Contains(got.Env, "NOTES="+value), true)
	p.Write("~/logs/notes", "")
}

// holders names the files in the home folder that hold a text.
func (p project) holders(text string) (names []string) {
	for path, content := range p.snapshot(p.Home) {
		if strings.Contains(content, text) {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func TestOnePipelineServesTwoHomes(t *testing.T) {
	t.Parallel()
	server, desktop := newUser(t), newUser(t)
	testkit.Contains(t, server.run(0, "run", "-g"), "waiting for the secret notes", "mcpipe secret set notes")
	testkit.Contains(t, server.run(1, "connect", "-g", "notes"), "pipeline.hcl:1", "is not set", "mcpipe secret set notes")
	testkit.Contains(t, server.pipe("plain words é\r\n", 0, "secret", "set", "notes"), "secrets.json")
	server.wantServed("plain words é")
	testkit.Equal(t, server.holders("plain words"), []string{"secrets.json"})

	desktop.StartKeyring()
	const lock = "~/.config/mcpipe/pipeline.lock.json"
	desktop.Write(lock, server.Read(lock))
	long := strings.Repeat("other words ", 500) + "end"
	desktop.pipe("an old value", 0, "secret", "set", "notes")
	testkit.Contains(t, desktop.pipe(long, 0, "secret", "set", "notes"), "in the keyring")
	desktop.run(0, "run", "-g")
	desktop.wantServed(long)
	testkit.Equal(t, desktop.holders("other words"), nil)
	testkit.Equal(t, desktop.Read(lock), server.Read(lock))
	testkit.Contains(t, desktop.Read("~/.codex/config.toml"), `"DBUS_SESSION_BUS_ADDRESS"`)
	testkit.Contains(t, desktop.run(0, "secret", "list"), "notes  the keyring")

	testkit.Equal(t, desktop.KeyringItems(), 4) // the long value's, and none of the old one
	desktop.run(0, "secret", "remove", "notes")
	testkit.Equal(t, desktop.KeyringItems(), 0)
}

func TestALockedKeyringChangesNothing(t *testing.T) {
	t.Parallel()
	p := newUser(t)
	p.StartKeyring()
	p.pipe("first value", 0, "secret", "set", "notes")
	lock := p.Program("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets",
		"org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login")
	if output, err := lock.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	const stored = "~/.local/state/mcpipe/secrets/secrets.json"
	before := p.Read(stored)

	testkit.Contains(t, p.pipe("second value", 1, "secret", "set", "notes"), "Unlock the keyring")
	testkit.Contains(t, p.run(1, "secret", "remove", "notes"), "Unlock the keyring")
	testkit.Contains(t, p.run(1, "connect", "-g", "notes"), "pipeline.hcl:1", "Unlock the keyring")
	p.Write(".mcp.json", `{"mcpServers": {"crm": {"command": "crm-mcp", "env": {"API_KEY": "`+madeUpKey+`"}}}}`)
	testkit.Contains(t, p.run(1, "init", "--keyring"), "Unlock the keyring")
	p.lacksFile("pipeline.hcl")
	testkit.Equal(t, p.Read(stored), before)
}

func TestABusWithoutAKeyringMeansTheFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.StartBus()
	testkit.Contains(t, p.pipe("a value", 0, "secret", "set", "notes"), "secrets.json")
}

func TestAValueIsNeverAnArgument(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	for _, args := range [][]string{{"set", "a", "hunter22"}, {"set", "a=hunter22"}, {"remove", "a=hunter22"}, {"hunter22"}, {"set", "a", "--value=hunter22"}} {
		testkit.Lacks(t, p.run(2, append([]string{"secret"}, args...)...), "hunter22")
	}
	testkit.Contains(t, p.pipe("\n", 1, "secret", "set", "a"), "empty")
	testkit.Contains(t, p.run(1, "secret", "remove", "a"), `no secret "a"`)
}

func TestACommittedFileDoesNotDependOnItsWriter(t *testing.T) {
	t.Parallel()
	const pipeline = `server "db" {
  command = "db"
  env     = { DB = secret("db") }
}
target "codex" {}
target "cursor" { unsupported = "warn" }
`
	first := newProject(t, files{"pipeline.hcl": pipeline})
	first.pipe("a value", 0, "secret", "set", "db")
	first.Env = append(first.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+first.Path("~/bus"))
	testkit.Contains(t, first.run(0, "run"), `reads the variable DB in place of ${secret("db")}`)
	testkit.Contains(t, first.Read(".cursor/mcp.json"), "${env:DB}")

	second := newProject(t, nil)
	for _, name := range []string{"pipeline.hcl", "pipeline.lock.json", ".codex/config.toml", ".cursor/mcp.json"} {
		second.Write(name, first.Read(name))
	}
	second.run(0, "check")
}

func TestASecretPassesThroughALoader(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": `source "github" { token = secret("work") }`})
	p.pipe("a value", 0, "secret", "set", "work")
	testkit.Contains(t, p.run(0, "list", "--offline", "--resolve", "--json"), "Bearer a value")
}

func TestInitForTheUser(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"~/.cursor/mcp.json": `{"mcpServers": {"notes": {"command": "notes"}}}`})
	p.Env = append(p.Env, "XDG_CONFIG_HOME="+p.Path("~/settings"))
	testkit.Contains(t, p.run(1, "list", "-g"), "mcpipe init -g")
	testkit.Contains(t, p.run(0, "init", "-g"), "`mcpipe run -g`")
	p.run(0, "-g", "disable", "notes")
	testkit.Lacks(t, p.Read("~/.cursor/mcp.json"), "notes")
	p.run(2, "run", "-g", "other.hcl")

	const own = "~/settings/mcpipe/pipeline.hcl"
	p.Write(own, p.Read(own)+`target "vscode" {}`)
	testkit.Contains(t, p.run(0, "run", "-g"), `Set scope = "user"`)
	p.wantClean()
}
