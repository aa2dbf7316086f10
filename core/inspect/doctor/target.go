package doctor

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// target is a target block under examination.
type target struct {
	*emit.Target
	doctor *Doctor
	// parts holds Target, and then those that carry this person's choices to its client.
	parts   []*emit.Target
	servers []*server
	// variables are the client's own. If they cannot be found, they are ours, and variablesErr says why.
	variables    resolve.Variables
	variablesErr error
	findings     []Finding
}

// server is one that the target's client should have.
type server struct {
	merge.Server
	// part writes its entry, and entry is what that emitter was given: the server, its bridge or the gateway.
	part    *emit.Target
	entry   sdk.Server
	bridged bool
	// environment and folder are what the client gives it. folder is "" if the client has no say.
	environment resolve.Environment
	folder      string
	// result is set once it has been started in that way.
	result *probe.Result
}

func (d *Doctor) targets(ctx context.Context) (targets []*target) {
	for _, part := range d.Planned.Targets {
		if len(targets) == 0 || targets[len(targets)-1].ID != part.ID {
			targets = append(targets, &target{Target: part, doctor: d})
		}
		last := targets[len(targets)-1]
		last.parts = append(last.parts, part)
	}
	d.learnSecrets(launch.TerminalVariables())
	for _, t := range targets {
		t.variables, t.variablesErr = d.machine.Variables(ctx, t.from())
		if t.variablesErr != nil {
			t.variables = launch.TerminalVariables()
		}
		d.learnSecrets(t.variables)
		t.findServers(ctx)
	}
	return targets
}

func (d *Doctor) examines(server string) bool {
	return len(d.Servers) == 0 || slices.Contains(d.Servers, server)
}

func (t *target) findServers(ctx context.Context) {
	if t.Failed() {
		return
	}
	for _, wanted := range t.doctor.Planned.ServersFor(t.Target.Target) {
		if wanted.Disabled || !wanted.GoesTo(t.Target.Target) || !t.doctor.examines(wanted.Name) {
			continue
		}
		// One that no emitter was given stands in the client's own file, or is one of the missed choices.
		s := &server{Server: wanted, part: t.Target, entry: wanted.Server}
		for _, part := range t.parts {
			if entry, sent := part.Sent[entryOf(part, wanted.Name)]; sent {
				s.part = part
				s.entry = entry
				s.bridged = part.Gateway || part.Bridged[wanted.Name] != nil
			}
		}
		s.environment = t.environmentOf(s)
		if s.asksShell() {
			shell, _ := t.doctor.machine.Variables(ctx, sdk.FromLoginShell) // the bridge goes on without it too
			s.environment.Inherited["PATH"] = launch.WithShellPath(shell, s.environment.Inherited["PATH"])
		}
		if s.isBehindNpx() {
			installed := filepath.Join(t.doctor.Planned.Config.Root, "node_modules", ".bin")
			s.environment.Inherited["PATH"] = installed + string(filepath.ListSeparator) + s.environment.Inherited["PATH"]
		}
		s.folder = t.folderOf(s)
		t.servers = append(t.servers, s)
	}
}

// asksShell reports whether the server's bridge searches the PATH of the user's shell.
func (s *server) asksShell() bool {
	return s.bridged && s.entry.Env[process.PathVariable].String() == process.FromShell
}

// isBehindNpx reports whether the server's bridge gets the project's npm programs on its PATH.
func (s *server) isBehindNpx() bool { return s.bridged && s.entry.Command.String() == "npx" }

// entryOf returns the name under which a target's emitter knows a server.
func entryOf(part *emit.Target, server string) string {
	if part.Gateway {
		return emit.GatewayName
	}
	return server
}

func (t *target) environmentOf(s *server) resolve.Environment {
	inherited := launch.Inherited(t.Description, t.variables)
	if t.forwards() {
		inherited.Copy(t.variables, s.entry.Forward...)
	}
	referable := maps.Clone(t.variables)
	switch {
	case s.bridged:
		// The bridge fills in the references, from what it has got.
		for name, value := range s.entry.Env {
			if text, isLiteral := value.Literal(); isLiteral {
				inherited[name] = text
			}
		}
		referable = maps.Clone(inherited)
	case t.Inline():
		referable = launch.TerminalVariables()
	}
	referable.Copy(launch.TerminalVariables(), t.promptedVariables(s)...)
	return resolve.Environment{Referable: referable, Inherited: inherited}
}

// forwards reports whether an entry gets a variable, that it would not inherit, by naming it.
func (t *target) forwards() bool { return !t.Description.PassesEnv && !t.Description.Launch.LiteralEnv }

// promptedVariables stand in here for the inputs that the client asks the user for.
func (t *target) promptedVariables(s *server) (names []string) {
	for _, part := range s.References() {
		if part.Kind == sdk.PartInput && t.Description.PromptsInputs {
			names = append(names, resolve.InputVariable(s.Server.Server, part.Text).Text)
		}
	}
	return names
}

func (t *target) folderOf(s *server) string {
	if s.bridged || s.Transport != sdk.Stdio || len(s.entry.Cwd) > 0 {
		return ""
	}
	root := t.Settings.ProjectRoot
	switch t.Description.Launch.Folder {
	case sdk.InUnrelatedFolder:
		return filepath.VolumeName(root) + string(filepath.Separator)
	case sdk.InWorkingFolder:
		// From outside the project, the client would not read the project's file.
		if here, err := os.Getwd(); err == nil && (t.Settings.Scope == sdk.ScopeUser || relpath.Below(root, here)) {
			return here
		}
	}
	return ""
}

func (t *target) from() sdk.Environment {
	return cmp.Or(t.Description.Launch.Environment, sdk.FromTerminal)
}

func (t *target) isRemote() bool { return t.from() == sdk.FromRemote }

// paths returns the files that the target writes.
func (t *target) paths() (paths []string) {
	for _, part := range t.parts {
		for _, document := range part.Documents {
			paths = append(paths, document.Path)
		}
		for _, file := range part.Files {
			paths = append(paths, file.Path)
		}
	}
	return slices.Compact(paths)
}

// entries calls visit for the entry of each server that has one. Under a gateway, all have the same.
func (t *target) entries(visit func(*server, sdk.Document, sdk.Entry)) {
	for _, s := range t.servers {
		for _, document := range s.part.Documents {
			for _, entry := range document.Entries {
				if !entry.Auxiliary && entry.Server == entryOf(s.part, s.Name) {
					visit(s, document, entry)
				}
			}
		}
	}
}

// resolver fills in references as the server's client or bridge would.
func (t *target) resolver(s *server) resolve.Resolver {
	resolver := t.doctor.Planned.Resolver
	resolver.Environment = &s.environment
	return resolver
}

// hasError reports whether one of these checks has found what keeps a server from starting.
func (t *target) hasError(s *server, checks ...string) bool {
	return slices.ContainsFunc(t.findings, func(f Finding) bool {
		return f.Severity == sdk.Error && f.Server == s.Name && slices.Contains(checks, f.Check)
	})
}
