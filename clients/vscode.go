package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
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

// vscodeInputs reads and writes the list of prompted values that a file's servers share.
type vscodeInputs struct {
	config dialect.Config
	parent []string
}

type vscodeInput struct {
	Type        string   `json:"type"`
	ID          string   `json:"id"`
	Description string   `json:"description,omitempty"`
	Password    bool     `json:"password,omitempty"`
	Options     []string `json:"options,omitempty"`
	Default     *string  `json:"default,omitempty"`
}

func inputIDs(server sdk.Server) []string {
	var ids []string
	for _, part := range server.References() {
		if part.Kind == sdk.PartInput && !slices.Contains(ids, part.Text) {
			ids = append(ids, part.Text)
		}
	}
	return ids
}

func (v vscodeInputs) find(id string) *document.Node {
	if list := v.config.Top.Get(v.parent...); list != nil {
		for _, item := range slices.Backward(list.Items) {
			if item.Get("id").String() == id {
				return item
			}
		}
	}
	return nil
}

func (v vscodeInputs) read(r *dialect.Reading) {
	for _, id := range inputIDs(r.Server) {
		item := v.find(id)
		switch {
		case item == nil:
			r.Warn(fmt.Sprintf("its input %q is not defined", id), `Add it to "inputs".`)
		case item.Get("type").String() == "command":
			r.Warn(fmt.Sprintf("its input %q comes from a command of VS Code, which mcpipe cannot run; it is asked for instead", id), "")
		}
		r.Server.Inputs = append(r.Server.Inputs, readInput(id, item))
	}
}

func readInput(id string, item *document.Node) sdk.Input {
	input := sdk.Input{ID: id, Description: item.Get("description").String(), Secret: item.Get("password").Bool()}
	if fallback := item.Get("default"); fallback != nil && fallback.Kind != document.Null {
		input.Default = new(fallback.Text)
	}
	if options := item.Get("options"); options != nil {
		for _, option := range options.Items {
			input.Choices = append(input.Choices, cmp.Or(option.Get("value"), option).String())
		}
	}
	return input
}

func spellInput(input sdk.Input) vscodeInput {
	item := vscodeInput{Type: "promptString", ID: input.ID, Description: cmp.Or(input.Description, input.ID), Password: input.Secret, Default: input.Default}
	if len(input.Choices) > 0 {
		item.Type = "pickString"
		item.Options = input.Choices
		item.Password = false
	}
	return item
}

// write adds the server's inputs. One whose id another server uses for something else gets an id of its own.
func (v vscodeInputs) write(w *dialect.Writing) {
	renamed := map[string]string{}
	for _, id := range inputIDs(w.Server) {
		input := sdk.Input{ID: id}
		if at := slices.IndexFunc(w.Server.Inputs, func(known sdk.Input) bool { return known.ID == id }); at >= 0 {
			input = w.Server.Inputs[at]
		}
		for !w.Add(v.entry(input)) {
			input.ID = w.Server.Name + "-" + input.ID
		}
		renamed[id] = input.ID
	}
	w.Server = w.Server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
		value = slices.Clone(value)
		for i, part := range value {
			if part.Kind == sdk.PartInput {
				value[i].Text = renamed[part.Text]
			}
		}
		return value
	})
}

func (v vscodeInputs) entry(input sdk.Input) sdk.Entry {
	wanted, entry := spellInput(input), sdk.Entry{Key: sdk.Key{Parent: v.parent, Name: input.ID, NameField: "id"}}
	if item := v.find(input.ID); item != nil && reflect.DeepEqual(spellInput(readInput(input.ID, item)), wanted) {
		// A new input needs a description, but one that is there is not given one.
		entry.SameAs, wanted.Description = item.JSON(), item.Get("description").String()
	}
	entry.Value, _ = json.Marshal(wanted) // strings and booleans cannot fail
	return entry
}
