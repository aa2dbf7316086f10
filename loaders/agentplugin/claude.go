package agentplugin

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/internal/fetch"
	"github.com/mcpipe/mcpipe/internal/mcpb"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

const (
	rootVariable    = "CLAUDE_PLUGIN_ROOT"
	dataVariable    = "CLAUDE_PLUGIN_DATA"
	projectVariable = "CLAUDE_PROJECT_DIR"
)

func (l *load) readClaudeServers(p *plugin, file string, entries *document.Node) []sdk.Server {
	pluginVariables := map[string]sdk.Value{rootVariable: sdk.LocalPath(p.root), dataVariable: l.dataDir(p), projectVariable: sdk.ProjectRoot()}
	config := mcpb.UserConfig{
		Declared: p.field("userConfig"),
		Given:    func(key string) (sdk.Value, bool) { return l.userValue(p, key) },
		Expand:   sdk.Text,
	}
	servers, diagnostics := clients.ReadClaudeServers(file, entries, func(name string, _ *string) (sdk.Value, bool) {
		if key, ok := strings.CutPrefix(name, "user_config."); ok {
			return config.Value(key), true
		}
		value, ok := pluginVariables[name]
		return value, ok
	})
	l.result.Diagnostics = append(l.result.Diagnostics, diagnostics...)
	for i := range servers {
		servers[i].Inputs = config.Inputs(servers[i])
		p.bindToPlugin(&servers[i], pluginVariables)
	}
	return servers
}

// bindToPlugin makes a server's relative folders start at the plugin, and gives it the plugin's variables.
func (p *plugin) bindToPlugin(server *sdk.Server, pluginVariables map[string]sdk.Value) {
	if helper := server.HeadersHelper; helper != nil {
		helper.Cwd = pluginVariables[rootVariable]
		helper.Env = maps.Clone(pluginVariables)
	}
	server.Cwd = p.fromRoot(server.Cwd)
	if len(server.Command) > 0 && p.mayNeedVariables(*server) {
		env := maps.Clone(pluginVariables)
		maps.Copy(env, server.Env)
		server.Env = env
	}
}

// mayNeedVariables reports whether a server could read the variables that Claude Code gives a plugin's
// process. Giving them to a plain `npx foo` too would make it need a bridge in most clients.
func (p *plugin) mayNeedVariables(server sdk.Server) bool {
	refers := slices.ContainsFunc(server.References(), func(part sdk.Part) bool {
		return part.Kind == sdk.PartLocalPath || part.Kind == sdk.PartProjectRoot || part.Kind == sdk.PartHome
	})
	return refers || slices.ContainsFunc(append([]sdk.Value{server.Command}, server.Args...), func(word sdk.Value) bool {
		text := word.String()
		if strings.Contains(text, "CLAUDE_PLUGIN_") || strings.Contains(text, projectVariable) {
			return true // a shell will expand it
		}
		path := text
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.root, path)
		}
		return strings.HasPrefix(path, p.root+string(filepath.Separator)) && fetch.Exists(path) && !isDir(path)
	})
}

// claudeDir is Claude Code's own folder.
func (l *load) claudeDir() string {
	if dir := l.settings.Getenv("CLAUDE_CONFIG_DIR"); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(l.settings.Home, ".claude")
}

// dataDir is the folder that Claude Code keeps for the plugin, so that both see the same data.
func (l *load) dataDir(p *plugin) sdk.Value {
	id := p.dataID()
	dir := filepath.Join(l.claudeDir(), "plugins", "data", id)
	// The entries for a plugin inside the project are committed, so they must not follow one person's variable.
	inProject := relpath.Within(l.settings.ProjectRoot, p.root)
	if !inProject && l.claudeDir() != filepath.Join(l.settings.Home, ".claude") {
		return sdk.LocalPath(dir)
	}
	return sdk.Join(sdk.Home(), sdk.Text("/.claude/plugins/data/"+id))
}
