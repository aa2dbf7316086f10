package config

import (
	"fmt"

	"github.com/mcpipe/mcpipe/sdk"
)

// IsManaged reports whether the target writes the files with which an administrator controls a client.
func (t Target) IsManaged() bool { return t.Scope == sdk.ScopeManaged }

// checkManagedTarget refuses what would put one person's values in files that every user reads.
func (d *decoder) checkManagedTarget(target Target) {
	refuse := func(what, remedy string) {
		d.fail(target.position, fmt.Sprintf("The target %q is in managed scope, and %s", target.Name(), what), "Its files go to other people's machines. "+remedy)
	}
	switch {
	case !target.IsManaged():
	case target.Layer.Personal:
		refuse("in your personal layer", "Move it to the pipeline.")
	case target.Secrets == SecretsInline:
		refuse(`has secrets = "inline"`, "Remove that argument.")
	case target.Paths == PathsAbsolute:
		refuse(`has paths = "absolute"`, "Remove that argument. A bridge block can say where mcpipe is installed there.")
	}
}
