// Package policy holds servers to the policy blocks of a project's layers. It is not part of the Go API that mcpipe offers.
package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/sdk"
)

// Set holds the policies of some layers. A server must pass each of them.
type Set struct {
	Policies []config.Policy
	Folders  identity.Folders
}

// Verdict is what a [Set] says of a definition.
type Verdict struct {
	// Violation is the error for a server that is refused, or nil.
	Violation *sdk.Diagnostic
	// AtStart says that a reference's value decides, so that only mcpipe may start the server.
	AtStart bool
}

// Restricts reports whether any server can be refused.
func (s Set) Restricts() bool { return slices.ContainsFunc(s.Policies, config.Policy.Restricts) }

// Check judges one of the pipeline's servers by its definition.
func (s Set) Check(server sdk.Server) Verdict {
	if !s.Restricts() {
		return Verdict{}
	}
	subject := fmt.Sprintf("server %q", server.Name)
	found, open := s.judge(s.identify(server))
	if found == nil && open != nil {
		// A default is what every teammate gets who has not set the variable.
		subject = fmt.Sprintf("with its defaults, server %q", server.Name)
		found, _ = s.judge(identity.Of(withDefaults(server), s.Folders))
	}
	if found != nil {
		return Verdict{Violation: new(found.diagnostic(server, subject, s.show(found.artifact)))}
	}
	return Verdict{AtStart: open != nil}
}

// CheckAnyVersion returns the violation of a server that no version of its package would mend, or nil.
func (s Set) CheckAnyVersion(server sdk.Server) *sdk.Diagnostic {
	s.Policies = slices.Clone(s.Policies)
	for i := range s.Policies {
		p := &s.Policies[i]
		p.RequirePinned = nil
		p.Deny = slices.DeleteFunc(slices.Clone(p.Deny), func(rule config.Rule) bool { return !rule.TakesAnyVersion() })
		p.Allow = slices.Clone(p.Allow)
		for j := range p.Allow {
			p.Allow[j].Version = ""
			p.Allow[j].Digest = ""
		}
	}
	return s.Check(server).Violation
}

// Admit judges a server as it is about to start. The error is an [sdk.Diagnostic] that quotes nothing that was resolved.
func (s Set) Admit(resolved sdk.Server) error {
	if !s.Restricts() {
		return nil
	}
	found, _ := s.judge(identity.Of(resolved, s.Folders))
	if found == nil {
		return nil
	}
	found.reason = ""
	violation := found.diagnostic(resolved, fmt.Sprintf("with the values that it has now, server %q", resolved.Name), "")
	violation.Remedy = "Check the variables, inputs, secrets and env file that its definition refers to."
	return violation
}

// CheckEntry holds an entry that is not mcpipe's to allow and deny. No later check sees it, so a reference may not decide.
func (s Set) CheckEntry(entry sdk.Server) *sdk.Diagnostic {
	return s.checkForeign(entry, s.identify(entry))
}

// CheckUnread is for such an entry of which only the name and the place are known. Its client may still run it.
func (s Set) CheckUnread(entry sdk.Server) *sdk.Diagnostic {
	doubt := &identity.Doubt{Cause: identity.Malformed, Reason: "it is neither plainly a command nor plainly an http or https URL"}
	return cmp.Or(s.checkForeign(entry, identity.Identity{Doubt: doubt}), s.Unmanaged(entry))
}

func (s Set) checkForeign(entry sdk.Server, id identity.Identity) *sdk.Diagnostic {
	s.Policies = slices.Clone(s.Policies)
	for i := range s.Policies {
		s.Policies[i].RequirePinned = nil
	}
	found, open := s.judge(id)
	if found == nil && open != nil {
		found = &violation{code: Unclear, place: open.Place(open.Position), reason: "a variable or an input decides"}
	}
	if found == nil {
		return nil
	}
	diagnostic := found.diagnostic(entry, fmt.Sprintf("the entry %q", entry.Name), s.show(found.artifact))
	if found.code != Unclear {
		diagnostic.Remedy = "Remove it, or ask the policy's owner to allow it."
	}
	diagnostic.Remedy = "mcpipe did not write this entry, and leaves it there. " + diagnostic.Remedy
	return &diagnostic
}

// Unmanaged returns what the strictest policy says of an entry that was added by hand, or nil.
func (s Set) Unmanaged(entry sdk.Server) (found *sdk.Diagnostic) {
	for _, p := range s.Policies {
		if p.Unmanaged == config.UnmanagedIgnore || found != nil && found.Severity == sdk.Error {
			continue
		}
		v := violation{code: Unmanaged, place: p.Place(p.UnmanagedAt)}
		found = new(v.diagnostic(entry, fmt.Sprintf("the entry %q", entry.Name), ""))
		if p.Unmanaged == config.UnmanagedWarn {
			found.Severity = sdk.Warning
		}
	}
	return found
}

// judge returns the gravest violation. If there is none, open is a policy under which a reference's value decides.
func (s Set) judge(id identity.Identity) (found *violation, open *config.Policy) {
	for _, test := range []func(config.Policy, identity.Identity) (*violation, bool){checkDenied, checkClear, checkAllowed, checkPinned} {
		for _, p := range s.Policies {
			found, undecided := test(p, id)
			if found != nil {
				return found, nil
			}
			if undecided && open == nil {
				open = &p
			}
		}
	}
	return nil, open
}

func checkDenied(p config.Policy, id identity.Identity) (found *violation, undecided bool) {
	for _, artifact := range slices.Concat(id.Runs, id.Via) {
		for _, rule := range p.Deny {
			match := rule.Denies(artifact)
			if match == identity.Yes {
				return &violation{code: Denied, artifact: artifact, rule: rule.Text, place: p.Place(rule.Position)}, false
			}
			undecided = undecided || match == identity.Maybe
		}
	}
	return nil, undecided
}

func checkClear(p config.Policy, id identity.Identity) (found *violation, undecided bool) {
	if id.Doubt != nil && p.Restricts() {
		return &violation{code: Unclear, cause: id.Doubt.Cause, reason: id.Doubt.Reason, place: p.Place(p.Position)}, false
	}
	return nil, id.Open && p.Restricts()
}

func checkAllowed(p config.Policy, id identity.Identity) (found *violation, undecided bool) {
	if p.Allow == nil {
		return nil, false
	}
	for _, artifact := range id.Runs {
		best := identity.No
		for _, rule := range p.Allow {
			best = max(best, rule.Allows(artifact))
		}
		// An interpreter's script may be still to come.
		if best == identity.No && (!id.Open || artifact.Kind != identity.Command) {
			return &violation{code: NotAllowed, artifact: artifact, place: p.Place(p.AllowAt)}, false
		}
		undecided = undecided || best != identity.Yes
	}
	return nil, undecided
}

func checkPinned(p config.Policy, id identity.Identity) (found *violation, undecided bool) {
	if unpinned := id.Unpinned(); p.RequirePinned != nil && len(unpinned) > 0 {
		return &violation{code: Unpinned, artifact: unpinned[0], place: p.Place(*p.RequirePinned)}, false
	}
	return nil, false
}

func (s Set) identify(server sdk.Server) identity.Identity {
	id := identity.Of(server, s.Folders)
	id.Doubt = cmp.Or(id.Doubt, extraDoubt(server))
	return id
}

// extraDoubt finds an extra field that would replace what was checked, since those are written over an entry.
func extraDoubt(server sdk.Server) *identity.Doubt {
	deciding := []string{"command", "cmd", "args", "url", "uri", "httpurl", "serverurl"}
	if len(server.Command) > 0 {
		deciding = append(deciding, "cwd", "env", "envs", "environment")
	}
	for _, target := range slices.Sorted(maps.Keys(server.Extra)) {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(server.Extra[target], &fields) // normalize has checked it
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if slices.Contains(deciding, strings.ToLower(name)) {
				return &identity.Doubt{Cause: extraField, Reason: fmt.Sprintf("its extra fields for %s set %q", target, name)}
			}
		}
	}
	return nil
}

func withDefaults(server sdk.Server) sdk.Server {
	return server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
		value = slices.Clone(value)
		for i, part := range value {
			fallback := part.Default
			for _, input := range server.Inputs {
				if part.Kind == sdk.PartInput && input.ID == part.Text {
					fallback = input.Default
				}
			}
			if fallback != nil && *fallback != "" {
				value[i] = sdk.Text(*fallback)[0]
			}
		}
		return value
	})
}
