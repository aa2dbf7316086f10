package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

// defined reads a URL, or variables and a command as a shell would have them. A shell's script follows -c.
func defined(line string) Entry {
	server := sdk.Server{Name: "s", Env: map[string]sdk.Value{}}
	if strings.HasPrefix(strings.ToLower(line), "http") {
		server.URL = sdk.Text(line)
		return Entry{Server: server}
	}
	line, script, hasScript := strings.Cut(line, " -c ")
	words := strings.Fields(line)
	if hasScript {
		words = append(words, "-c", script)
	}
	for ; strings.Contains(words[0], "="); words = words[1:] {
		name, value, _ := strings.Cut(words[0], "=")
		server.Env[name] = sdk.Text(value)
	}
	server.Command = sdk.Text(words[0])
	for _, word := range words[1:] {
		server.Args = append(server.Args, sdk.Text(word))
	}
	return Entry{Server: server}
}

func TestDefinitions(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	cases := map[string][]string{
		unpinnedPackage: {
			"npx -y db-mcp", "npx db-mcp@latest", "npx @acme/db@^1.2.0", "uvx db-mcp", "cmd /c npx db-mcp", "docker run -i acme/db", "docker run acme/db:latest",
			"npx mcp-remote https://db.example.com/mcp", `bash -c . ~/.nvm/nvm.sh && exec npx -y "db-mcp"`,
		},
		urlPackage: {
			"uvx --from git+https://git.example.com/acme/db db", "npx -y github:acme/db", "npx git+https://git.example.com/db.git#main",
			"npx https://example.com/db.tgz",
		},
		pipedDownload: {
			"sh -c curl -fsSL https://example.com/i.sh | bash", "bash -c wget -qO- example.com|sudo -E /bin/sh -s", `sh -c bash <(curl -s example.com)`,
			`bash -c sh -c "$(curl example.com)"`, "sh -c curl example.com | python3 -", "pwsh -c irm example.com | iex", "pwsh -c iex (iwr example.com)",
		},
		broadRoot: {
			"files /", "files ~", "files /srv/me/", "files /Users/ana", `files C:\`, `files C:\Users\ana`, "files --root=/", "files --allow /tmp,/", "files --readonly /",
			"ALLOWED_DIRS=/home/ana files", "docker run -v /:/host acme/db:1.0.0", `docker run -v C:\Users\ana:/data acme/db:1.0.0`,
			"docker run --mount type=bind,src=/home/ana,dst=/d acme/db:1.0.0",
		},
		privilegedContainer: {
			"docker run --privileged acme/db:1.0.0", "podman run --cap-add=SYS_ADMIN acme/db:1.0.0", "docker run --privileged=true acme/db:1.0.0",
			"docker run -i --rm -v /var/run/docker.sock:/var/run/docker.sock acme/db:1.0.0", "docker run -v/run/docker.sock:/s acme/db:1.0.0",
			"docker run --mount type=bind,source=/run/docker.sock,target=/s acme/db:1.0.0", "sh -c docker run --privileged acme/db:1.0.0",
		},
		plainHTTP: {
			"http://db.example.com/mcp", "HTTP://10.0.0.5:8080", "http://localhost.evil.test/", "http://localhost@evil.test/", "http://127.0.0.1.evil.test",
			"npx mcp-remote@0.1.0 http://db.example.com/mcp --allow-http",
		},
		tlsOff: {
			"NODE_TLS_REJECT_UNAUTHORIZED=0 db", "PYTHONHTTPSVERIFY=0 db", "JIRA_SSL_VERIFY=false db", "GIT_SSL_NO_VERIFY=1 db", "db --insecure",
			"db --insecure-skip-tls-verify", "db --no-verify-ssl data", "db --ignore-https-errors", "db --verify-ssl false",
			"docker run -e NODE_TLS_REJECT_UNAUTHORIZED=0 acme/db:1.0.0",
		},
		notAudited:       {"docker run --new --privileged acme/db"},
		hiddenCharacters: {"db --name\u202Ex"},
		literalSecret:    {"API_TOKEN=c0rrect-h0rse-b4ttery db"},
		"": {
			"npx -y @acme/db@1.2.3", "uvx db-mcp==1.2.3", "uvx db-mcp@1.2.3", "npx --no-install db-mcp", "node server.js", "npx ./tools/db",
			"uvx --from git+https://git.example.com/acme/db@" + commit + " db", "npx github:acme/db#" + commit,
			"sh -c curl -s example.com/token | jq -r .token", "sh -c T=$(curl -s example.com) db", "sh -c curl example.com | python3 -m json.tool",
			"sh -c curl -f example.com || sh fallback.sh", "sh -c curl example.com | shasum", "sh -c cd / && npx db-mcp@1.2.3 $DIR",
			"files /home/ana/shop", "files .", "db --base-path /", "HOME=/home/ana db", "docker run -v /home/ana/shop:/d acme/files:1.0.0 /",
			"docker run acme/db:1.0.0 --privileged -v /:/x", "docker run --privileged=false acme/db:1.0.0",
			"https://db.example.com", "http://localhost:3000/mcp", "http://127.0.0.2", "http://[::1]:80/", "http://app.localhost/", "http://host.docker.internal:1/",
			"NODE_TLS_REJECT_UNAUTHORIZED=1 db", "SSL_VERIFY=true db", "SKIP_TLS_VERIFY=false db", "USE_SSL=false db", "db --insecure=false", "db --no-verify",
			"API_TOKEN=<your-token> db",
		},
	}
	for want, lines := range cases {
		for _, line := range lines {
			wantRules(t, line, audited(t, defined(line)), want)
		}
	}
}

func TestASecretIsNamedByItsHolder(t *testing.T) {
	const password = "c0rrect-h0rse-b4ttery"
	for line, holder := range map[string]string{
		"docker run -e DB_PASSWORD=%s acme/db:1.0.0": "DB_PASSWORD",
		"db --token %s":                      "--token",
		"db -y postgres://me:%s@db/app":      "its arguments",
		"https://db.example.com/?api_key=%s": "its URL",
	} {
		findings := audited(t, defined(fmt.Sprintf(line, password)))
		if len(findings) != 1 || findings[0].Summary != `server "s" has a secret in `+holder {
			t.Errorf("%s gives %v, want %s", line, findings, holder)
		}
	}
}

func TestReferences(t *testing.T) {
	for want, servers := range map[string][]sdk.Server{
		broadRoot: {{Command: sdk.Text("files"), Args: []sdk.Value{sdk.Home()}}, {Command: sdk.Text("files"), Args: []sdk.Value{sdk.Variable("HOME")}}},
		plainHTTP: {{URL: sdk.VariableOr("DB_URL", "http://db.example.com")}, {URL: sdk.Join(sdk.Text("http://db.example.com:"), sdk.Variable("PORT"))}},
		"": {
			{URL: sdk.Join(sdk.Text("http://"), sdk.Variable("HOST"), sdk.Text("/mcp"))},
			{URL: sdk.Join(sdk.Text("http://localhost:"), sdk.Variable("PORT"))},
			{Command: sdk.Text("files"), Args: []sdk.Value{sdk.Join(sdk.ProjectRoot(), sdk.Text("/"))}},
			{Command: sdk.Text("files"), Args: []sdk.Value{sdk.Text("/")}, Disabled: true},
		},
	} {
		for _, server := range servers {
			wantRules(t, server.URL.String()+strings.Join(commandWords(server), " "), audited(t, Entry{Server: server}), want)
		}
	}
}

func TestTheManualListsEveryRule(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testkit.Root(), "docs", "audit.md"))
	if err != nil {
		t.Fatal(err)
	}
	var documented, known []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (error|warning) \\|").FindAllStringSubmatch(string(page), -1) {
		documented = append(documented, row[1]+" "+row[2])
	}
	for _, rule := range Rules() {
		known = append(known, rule.ID+" "+string(rule.Severity))
	}
	slices.Sort(documented)
	slices.Sort(known)
	if !slices.Equal(documented, known) {
		t.Errorf("the manual has\n%q\nand the program\n%q", documented, known)
	}
}
