package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// This file reads the lists that Claude Code and Copilot have in common.

func readClaudeManaged(folder, home, project string) (*managed.Lists, error) {
	paths := []string{filepath.Join(folder, managedSettings)}
	dropIns, _ := depend.ReadDir(filepath.Join(folder, "managed-settings.d")) // most machines have none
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
		user := filepath.Join(cmp.Or(depend.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")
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
