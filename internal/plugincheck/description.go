package plugincheck

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// IsName reports whether a plugin or an option may have this name.
func IsName(name string) bool {
	return regexp.MustCompile(`^[a-z][a-z0-9_-]*$`).MatchString(name)
}

func (s *session) checkDescription(context.Context) error {
	d := s.Description
	if !IsName(d.Name) {
		s.fault("the name %q must begin with a small letter and hold only small letters, digits, - and _", d.Name)
	}
	if d.Summary == "" || strings.Contains(d.Summary, "\n") {
		s.fault("the summary must be one line of text")
	}
	taken := []string{"path", "scope", "include", "exclude", "prefix"}
	if d.Kind == sdk.KindEmitter {
		taken = []string{"path", "scope", "include", "exclude", "unsupported", "paths", "secrets", "gateway"}
	}
	types := []sdk.OptionType{sdk.OptionString, sdk.OptionBool, sdk.OptionNumber, sdk.OptionList, sdk.OptionMap, sdk.OptionValue, sdk.OptionAny}
	for _, option := range d.Options {
		switch {
		case !IsName(option.Name):
			s.fault("the option %q needs a name such as base_url", option.Name)
		case slices.Contains(taken, option.Name):
			s.fault("the option %q is described twice, or is one that every block has", option.Name)
		case !slices.Contains(types, option.Type):
			s.fault("the option %q has the type %q, which is none of %v", option.Name, option.Type, types)
		}
		taken = append(taken, option.Name)
	}
	for _, name := range d.Env {
		if name != "*" && (name == "" || strings.ContainsAny(name, "=* ")) {
			s.fault("%q in Env is neither a variable's name nor *", name)
		}
	}
	if slices.Contains(d.Scopes, "") {
		s.fault("a scope has no name")
	}
	return nil
}
