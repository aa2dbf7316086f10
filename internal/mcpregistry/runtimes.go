package mcpregistry

import (
	"fmt"
	"regexp"
	"runtime"
	"sync"

	"github.com/mcpipe/mcpipe/internal/runner"
)

// launcher is the program that fetches and starts one kind of package.
type launcher struct {
	command string
	// hints maps each runtimeHint to the command that honours it. A hint is never run as it stands.
	hints map[string]string
	runner.Flags
}

func launcherFor(kind string) launcher {
	switch kind {
	case "npm":
		return launcher{
			command: "npx",
			hints:   map[string]string{"npm": "npx", "node": "npx", "bun": "bunx", "bunx": "bunx"},
			Flags:   runner.NPX(),
		}
	case "pypi":
		return launcher{
			command: "uvx",
			hints:   map[string]string{"uv": "uvx", "python": "uvx", "python3": "uvx", "pip": "uvx", "pipx": "uvx"},
			Flags:   runner.UVX(),
		}
	case "oci":
		return launcher{
			command: "docker",
			hints:   map[string]string{"podman": "podman"},
			Flags:   runner.Docker(),
		}
	}
	return launcher{command: "dnx", hints: map[string]string{"dotnet": "dnx"}}
}

// command returns the program that starts the package.
func (p pkg) command(b *builder) string {
	r := launcherFor(p.kind)
	if command, known := r.hints[p.runtimeHint]; known {
		return command
	}
	if p.runtimeHint != "" && p.runtimeHint != r.command {
		b.warn(fmt.Sprintf("it asks for the runtime %q, and mcpipe uses %s", p.runtimeHint, r.command))
	}
	return r.command
}

// platformHint is how publishers tell apart the bundles of one entry.
var platformHint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(darwin|linux|windows)-(amd64|arm64)$`) })

func (p pkg) isForOtherPlatform() bool {
	return platformHint().MatchString(p.runtimeHint) && p.runtimeHint != runtime.GOOS+"-"+runtime.GOARCH
}
