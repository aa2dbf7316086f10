package audit

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/sdk"
)

// checkReach looks for the folders and privileges that a server is handed.
func (a *auditor) checkReach(entry Entry, words []string) {
	spelled := entry
	spelled.Server = entry.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value { return sdk.Text(spell(value)) })
	id := identityOf(spelled, a.Home)
	for _, flag := range id.ContainerFlags {
		a.checkContainerFlag(entry, setting{flag[0], flag[1]})
	}
	if len(id.ContainerFlags) > 0 || len(id.Runs) > 0 && id.Runs[0].Kind == identity.Docker {
		return // the server's own arguments are paths inside the container
	}
	for _, s := range settingsOf(entry.Env, words) {
		_, isVariable := entry.Env[s.name]
		// In these, "/" is a piece of an address, and the home folder is only where files are looked up.
		isOther := s.mentions("base", "prefix", "endpoint", "url", "route", "host", "sep", "home", "config", "cache", "cwd", "http", "mcp-path", "sse-path")
		if isOther || isVariable && !s.mentions("allow", "root", "workspace") {
			continue
		}
		for folder := range strings.SplitSeq(s.value, ",") {
			if what := a.broadFolder(folder); what != "" {
				a.add(broadRoot, entry, "is given "+what)
			}
		}
	}
}

func (a *auditor) checkContainerFlag(entry Entry, option setting) {
	value := strings.ToLower(option.value)
	switch option.name {
	case "--privileged":
		if value != "false" {
			a.add(privilegedContainer, entry, "runs with --privileged")
		}
	case "--cap-add":
		if slices.Contains([]string{"all", "sys_admin", "sys_module"}, strings.TrimPrefix(value, "cap_")) {
			a.add(privilegedContainer, entry, "runs with --cap-add "+option.value)
		}
	case "--use-api-socket":
		a.add(privilegedContainer, entry, "has the container engine's socket mounted")
	case "-v", "--volume", "--mount":
		source := mountSource(option)
		if isEngineSocket(source) {
			a.add(privilegedContainer, entry, "has the container engine's socket mounted")
		} else if what := a.broadFolder(source); what != "" {
			a.add(broadRoot, entry, "is given "+what)
		}
	}
}

// mountSource returns the path on this machine.
func mountSource(option setting) string {
	if option.name == "--mount" {
		for field := range strings.SplitSeq(option.value, ",") {
			if key, value, _ := strings.Cut(field, "="); key == "source" || key == "src" {
				return value
			}
		}
		return ""
	}
	drive := hasDrive().FindString(option.value)
	source, _, _ := strings.Cut(option.value[len(drive):], ":")
	return drive + source
}

var hasDrive = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z]:[/\\]`) })

func isEngineSocket(source string) bool {
	name := path.Base(strings.ReplaceAll(source, `\`, "/"))
	return slices.Contains([]string{"docker.sock", "docker.sock.raw", "podman.sock", "containerd.sock", "docker_engine"}, name)
}

// homeFolder knows a teammate's too, on any system.
var homeFolder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%|/root|/home(?:/[^/]+)?|/Users(?:/[^/]+)?)$`)
})

// broadFolder says what a path is, if it is a whole disk or home folder.
func (a *auditor) broadFolder(folder string) string {
	clean := func(folder string) string {
		if hasDrive().MatchString(folder) {
			folder = strings.ReplaceAll(folder[len("C:"):], `\`, "/")
		}
		return path.Clean(folder)
	}
	switch folder = clean(folder); {
	case folder == "/":
		return "the whole disk"
	case folder == clean(a.Home) && a.Home != "", homeFolder().MatchString(folder):
		return "a whole home folder"
	}
	return ""
}
