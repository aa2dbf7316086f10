package clients

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// Managed returns the clients that obey an administrator's files. These are read in mcpipe's own process, where no pipeline can replace the reader.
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
	return before + cmp.Or(depend.Getenv(name), fallback) + expandVariables(after)
}

func expandEach(words []string) []string {
	for i, word := range words {
		words[i] = expandVariables(word)
	}
	return words
}
