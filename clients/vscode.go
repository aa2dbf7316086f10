package clients

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func vscode() dialect.Dialect {
	return dialect.Dialect{
		Name: "vscode", Title: "VS Code",
		Files:      []dialect.File{{Path: ".vscode/mcp.json"}, {Scope: user, Path: "<config>/Code/User/mcp.json"}},
		Root:       []string{"servers"},
		Skills:     skillsIn(agentsSkills, ".github/skills", claudeSkills, userAgentsSkills, "~/.copilot/skills", userClaudeSkills),
		Transports: typed(),
		Launch:     sdk.Launch{Environment: sdk.FromLoginShell, Folder: sdk.InProjectFolder, Approval: "Trust the workspace when VS Code asks."},
		Keys: dialect.Keys{
			Type: "type", Command: "command", Args: "args", Env: "env", Cwd: "cwd", EnvFile: "envFile", Headers: "headers",
			OAuth: dialect.OAuthKeys{ClientID: "oauth.clientId"},
		},
		Syntax: dialect.Syntax{
			Variable: "${env:NAME}", Defaults: dialect.UnsetIsEmpty, Input: "${input:NAME}", ProjectRoot: "${workspaceFolder}", Home: "${userHome}",
			Other: `\$\{(?:(?:env|config|command|extensionInstallFolder|workspaceFolder):[^}]*|workspaceRoot\w*|workspaceFolderBasename|` +
				`cwd|(?:file|relativeFile)(?:[A-Z]\w*)?|lineNumber|columnNumber|selectedText|execPath|execInstallFolder|pathSeparator|/)\}`,
		},
		PassesEnv: true,
		Import:    dialect.Import{Default: true},
		Hooks:     dialect.Hooks{ForFile: vscodeFile, Check: checkVSCode},
	}
}

// vscodeFile finds the {servers, inputs} object, which workspace, devcontainer and settings files keep further down.
func vscodeFile(d *dialect.Dialect, config *dialect.Config) {
	var section []string
	folder, name := filepath.Dir(config.Path), filepath.Base(config.Path)
	switch {
	case strings.HasSuffix(name, ".code-workspace"):
		section, config.Workspace = []string{"settings", "mcp"}, folder
		if folders := config.Top.Get("folders"); folders != nil && len(folders.Items) > 0 {
			config.Workspace = filepath.Clean(folders.Items[0].Get("path").String())
			if !filepath.IsAbs(config.Workspace) {
				config.Workspace = filepath.Join(folder, config.Workspace)
			}
		}
	case strings.HasSuffix(name, "devcontainer.json"):
		section, config.Workspace = []string{"customizations", "vscode", "mcp"}, folder
		if above, _, found := strings.Cut(config.Path, string(filepath.Separator)+".devcontainer"); found {
			config.Workspace = above
		}
	case config.Top.Get("servers") == nil && (name == "settings.json" || config.Top.Get("mcp") != nil):
		section = []string{"mcp"}
	}
	d.Root = append(section, "servers")
	inputs := vscodeInputs{parent: append(section, "inputs"), config: *config}
	d.Hooks.Write = func(w *dialect.Writing) {
		inputs.write(w)
		writeVSCode(w)
	}
	d.Hooks.Read = func(r *dialect.Reading) {
		r.Keys.Tools, r.Keys.Description = "tools", "description" // written for Copilot's agent
		readTildes(r)
		inputs.read(r)
	}
	readEditorVariables(d, config)
}

func writeVSCode(w *dialect.Writing) {
	refuseTildes(w)
	// It decodes a URL and encodes it anew, which makes a separator of an escaped one.
	if regexp.MustCompile(`(?i)%(?:2[356BF]|3[BDF])`).MatchString(w.Server.URL.String()) {
		w.Gap("decodes the escapes in a URL")
	}
	w.Described()
	if address := w.Get("url"); address != nil && !hasScheme(address.Text) {
		w.Refuse(rejectsFileForURL)
	}
}

// checkVSCode tells of the servers in .mcp.json that VS Code lists but cannot run. A project's own entry of that name outranks them.
func checkVSCode(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	path := filepath.Join(config.Workspace, ".mcp.json")
	servers := peek(path, "mcpServers")
	if servers == nil {
		return nil
	}
	var notes sdk.Diagnostics
	for _, server := range servers.Members {
		isOutranked := config.Top.Get("servers", server.Key) != nil ||
			slices.ContainsFunc(entries, func(entry sdk.Entry) bool { return entry.Key.Name == server.Key })
		fails := server.Value.Get("type").String() == "sse" || strings.Contains(server.Value.Get("url").String(), "${")
		if fails && (!isOutranked || !inProject(config)) {
			notes = append(notes, sdk.Diagnostic{
				Severity: sdk.Note, File: path, Line: server.Line,
				Summary: fmt.Sprintf("VS Code reads this file too, but cannot run %q from it: it takes neither SSE nor a variable in a URL there", server.Key),
				Remedy:  "Give that server to a vscode target in project scope.",
			})
		}
	}
	return notes
}

// readEditorVariables fills in those variables of VS Code and its forks that need no open editor.
func readEditorVariables(d *dialect.Dialect, config *dialect.Config) {
	name := filepath.Base(config.Workspace)
	root := sdk.ProjectRoot()
	d.Syntax.ReadOther = func(match string) (sdk.Value, bool) {
		switch match[2 : len(match)-1] {
		case "workspaceRoot", "cwd", "workspaceFolder:" + name:
			return root, true
		case "workspaceFolderBasename", "workspaceRootFolderName":
			return sdk.Text(name), true
		case "pathSeparator", "/":
			return sdk.Text("/"), true // which Windows takes too
		default:
			return nil, false
		}
	}
}
