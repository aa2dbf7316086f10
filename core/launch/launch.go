// Package launch finds out which variables a client has on this machine, and which of
// them it gives a server. It is not part of the Go API that mcpipe offers.
package launch

import (
	"context"
	"os"
	"regexp"
	"sync"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// Machine remembers what it has found, since a shell's profile may be slow. The zero value is ready.
type Machine struct {
	mu    sync.Mutex
	found map[sdk.Environment]answer
}

type answer struct {
	variables resolve.Variables
	err       error
}

// Variables returns those of a client that is started in this way. The caller must not change them.
// For a desktop app it runs the user's shell profile.
func (m *Machine) Variables(ctx context.Context, from sdk.Environment) (resolve.Variables, error) {
	if !IsDesktopApp(from) {
		return TerminalVariables(), nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	found, known := m.found[from]
	if !known {
		found.variables, found.err = desktopVariables(ctx, from == sdk.FromLoginShell)
		if m.found == nil {
			m.found = map[sdk.Environment]answer{}
		}
		m.found[from] = found
	}
	return found.variables, found.err
}

// TerminalVariables are mcpipe's own, with [TerminalPath].
func TerminalVariables() resolve.Variables {
	variables := os.Environ()
	if path := TerminalPath(); path != os.Getenv("PATH") {
		variables = append(variables, "PATH="+path)
	}
	return resolve.ParseVariables(variables)
}

// IsDesktopApp reports whether such a client misses what the user has set in a terminal.
func IsDesktopApp(from sdk.Environment) bool {
	return from == sdk.FromLoginShell || from == sdk.FromDesktop
}

// KnowsInheritance reports whether an emitter says which variables its client lets a server inherit.
func KnowsInheritance(client sdk.Description) bool {
	return client.PassesEnv || len(client.Launch.Keeps) > 0 || client.Launch.Withholds != ""
}

// Inherited returns those of a client's variables that a server gets without asking.
// Where the emitter does not say, they are the few that every known client passes on.
func Inherited(client sdk.Description, variables resolve.Variables) resolve.Variables {
	inherited := resolve.Variables{}
	switch {
	case !KnowsInheritance(client):
		inherited.Copy(variables, "HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER",
			"APPDATA", "LOCALAPPDATA", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE")
	case len(client.Launch.Keeps) > 0:
		inherited.Copy(variables, client.Launch.Keeps...)
	default:
		withheld, err := regexp.Compile(client.Launch.Withholds)
		withholds := err == nil && client.Launch.Withholds != ""
		for name, value := range variables {
			if !withholds || !withheld.MatchString(name) {
				inherited[name] = value
			}
		}
	}
	return inherited
}

// Whose names the origin of a client's variables, as in "the PATH of your login shell".
func Whose(from sdk.Environment) string {
	switch {
	case !IsDesktopApp(from):
		return "this terminal"
	case from == sdk.FromLoginShell && hasLoginShell:
		return "your login shell"
	}
	return "a desktop app"
}

// WhereToSet says where the user sets a variable for a desktop app. It is "" where there is no such place.
func WhereToSet(from sdk.Environment) string { return whereToSet(from == sdk.FromLoginShell) }
