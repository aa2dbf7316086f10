package clients

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// readGeminiManaged follows the variables that move the files, since Gemini CLI itself does.
func readGeminiManaged(folder string) (*managed.Lists, error) {
	system := cmp.Or(depend.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(folder, geminiSettings))
	defaults := cmp.Or(depend.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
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
