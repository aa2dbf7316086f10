package pipeline

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// isUnattended reports whether this is a service or a CI job, beside which no desktop app runs.
func isUnattended() bool {
	if runtime.GOOS == "windows" {
		return depend.Getenv("SESSIONNAME") == ""
	}
	return depend.Getenv("SHELL") == ""
}

// desktopAdvice warns of each desktop app that will not find the bridge, though this terminal does.
// A shell's profile is slow, so it is run only for a target whose file has just changed.
func (r *Result) desktopAdvice(ctx context.Context) (warnings sdk.Diagnostics) {
	program := r.Config.BridgeCommand()[0]
	found, err := depend.LookPath(program)
	if err != nil || isUnattended() {
		return nil
	}
	var machine launch.Machine
	for _, t := range r.Targets {
		from := t.Description.Launch.Environment
		isChanged := func(file *plan.File) bool { return file.Changed() && slices.Contains(file.Targets, t.ID) }
		if !launch.IsDesktopApp(from) || !hasPortableBridge(t) || !slices.ContainsFunc(r.Plan.Files, isChanged) {
			continue
		}
		// doctor reports a shell that gives no answer.
		if variables, err := machine.Variables(ctx, from); err == nil && launch.Lacks(variables, program) {
			warnings = append(warnings, t.Diagnostic(sdk.Warning,
				fmt.Sprintf("%s: %s is not on the PATH of %s, where this client looks for it to start the bridged servers", t.ID, program, launch.Whose(from)),
				strings.TrimSpace(launch.PathRemedy(from, found)+` To do without PATH, set paths = "absolute" on the target.`)))
		}
	}
	return warnings
}
