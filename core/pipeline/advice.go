package pipeline

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/xdg"
	"github.com/mcpipe/mcpipe/sdk"
)

// advice is all that a run tells the user once the files are written.
func (r *Result) advice(ctx context.Context, env Env) sdk.Diagnostics {
	return slices.Concat(
		r.startAdvice(env.Dirs),
		r.systemAdvice(),
		r.desktopAdvice(ctx),
		r.teamAdvice(ctx),
		r.localFileAdvice(ctx),
		r.managedAdvice(ctx, env),
	)
}

// startAdvice says what the user must still do before the written servers can start.
func (r *Result) startAdvice(dirs xdg.Dirs) sdk.Diagnostics {
	var advice sdk.Diagnostics
	warn := func(summary, remedy string, servers ...string) {
		warning := sdk.Diagnostic{Severity: sdk.Warning, Summary: summary, Remedy: remedy}
		if len(servers) == 1 {
			warning.Server = servers[0]
		}
		advice = append(advice, warning)
	}
	if len(r.Config.Targets) == 0 {
		advice = append(advice, sdk.Diagnostic{Severity: sdk.Note, Summary: "the pipeline has no target", Remedy: `Add one for each client, such as target "claude-code" {}.`})
	}
	isGlobal := r.Config.Root == safefile.Real(dirs.Config)
	for _, t := range r.Targets {
		if isGlobal && t.Settings.Scope == sdk.ScopeProject && t.Path == "" {
			advice = append(advice, t.Diagnostic(sdk.Warning,
				fmt.Sprintf("%s: this target writes a project's file beside your own pipeline, where no client looks", t.ID), `Set scope = "user".`))
		}
	}
	unset := map[string][]string{}
	unsetSecrets := map[string][]string{}
	programs := map[string][]string{}
	for _, server := range r.Servers {
		gets := func(t *emit.Target) bool { return !t.Failed() && !t.IsManaged() && server.GoesTo(t.Target) }
		if server.Disabled || !slices.ContainsFunc(r.Targets, gets) {
			continue
		}
		needs := server.Server
		if !slices.ContainsFunc(r.Targets, func(t *emit.Target) bool { return gets(t) && !t.Description.PromptsInputs }) {
			needs = needs.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
				return slices.DeleteFunc(slices.Clone(value), func(part sdk.Part) bool { return part.Kind == sdk.PartInput })
			})
		}
		for _, name := range r.Resolver.Unset(needs) {
			unset[name] = append(unset[name], server.Name)
		}
		for _, name := range r.Resolver.UnsetSecrets(server.Server) {
			unsetSecrets[name] = append(unsetSecrets[name], server.Name)
		}
		if program, isLiteral := server.Command.Literal(); isLiteral && program != "" && !strings.ContainsAny(program, `/\`) {
			programs[program] = append(programs[program], server.Name)
		}
		readsEnvFile := func(t *emit.Target) bool {
			return gets(t) && !t.Gateway && !t.Inline() && t.Bridged[server.Name] == nil
		}
		warnings, err := r.Resolver.CheckEnvFile(server.Server, slices.ContainsFunc(r.Targets, readsEnvFile))
		advice = append(advice, warnings...)
		if err != nil {
			warn(fmt.Sprintf("server %q will not start: %v", server.Name, err), resolve.EnvFileRemedy, server.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unset)) {
		warn(fmt.Sprintf("%s waiting for the variable %s, which is not set", emit.Subject(unset[name]), name),
			"Set it where you start the client, or in an env_file of the server.", unset[name]...)
	}
	for _, name := range slices.Sorted(maps.Keys(unsetSecrets)) {
		warn(fmt.Sprintf("%s waiting for the secret %s, which is not set", emit.Subject(unsetSecrets[name]), name),
			"Run `mcpipe secret set "+name+"`.", unsetSecrets[name]...)
	}
	for _, program := range slices.Sorted(maps.Keys(programs)) {
		if _, err := depend.LookPath(program); err != nil {
			remedy := "Install it, or give its full path."
			if strings.Contains(program, " ") {
				remedy = "The command is the program alone. Put the rest in args."
			}
			warn(fmt.Sprintf("%s started by %q, which is not on PATH", emit.Subject(programs[program]), program), remedy, programs[program]...)
		}
	}
	program := r.Config.BridgeCommand()[0]
	if !slices.ContainsFunc(r.Targets, hasPortableBridge) || strings.ContainsAny(program, `/\`) {
		return advice
	}
	if _, err := process.LookPath(program, "", []string{"PATH=" + launch.TerminalPath()}); err != nil {
		remedy := `Put it on PATH, or set paths = "absolute" on the target.`
		if _, err := depend.LookPath(program); err == nil {
			remedy = launch.NpmRemedy
		}
		warn(program+" is not on PATH, and clients need it there to start the bridged servers", remedy)
	}
	return advice
}

// teamAdvice tells of each committed file that this run has given its first bridge, as that changes what teammates must install.
func (r *Result) teamAdvice(ctx context.Context) (notes sdk.Diagnostics) {
	for _, file := range r.Plan.Files {
		// A bridge names its pipeline by the ID, or else by the path.
		if file.IsLock || file.IsManaged() || !relpath.Below(r.Config.Root, file.Path) || !file.Gains(r.Lock.ID, string(filepath.Separator)+filepath.Base(r.Config.Path)) {
			continue
		}
		if committable, _ := gitrepo.Committable(ctx, file.Path); !committable { // without git's answer there is nothing to advise
			continue
		}
		note := sdk.Diagnostic{
			Severity: sdk.Note, File: file.Path, Summary: "this file now needs mcpipe on the machine of each teammate who uses it",
			Remedy: "They put mcpipe on PATH, or a bridge block says how to start the project's own copy.",
		}
		if r.Config.Bridge != nil {
			note.Remedy = "Their clients start it as `" + strings.Join(r.Config.Bridge, " ") + "`."
		}
		notes = append(notes, note)
	}
	return notes
}

// hasPortableBridge reports whether a target's file starts mcpipe by the pipeline's bridge command.
func hasPortableBridge(t *emit.Target) bool {
	return (len(t.Bridged) > 0 || t.Gateway) && t.Paths == config.PathsPortable && t.Settings.Scope == sdk.ScopeProject
}
