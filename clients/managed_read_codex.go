package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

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
