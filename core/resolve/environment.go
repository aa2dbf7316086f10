package resolve

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// Environment holds the variables of another program that starts servers.
type Environment struct {
	// Referable are those that references are filled in from.
	Referable Variables
	// Inherited are those that a process gets without asking.
	Inherited Variables
}

// Variables maps names to values. On Windows, where their case does not count, the names are in upper case.
type Variables map[string]string

// ParseVariables takes pairs such as [os.Environ] returns.
func ParseVariables(pairs []string) Variables {
	variables := Variables{}
	for _, pair := range pairs {
		if name, value, found := strings.Cut(pair, "="); found && name != "" {
			variables[variableKey(name)] = value
		}
	}
	return variables
}

func variableKey(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Lookup is like [os.LookupEnv].
func (v Variables) Lookup(name string) (string, bool) {
	value, set := v[variableKey(name)]
	return value, set
}

// Copy takes over those of the named variables that are set in another set.
func (v Variables) Copy(from Variables, names ...string) {
	for _, name := range names {
		if value, set := from.Lookup(name); set {
			v[variableKey(name)] = value
		}
	}
}

// Pairs is like [os.Environ]. It is sorted, and never nil, which os/exec would take for our own variables.
func (v Variables) Pairs() []string {
	pairs := make([]string, 0, len(v))
	for _, name := range slices.Sorted(maps.Keys(v)) {
		pairs = append(pairs, name+"="+v[name])
	}
	return pairs
}

func (r Resolver) lookupEnv(name string) (string, bool) {
	if r.Environment != nil {
		return r.Environment.Referable.Lookup(name)
	}
	return depend.LookupEnv(name)
}

// environ is what a process inherits, with the given literal values over it.
func (r Resolver) environ(over map[string]sdk.Value) []string {
	env := os.Environ()
	if r.Environment != nil {
		env = r.Environment.Inherited.Pairs()
	}
	env = slices.DeleteFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, replaced := over[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(over)) {
		env = append(env, name+"="+over[name].String())
	}
	return env
}
