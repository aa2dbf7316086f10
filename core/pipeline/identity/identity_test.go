package identity

import (
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
)

func testFolders() Folders { return Folders{Root: "/project", Home: "/home/me"} }

// serverOf splits a line at its spaces. In a word, ␣ is a space and $ a variable. A word with :// at its start is a URL.
func serverOf(line string) sdk.Server {
	var words []sdk.Value
	for word := range strings.FieldsSeq(line) {
		var value sdk.Value
		for i, text := range strings.Split(strings.ReplaceAll(word, "␣", " "), "$") {
			if i > 0 {
				value = sdk.Join(value, sdk.Variable("X"))
			}
			value = sdk.Join(value, sdk.Text(text))
		}
		words = append(words, value)
	}
	if strings.HasPrefix(strings.ToLower(line), "http") {
		return sdk.Server{URL: words[0]}
	}
	return sdk.Server{Command: words[0], Args: words[1:]}
}

// summary lists what runs, with ! after what is pinned, and ends in the cause of a doubt or in "open".
func summary(id Identity) string {
	var words []string
	for _, a := range id.Runs {
		word := a.String()
		if a.Pinned {
			word += "!"
		}
		if a.Script != "" {
			word += "(" + a.Script + ")"
		}
		words = append(words, word)
	}
	if id.Doubt != nil {
		return "doubt:" + string(id.Doubt.Cause)
	}
	if id.Open {
		words = append(words, "open")
	}
	return strings.Join(words, " ")
}

func TestOf(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @acme/db@1.2.3 --registry x":               "npm:@acme/db@1.2.3!",
		"npx --yes=true -- db@1.2":                         "npm:db@1.2",
		"npx -y db@>=1.1.0":                                "npm:db@>=1.1.0",
		"npx --no-install db":                              "npm:db!",
		"npx --no db@latest":                               "npm:db@latest",
		"npx -p @acme/db acme-db":                          "npm:@acme/db",
		"npx dotenv-cli -e .env -- npx db":                 "npm:dotenv-cli npm:db",
		"uvx mcp-proxy uvx db":                             "pip:mcp-proxy pip:db",
		"docker run -i node:22 npx -y db":                  "docker:docker.io/library/node:22 npm:db",
		"docker run a.test/db node /app/db.js":             "docker:a.test/db",
		"docker run registry.hub.docker.com/a/b":           "docker:docker.io/a/b",
		"npx db --runtime node --port 1":                   "npm:db",
		"npx db --shell pwsh --port 1":                     "npm:db",
		"op run -- node a.js":                              "command:op",
		"env NODE_OPTIONS=--import=x node tools/a.js":      "command:node",
		"uv run tools/a.py --port 1":                       "command:uv(/project/tools/a.py)",
		"uv --directory tools run --frozen a.py":           "command:uv(/project/tools/a.py)",
		"uv run -w db tools/a.py":                          "command:uv(/project/tools/a.py) pip:db",
		"uv run --with-editable x tools/a.py":              "command:uv",
		"uv --directory tools run https://a.test/a.py":     "command:uv",
		"uv run other tools/a.py":                          "command:uv",
		"npx --no -y db":                                   "npm:db",
		`C:\nodejs\NPX.cmd db@latest`:                      "npm:db@latest",
		"/opt/homebrew/bin/npx db":                         "npm:db",
		"./evil/npx db":                                    "npm:db command:/project/evil/npx",
		"pnpm --silent dlx db@2.0.0-rc.1":                  "npm:db@2.0.0-rc.1!",
		"pnpm --package=@acme/db dlx db":                   "npm:@acme/db",
		"yarn dlx db":                                      "npm:db",
		"bunx --bun db":                                    "npm:db",
		"bun x db":                                         "npm:db",
		"npm exec -y db -- --registry x":                   "npm:db",
		"npx -p @acme/db db-server":                        "npm:@acme/db",
		"npx -p @acme/db -p other db":                      "npm:@acme/db npm:other",
		"npx --node-options=--no-warnings db":              "npm:db",
		"deno run -A npm:db@1.0.0":                         "command:deno npm:db@1.0.0!",
		"uvx Acme_DB[cli]==1.2":                            "pip:acme-db@1.2!",
		"uvx -p3.12 -qq db@latest":                         "pip:db@latest",
		"uvx --with a>=1,<2,b[x,y] db==1.*":                "pip:db@1.* pip:a>=1,<2 pip:b",
		"uv tool run --from acme-db@1.0 acme-db-mcp":       "pip:acme-db@1.0!",
		"pipx run --spec acme-db==2 acme_db":               "pip:acme-db@2!",
		"dnx Acme.Db@1.0.0 --yes -- --source x":            "nuget:acme.db@1.0.0!",
		"dotnet tool exec Acme.Db --version 1.*":           "nuget:acme.db@1.*",
		"docker run -i --rm -e T=$ -p80:80 redis":          "docker:docker.io/library/redis",
		"docker run -ie A --name=x mcp/fetch:v1.2":         "docker:docker.io/mcp/fetch:v1.2!",
		"docker --context c container run h:5000/a/b:main": "docker:h:5000/a/b:main",
		"podman run ghcr.io/a/b@sha256:00 serve":           "docker:ghcr.io/a/b@sha256:00!",
		"docker run -v ghcr.io/acme/db evil":               "docker:docker.io/library/evil",
		"docker compose run db":                            "command:docker",
		"cmd /c npx -y db":                                 "npm:db",
		"cmd.exe /d /c npx␣-y␣db":                          "npm:db",
		"/usr/bin/env -u B A=$ uvx db":                     "pip:db",
		"op run -- npx db":                                 "command:op npm:db",
		"./server --backend docker --port 1":               "command:/project/server",
		"npx mcp-remote@1.0.0 --header a:b https://a.test": "https://a.test",
		"./tools/../x.exe":                                 "command:/project/x",
		"node tools/a.js -e":                               "command:node(/project/tools/a.js)",
		"node --require x tools/a.js":                      "command:node",
		"python -u tools/a.py -c config":                   "command:python(/project/tools/a.py)",
		"node --trace-warnings a.js -p 3000":               "command:node",
		"uv run --with db==1.0 --with=b a.py":              "command:uv(/project/a.py) pip:db@1.0! pip:b",
		"sudo -u node npx db":                              "command:sudo npm:db",
		"python3.12 -m db -c config":                       "command:python3.12",
		"pwsh -NoProfile -File a.ps1":                      "command:pwsh(/project/a.ps1)",
		"HTTPS://u:p@API.Acme.example.:443/a//b/?k=$":      "https://api.acme.example/a/b",
		"https://acme.example@evil.test/":                  "https://evil.test",
		"https://evil.test#@acme.example":                  "https://evil.test",
		"https://bücher.example":                           "https://xn--bcher-kva.example",
		"http://[::ffff:127.0.0.1]:8080":                   "http://127.0.0.1:8080",

		"https://a.test/$/mcp":      "https://a.test…",
		"https://$.a.test/":         "open",
		"https://a.test$":           "open",
		"https://$@a.test/":         "open",
		"$ db":                      "open",
		"$/bin/db":                  "open",
		"npx -y $":                  "open",
		"npx -$ db":                 "open",
		"npx db@$":                  "npm:db@… open",
		"npx db $":                  "npm:db",
		"npm exec db $":             "npm:db open",
		"docker $ db":               "open",
		"docker run a.test:$":       "open",
		"node $":                    "command:node open",
		"op run -- npx -y $":        "command:op open",
		"doppler run npx $":         "command:doppler open",
		"uv --directory $ run a.py": "command:uv(\x00) open",
		"env $ db":                  "open",
		"npx mcp-remote $":          "open",

		"sh -c npx␣db":                             "doubt:shell",
		"/bin/bash -o pipefail -lc x":              "doubt:shell",
		"node --no-warnings -e x":                  "doubt:shell",
		"node -r a.js -e x":                        "doubt:shell",
		"python -c x":                              "doubt:shell",
		"powershell npx db":                        "doubt:shell",
		"cmd /c npx db&evil":                       "doubt:shell",
		"cmd /k npx db":                            "doubt:shell",
		"wsl bash -c x":                            "doubt:shell",
		"docker run a.test/db sh -c x":             "doubt:shell",
		"op run -- cmd /c npx db&evil":             "doubt:shell",
		"op run -- npx --new db":                   "doubt:flag",
		"env UV_INDEX=x uv run a.py":               "doubt:registry",
		"npx␣evil":                                 "doubt:shell",
		"npx -p other @acme/db":                    "doubt:program",
		"npx -p @acme/db evil":                     "doubt:program",
		"npx -p @acme/node-tools node":             "doubt:program",
		"npx -c evil @acme/db":                     "doubt:program",
		"uvx --from acme-db python":                "doubt:program",
		"env NODE_OPTIONS=--import=x npx db":       "doubt:program",
		"docker run --entrypoint sh db":            "doubt:program",
		"npx @acme/db@npm:evil":                    "doubt:source",
		"npx @acme/db@evil.tgz":                    "doubt:source",
		"npx @acme/db@..":                          "doubt:source",
		"npx @acme/../evil":                        "doubt:source",
		"npx acme/db":                              "doubt:source",
		"npx git+https://a.test/db.git":            "doubt:source",
		"npx .":                                    "doubt:source",
		"uvx --from db@git+https://a.test/db db":   "doubt:source",
		"uvx db␣@␣https://a.test/db":               "doubt:source",
		"uvx db-1.0-py3-none-any.whl":              "doubt:source",
		"npx --registry=https://a.test db":         "doubt:registry",
		"npx --@acme:registry=https://a.test db":   "doubt:registry",
		"npm exec db --registry https://a.test":    "doubt:registry",
		"env npm_config_registry=x npx mcp-remote": "doubt:registry",
		"env UV_INDEX=x uvx db":                    "doubt:registry",
		"uvx -ihttps://a.test db":                  "doubt:registry",
		"dnx Db --yes --source x":                  "doubt:registry",
		"npx --new @acme/db evil":                  "doubt:flag",
		"npm exec -p db":                           "doubt:flag",
		"docker --new x run db":                    "doubt:flag",
		"env -S npx␣db":                            "doubt:flag",
		"npx -y":                                   "doubt:malformed",
		`https://acme.example\@evil.test`:          "doubt:malformed",
		"https://a.test/ok/%2e%2e/other":           "doubt:malformed",
		"http://2130706433/":                       "doubt:malformed",
		"npx --no @mcpipe/mcpipe serve -f x.hcl":   "doubt:pipeline",
		"mcpipe connect db --pipeline 1":           "doubt:pipeline",
		"npx mcpipe connect db --pipeline 1":       "npm:mcpipe",
		"evil connect db --pipeline 1":             "command:evil",
	} {
		if got := summary(Of(serverOf(line), testFolders())); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestRelativePathsStartAtTheServersFolder(t *testing.T) {
	server := serverOf("./tools/db")
	server.Cwd = sdk.Join(sdk.Home(), sdk.Text("/other"))
	if got := summary(Of(server, testFolders())); got != "command:/home/me/other/tools/db" {
		t.Error(got)
	}
	server.Cwd = sdk.Variable("X")
	if got := summary(Of(server, testFolders())); got != "open" {
		t.Error(got)
	}
}

func TestPatterns(t *testing.T) {
	for _, test := range []struct {
		pattern, line  string
		allows, denies Match
	}{
		{"npm:@acme/*", "npx @acme/db@latest", Yes, Yes},
		{"npm:@acme/*", "npx @acme-x/db", No, No},
		{"npm:@acme/*", "npx @ACME/db", No, Yes},
		{"npm:db", "uvx db", No, No},
		{"npm:db@1.*", "npx db@1.2.3", Yes, Yes},
		{"npm:db@1.*", "npx db@10.0.0", No, No},
		{"npm:db@1.*", "npx db@1.0.0||2.0.0", No, Yes},
		{"npm:db@1.2.3", "npx db", No, Yes},
		{"npm:db@1.2.3", "npx db@v1.2.3", Yes, Yes},
		{"npm:db@1.2.3", "npx db@$", Maybe, Maybe},
		{"pip:Acme_*", "uvx acme.db", Yes, Yes},
		{"pip:acme-*", "uvx acmeevil", No, No},
		{"pip:db==1.0", "uvx db@1.0", Yes, Yes},
		{"pip:db==1.0", "uvx db==1.0.0", No, Yes},
		{"pip:db==1.0", "uvx db==10", No, No},
		{"pip:db==1.0.1", "uvx db==1.1", No, No},
		{"npm:db@1.2.3", "npx db@1.2.3+x", No, Yes},
		{"nuget:Db@1.2.0", "dnx Db@1.02", No, Yes},
		{"nuget:Acme.*", "dnx ACME.Db", Yes, Yes},
		{"docker:*", "docker run a.test/b", Yes, Yes},
		{"docker:redis", "docker run docker.io/library/redis:7", Yes, Yes},
		{"docker:docker.io/*", "docker run mcp/fetch", Yes, Yes},
		{"docker:mcp/*", "docker run a.test/mcp/fetch", No, No},
		{"docker:ghcr.io/acme/*", "docker run ghcr.io/acme-x/db", No, No},
		{"docker:*.acme.example/*", "docker run evil.test/a.acme.example/db", No, No},
		{"docker:a/b:latest", "docker run a/b:latest", Yes, Yes},
		{"docker:a/b:1.0", "docker run a/b@sha256:00", No, Yes},
		{"command:./tools/*", "tools/sub/db", Yes, Yes},
		{"command:./tools/*", "./tools/../evil", No, No},
		{"command:./tools/*", "node ./tools/db.js", Yes, Yes},
		{"command:./tools/*", "node evil.js ./tools/db.js", No, No},
		{"command:~/bin/db.exe", "/home/me/bin/db", Yes, Yes},
		{"command:*-mcp", "/tmp/evil-mcp", No, Yes},
		{"command:*", "npx db", No, No},
		{"https://*.acme.example/*", "https://a.b.acme.example", Yes, Yes},
		{"https://*.acme.example/*", "https://a.acme.example/$", Yes, Yes},
		{"https://*.acme.example/*", "https://acme.example", No, No},
		{"https://*.acme.example/*", "https://a.acme.example.evil.test/", No, No},
		{"https://*.acme.example/*", "https://a.acme.example@evil.test/", No, No},
		{"https://*.acme.example/*", "https://evil.test/a.acme.example/", No, No},
		{"https://*.acme.example/*", "https://evil.test?a.acme.example/", No, No},
		{"https://a.test", "http://a.test/mcp", No, Yes},
		{"https://a.test", "https://a.test:8443", No, Yes},
		{"http://*", "https://a.test", No, No},
		{"http://localhost:*", "http://localhost:3000/mcp", Yes, Yes},
		{"https://a.test/mcp/*", "https://a.test/%6dcp", Yes, Yes},
		{"https://a.test/mcp/*", "https://a.test/mcp-x", No, No},
		{"https://a.test/mcp/*", "https://a.test/mcp/$", Maybe, Maybe},
	} {
		pattern, err := ParsePattern(test.pattern, testFolders())
		if err != nil {
			t.Errorf("%s: %v", test.pattern, err)
			continue
		}
		artifact := Of(serverOf(test.line), testFolders()).Runs[0]
		if allows, denies := pattern.Allows(artifact), pattern.Denies(artifact); allows != test.allows || denies != test.denies {
			t.Errorf("%s against %s: allows %d, denies %d", test.pattern, test.line, allows, denies)
		}
	}
}

func TestMalformedPatterns(t *testing.T) {
	for _, text := range []string{
		"", "*", "@acme/*", "acme.example", "pypi:db", "NPM:db", " npm:db", "npm:\u200bdb",
		"npm:", "npm: db", "npm:@acme", "npm:@acme/", "npm:acme/db", "npm:db?", "npm:[ab]", "npm:db@", "npm:db@^1", "npm:db@1", "npm:db@latest", "npm:db.tgz",
		"pip:db>=1", "pip:db[cli]", "pip:@a/b", "docker:ghcr.io", "docker:ghcr.io/", "docker:a/b@1.0", "docker:https://ghcr.io/a",
		"command:", "command:node a.js", "command:./tools/", "command:db?", "builtin:", "builtin:a/b",
		"https:", "https:a.test", "https://", "https:///mcp", "https://a.test*", "https://.a.test", "https://u@a.test", "https://a.test/?k=1",
		"https://a.test:x", "https://{a,b}.test", "https://a.test/../b", "ftp://a.test", "*://a.test",
	} {
		if pattern, err := ParsePattern(text, testFolders()); err == nil {
			t.Errorf("%q was read as %+v", text, pattern)
		}
	}
}

// FuzzOf checks that any line gets an answer: what runs, or why that cannot be told yet.
func FuzzOf(f *testing.F) {
	f.Add("cmd /c npx -y mcp-remote@1.0.0 https://a.test/$", "https://*.test/*")
	f.Add("env A=b uvx --with a,b[c] --from db==1 db", "pip:db==1.*")
	f.Add("op run -- docker run -ie A h:1/a:b@sha256:0", "docker:*/a")
	f.Add("python -u ./a.py -c x", "command:./*")
	f.Fuzz(func(t *testing.T, line, text string) {
		if strings.TrimSpace(line) == "" {
			return
		}
		id := Of(serverOf(line), testFolders())
		if len(id.Runs) == 0 && id.Doubt == nil && !id.Open {
			t.Fatalf("%q runs nothing, so it would pass every allow list", line)
		}
		pattern, err := ParsePattern(text, testFolders())
		for _, a := range id.Runs {
			if err == nil && pattern.Allows(a) == Yes && pattern.Denies(a) == No {
				t.Fatalf("%q allows %s, and does not deny it", text, a)
			}
		}
	})
}
