package policy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// The values of [sdk.Diagnostic.Code] for violations. Users script against them.
const (
	Denied     = "policy-denied"
	NotAllowed = "policy-not-allowed"
	Unclear    = "policy-unclear"
	Unpinned   = "policy-unpinned"
	Unmanaged  = "policy-unmanaged"
)

// IsViolation reports whether a diagnostic has one of those codes.
func IsViolation(d sdk.Diagnostic) bool { return strings.HasPrefix(d.Code, "policy-") }

const extraField identity.Cause = "extra"

// violation is a rule that a server breaks.
type violation struct {
	code     string
	artifact identity.Artifact
	// rule is the pattern that denies, and place is where the rule stands.
	rule, place string
	// cause and reason say why it cannot be told what runs.
	cause  identity.Cause
	reason string
}

// diagnostic points at the server. subject names it, and shown is what it runs, or empty if that may not be shown.
func (v violation) diagnostic(server sdk.Server, subject, shown string) sdk.Diagnostic {
	d := sdk.Diagnostic{Severity: sdk.Error, Code: v.code, File: server.Origin.File, Line: server.Origin.Line, Server: server.Name}
	verb := "runs"
	if v.artifact.Kind == identity.URL {
		verb = "connects to"
	}
	object := shown + ", which"
	if shown == "" {
		object = "something that"
	}
	switch v.code {
	case Denied:
		d.Summary = fmt.Sprintf("%s %s %s is denied by the policy's rule %q at %s", subject, verb, object, v.rule, v.place)
		d.Remedy = "Remove or disable it, or ask the policy's owner."
	case NotAllowed:
		d.Summary = fmt.Sprintf("%s %s %s is not on the policy's allow list at %s", subject, verb, object, v.place)
		d.Remedy = "Remove or disable it, or ask the policy's owner to allow it."
	case Unpinned:
		d.Summary = fmt.Sprintf("%s runs %s with no exact version, which the policy requires at %s", subject, cmp.Or(shown, "a package"), v.place)
		d.Remedy = "Write the version after the name, as in NAME@1.2.3."
		if v.artifact.Kind == identity.Docker {
			d.Remedy = "Give the image a digest, or a version as its tag, as in IMAGE:1.2.3."
		}
	case Unclear:
		d.Summary = fmt.Sprintf("%s is refused by the policy at %s, as mcpipe cannot tell what it runs", subject, v.place)
		if v.reason != "" {
			d.Summary += ": " + v.reason
		}
		d.Remedy = unclearRemedy(v.cause)
	case Unmanaged:
		d.Summary = fmt.Sprintf("%s was added outside the pipeline, against the policy at %s", subject, v.place)
		d.Remedy = "`mcpipe import` takes it into the pipeline. Or remove it."
	}
	return d
}

func unclearRemedy(cause identity.Cause) string {
	const script = "start it from a script that the policy allows, as command:./tools/* does."
	return cmp.Or(map[identity.Cause]string{
		identity.Shell:         "Give the program in command and its arguments in args, or " + script,
		identity.Source:        "Use a package from the registry, or " + script,
		identity.Registry:      "Set the registry in the package manager's own settings, or " + script,
		identity.Program:       "Let the runner start the package's own program, or " + script,
		identity.Flag:          "Leave out that flag, or " + script,
		identity.Malformed:     "Correct its command or its URL.",
		identity.OtherPipeline: "Remove it, and include that pipeline to have its servers.",
		extraField:             "Set that in the server's own attributes.",
	}[cause], "Write the text itself, or let `mcpipe import` take it into the pipeline, which checks it at each start.")
}

// show leaves out a URL's path, which may hold a key, and this machine's part of a program's path.
func (s Set) show(a identity.Artifact) string {
	if a.Address.Path != "" {
		a.Address.Path = "/…"
	}
	if a.Script != "" {
		a.Name = a.Script
	}
	if a.Kind == identity.Command {
		a.Name = cmp.Or(below(s.Folders.Root, "./", a.Name), below(s.Folders.Home, "~/", a.Name), a.Name)
	}
	return a.String()
}

// below spells a path with a prefix in place of a folder. It is empty if the path is not in that folder.
func below(folder, prefix, path string) string {
	relative, within := relpath.From(folder, path)
	if !within {
		return ""
	}
	return prefix + relative
}
