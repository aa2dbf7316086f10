package clients

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// Managed returns the clients that obey an administrator's files. These are read in mcpipe's own process, and never cached.
func Managed() []managed.Client {
	return managedIn(map[string]systemFolders{
		"darwin": {
			claude: "/Library/Application Support/ClaudeCode", codex: "/etc/codex",
			gemini: "/Library/Application Support/GeminiCli", copilot: "/Library/Application Support/GitHubCopilot",
		},
		// A user can set %ProgramFiles% and %ProgramData%, so they are not asked.
		"windows": {
			claude: `C:\Program Files\ClaudeCode`, codex: `C:\ProgramData\OpenAI\Codex`,
			gemini: `C:\ProgramData\gemini-cli`, copilot: `C:\Program Files\GitHubCopilot`,
		},
	}[runtime.GOOS])
}

// systemFolders holds each client's. Those left out are in /etc.
type systemFolders struct{ claude, codex, gemini, copilot string }

func managedIn(folders systemFolders) []managed.Client {
	matcher := func(server managed.Server) string { return string(compactJSON(matcherFor(server.Command, server.URL))) }
	return []managed.Client{{
		Name: "claude-code", Title: "Claude Code", Item: matcher,
		Read: func(home, project string) (*managed.Lists, error) {
			return readClaudeManaged(cmp.Or(folders.claude, "/etc/claude-code"), home, project)
		},
	}, {
		Name: "codex", Title: "Codex", Item: codexItem,
		Read: func(_, _ string) (*managed.Lists, error) {
			return readCodexManaged(cmp.Or(folders.codex, "/etc/codex"))
		},
	}, {
		Name: "gemini", Title: "Gemini CLI", Item: func(server managed.Server) string { return string(compactJSON(server.Name)) },
		Read: func(_, _ string) (*managed.Lists, error) {
			return readGeminiManaged(cmp.Or(folders.gemini, "/etc/gemini-cli"))
		},
	}, {
		Name: "copilot", Title: "Copilot CLI", Item: matcher,
		Read: func(_, _ string) (*managed.Lists, error) {
			return readCopilotManaged(cmp.Or(folders.copilot, "/etc/github-copilot"))
		},
	}}
}

// managedFile is one that exists.
type managedFile struct {
	path string
	top  *document.Node
}

func (f managedFile) at(node *document.Node) managed.Place {
	return managed.Place{File: f.path, Line: node.Line}
}

// readManaged leaves out the files that are missing. One that cannot be read is an error, as it may hold a list.
func readManaged(format sdk.Format, paths ...string) (files []managedFile, _ error) {
	for _, path := range paths {
		top, err := document.Read(path, format)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		files = append(files, managedFile{path, top})
	}
	return files, nil
}

// list returns nil if the file has no such list. Anything else in its place is an error, and not a list that allows all.
func (f managedFile) list(keys ...string) (*document.Node, error) {
	list := f.top.Get(keys...)
	list = cmp.Or(list.Get("overridable"), list) // Copilot's wrapper for what a team may replace
	switch {
	case list == nil || list.Kind == document.Null:
		return nil, nil
	case list.Kind != document.Array:
		return nil, sdk.Diagnostic{Severity: sdk.Error, File: f.path, Line: list.Line, Summary: fmt.Sprintf("%q is not a list", strings.Join(keys, "."))}
	}
	return list, nil
}

// definitions reads a map of servers in the shape that Claude Code and Gemini CLI share.
func (f managedFile) definitions(key string) (definitions []managed.Definition) {
	servers := f.top.Get(key)
	if servers == nil {
		return nil
	}
	for _, member := range slices.Backward(servers.Members) {
		entry := member.Value
		server := managed.Server{Name: member.Key, URL: expandVariables(cmp.Or(entry.Get("httpUrl"), entry.Get("url")).String())}
		if command := entry.Get("command"); command != nil {
			server.Command = expandEach(append([]string{command.String()}, entry.Get("args").Strings()...))
		}
		definitions = append(definitions, managed.Definition{Place: managed.Place{File: f.path, Line: member.Line}, Server: server})
	}
	return definitions
}

// expandVariables fills in ${NAME} and ${NAME:-default}, as the clients do on both sides before they compare.
func expandVariables(text string) string {
	before, rest, found := strings.Cut(text, "${")
	reference, after, closed := strings.Cut(rest, "}")
	if !found || !closed {
		return text
	}
	name, fallback, _ := strings.Cut(reference, ":-")
	return before + cmp.Or(os.Getenv(name), fallback) + expandVariables(after)
}

func expandEach(words []string) []string {
	for i, word := range words {
		words[i] = expandVariables(word)
	}
	return words
}

func readClaudeManaged(folder, home, project string) (*managed.Lists, error) {
	paths := []string{filepath.Join(folder, managedSettings)}
	dropIns, _ := os.ReadDir(filepath.Join(folder, "managed-settings.d")) // most machines have none
	for _, file := range dropIns {
		if name := file.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(folder, "managed-settings.d", name))
		}
	}
	settings, settingsErr := readManaged(sdk.JSON, paths...)
	exclusive, exclusiveErr := readManaged(sdk.JSON, filepath.Join(folder, claudeManagedMCP))
	if err := cmp.Or(settingsErr, exclusiveErr); err != nil || len(settings)+len(exclusive) == 0 {
		return nil, err
	}
	lists := &managed.Lists{Folder: folder}
	locked := false
	for _, file := range settings {
		if lock := file.top.Get(claudeListLock); lock != nil {
			locked = lock.Bool()
		}
		for _, definition := range file.definitions("managedMcpServers") {
			definition.Exempt = true
			lists.Defined = slices.Insert(lists.Defined, 0, definition) // a later file wins
		}
	}
	for _, file := range exclusive {
		lists.Exclusive = file.path
		for _, definition := range file.definitions("mcpServers") {
			definition.Exempt = !strings.Contains(string(file.top.Get("mcpServers", definition.Name).JSON()), "${")
			lists.Defined = slices.Insert(lists.Defined, 0, definition)
		}
	}
	var own []managedFile
	if !locked {
		user := filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")
		for _, path := range []string{user, filepath.Join(project, ".claude", "settings.json"), filepath.Join(project, ".claude", "settings.local.json")} {
			own = append(own, managedFile{path, peek(path)})
		}
	}
	return lists, addMatcherLists(lists, settings, own)
}

func readCopilotManaged(folder string) (*managed.Lists, error) {
	settings, err := readManaged(sdk.JSON, filepath.Join(folder, managedSettings))
	if len(settings) == 0 {
		return nil, err
	}
	lists := &managed.Lists{Folder: folder}
	if settings[0].top.Get(claudeListLock).Bool() {
		lists.Exclusive = settings[0].path // here it keeps out every server of a user or a project
	}
	return lists, addMatcherLists(lists, settings, nil)
}

// addMatcherLists joins the lists of the managed settings. If they have an allow-list, the user's own files widen it.
func addMatcherLists(lists *managed.Lists, settings, own []managedFile) error {
	var allowed []matcher
	var place managed.Place
	for _, file := range settings {
		allow, allowErr := file.list(allowedServers)
		deny, denyErr := file.list(deniedServers)
		if err := cmp.Or(allowErr, denyErr); err != nil {
			return err
		}
		if allow != nil {
			place = cmp.Or(place, file.at(allow))
		}
		allowed = append(allowed, file.matchers(allow)...)
		for _, denied := range file.matchers(deny) {
			lists.Deny = append(lists.Deny, denied.rule(true, true))
		}
	}
	if place.File == "" {
		return nil
	}
	for _, file := range own {
		allowed = append(allowed, file.matchers(file.top.Get(allowedServers))...)
	}
	// A name admits a kind of server only while no stricter item is about that kind.
	localByName := !slices.ContainsFunc(allowed, func(m matcher) bool { return m.command != nil })
	remoteByName := !slices.ContainsFunc(allowed, func(m matcher) bool { return m.url != "" })
	list := managed.List{Place: place}
	for _, item := range allowed {
		list.Rules = append(list.Rules, item.rule(localByName, remoteByName))
	}
	lists.Allow = []managed.List{list}
	return nil
}

// matcher is an item of allowedMcpServers or deniedMcpServers.
type matcher struct {
	place     managed.Place
	name, url string
	command   []string
}

func (f managedFile) matchers(list *document.Node) (matchers []matcher) {
	if list == nil {
		return nil
	}
	for _, item := range list.Items {
		matchers = append(matchers, matcher{
			place: f.at(item), name: item.Get("serverName").String(),
			url: expandVariables(item.Get("serverUrl").String()), command: expandEach(item.Get("serverCommand").Strings()),
		})
	}
	return matchers
}

func (m matcher) rule(localByName, remoteByName bool) managed.Rule {
	return managed.Rule{Place: m.place, Command: m.command, Matches: func(server managed.Server) bool {
		switch {
		case m.command != nil:
			return len(server.Command) > 0 && slices.Equal(m.command, server.Command)
		case m.url != "":
			return server.URL != "" && matchesURL(m.url, server.URL)
		case server.URL != "":
			return remoteByName && m.name == server.Name
		}
		return localByName && m.name == server.Name
	}}
}

func readCodexManaged(folder string) (*managed.Lists, error) {
	files, err := readManaged(sdk.TOML, filepath.Join(folder, codexRequirements))
	if len(files) == 0 || files[0].top.Get("mcp_servers") == nil {
		return nil, err
	}
	file := files[0]
	servers := file.top.Get("mcp_servers")
	list := managed.List{Place: file.at(servers)}
	for _, member := range servers.Members {
		list.Rules = append(list.Rules, codexRule(member.Key, member.Value.Get("identity")))
	}
	return &managed.Lists{Folder: folder, Allow: []managed.List{list}}, nil
}

// codexRule matches a server by both its name and its identity.
func codexRule(name string, identity *document.Node) managed.Rule {
	command := identity.Get("command")
	if command == nil {
		return managed.Rule{Matches: func(server managed.Server) bool {
			return server.Name == name && server.URL != "" && codexMatches(identity.Get("url"), server.URL)
		}}
	}
	anyArguments := command.Kind == document.String
	rule := managed.Rule{Command: []string{cmp.Or(command.Get("executable"), command).String()}, Loose: anyArguments}
	var args []*document.Node
	if list := command.Get("args"); list != nil {
		args = list.Items
	}
	for _, arg := range args {
		rule.Command = append(rule.Command, cmp.Or(arg.Get("value"), arg.Get("expression")).String())
		rule.Loose = rule.Loose || arg.Get("match").String() != "exact"
	}
	program := rule.Command[0]
	rule.Matches = func(server managed.Server) bool {
		isProgram := server.Name == name && len(server.Command) > 0 && server.Command[0] == program
		return isProgram && (anyArguments || slices.EqualFunc(args, server.Command[1:], codexMatches))
	}
	return rule
}

func codexMatches(matcher *document.Node, text string) bool {
	switch value := matcher.Get("value").String(); matcher.Get("match").String() {
	case "exact":
		return text == value
	case "prefix":
		return strings.HasPrefix(text, value)
	case "regex":
		matched, _ := regexp.MatchString(`\A(?:`+matcher.Get("expression").String()+`)\z`, text) // a broken one allows nothing
		return matched
	}
	return matcher != nil && matcher.Kind == document.String && matcher.Text == text
}

func codexItem(server managed.Server) string {
	table := fmt.Sprintf("[mcp_servers.%s] identity = ", compactJSON(server.Name))
	if len(server.Command) == 0 {
		return table + fmt.Sprintf("{ url = %s }", compactJSON(server.URL))
	}
	var args []string
	for _, arg := range server.Command[1:] {
		args = append(args, fmt.Sprintf(`{ match = "exact", value = %s }`, compactJSON(arg)))
	}
	return table + fmt.Sprintf("{ command = { executable = %s, args = [%s] } }", compactJSON(server.Command[0]), strings.Join(args, ", "))
}

// readGeminiManaged follows the variables that move the files, since Gemini CLI itself does.
func readGeminiManaged(folder string) (*managed.Lists, error) {
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(folder, geminiSettings))
	defaults := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	files, err := readManaged(sdk.JSON, system, defaults)
	if len(files) == 0 {
		return nil, err
	}
	lists := &managed.Lists{Folder: filepath.Dir(system)}
	for _, file := range files {
		allow, allowErr := file.list("mcp", "allowed")
		deny, denyErr := file.list("mcp", "excluded")
		if err := cmp.Or(allowErr, denyErr); err != nil {
			return nil, err
		}
		if allow != nil {
			lists.Allow = append(lists.Allow, managed.List{Place: file.at(allow), Rules: file.geminiNames(allow)})
		}
		if deny != nil {
			lists.Deny = append(lists.Deny, file.geminiNames(deny)...)
		}
		if file.path == system {
			lists.Defined = file.definitions("mcpServers")
		}
	}
	return lists, nil
}

func (f managedFile) geminiNames(list *document.Node) (rules []managed.Rule) {
	for _, item := range list.Items {
		matches := func(server managed.Server) bool { return strings.EqualFold(strings.TrimSpace(item.Text), server.Name) }
		rules = append(rules, managed.Rule{Place: f.at(item), Matches: matches})
	}
	return rules
}
