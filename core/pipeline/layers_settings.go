package pipeline

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
)

// settingLines has a masked line for all else that an include brings, since a profile or a bridge block decides what runs too.
func settingLines(file *include.File, takesTargets bool) map[string]string {
	lines := map[string]string{}
	below := layers{team: file}
	for name, profile := range below.profiles(true) {
		lines[profileKey(name)] = "all servers"
		if profile.Servers != nil {
			lines[profileKey(name)] = "servers=[" + strings.Join(profile.Servers, ", ") + "]"
		}
		for _, override := range profile.Overrides {
			key := profileKey(name) + ", override " + override.Name
			lines[key] = strings.TrimPrefix(lines[key]+"; "+merge.OverrideLine(override), "; ")
		}
	}
	if policies := below.policies(true); len(policies) > 0 {
		lines[policyKey] = policyLine(policies)
	}
	if !takesTargets {
		return lines
	}
	for _, target := range targetsOf(file) {
		lines["target "+target.ID] = targetLine(target)
	}
	for _, layer := range below.configs() {
		if layer.Bridge != nil {
			lines["bridge"] = commandLine(layer.Bridge)
		}
	}
	return lines
}

const policyKey = "policy"

func profileKey(name string) string { return "profile " + name }

func policyLine(policies []config.Policy) string {
	lines := make([]string, len(policies))
	for i, policy := range policies {
		lines[i] = policy.String()
	}
	return strings.Join(lines, "; and ")
}

func commandLine(words []string) string {
	server := sdk.Server{Command: sdk.Text(words[0])}
	for _, word := range words[1:] {
		server.Args = append(server.Args, sdk.Text(word))
	}
	return merge.Server{Server: server}.Line()
}

func targetLine(target config.Target) string {
	words := []string{target.Type}
	add := func(name, text, byDefault string) {
		if cmp.Or(text, byDefault) != byDefault {
			words = append(words, name+"="+text)
		}
	}
	path, _ := filepath.Rel(target.Layer.Root, target.Path) // empty if the block has none
	add("path", filepath.ToSlash(path), "")
	add("scope", target.Scope, "")
	add("include", strings.Join(target.Include, ","), "")
	add("exclude", strings.Join(target.Exclude, ","), "")
	add("unsupported", target.Unsupported, config.UnsupportedBridge)
	add("paths", target.Paths, config.PathsPortable)
	add("secrets", target.Secrets, config.SecretsReference)
	add("gateway", strconv.FormatBool(target.Gateway), "false")
	add("profile", target.Profile, "")
	options := target.OptionTexts()
	for _, name := range slices.Sorted(maps.Keys(options)) {
		masked, _ := secret.HideJSON(options[name])
		add(name, secret.HideNamed(name, string(masked)), "")
	}
	return strings.Join(words, "; ")
}
