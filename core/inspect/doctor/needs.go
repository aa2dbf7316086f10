package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/sdk"
)

// checkEnvironment says when the later checks cannot see what the client has.
func checkEnvironment(_ context.Context, t *target) []Finding {
	switch {
	case t.isRemote():
		return []Finding{newFinding(sdk.Note, "", "the client runs on another machine, so only its file is checked", "See the client's own log for the rest.")}
	case t.variablesErr != nil:
		return []Finding{newFinding(sdk.Warning, "",
			fmt.Sprintf("the variables of %s are not known, so this terminal's stand in: %v", launch.Whose(t.from()), t.variablesErr),
			"Make your shell's profile finish quickly and ask nothing. The client may be held up by it too.")}
	}
	return nil
}

// localServers returns the servers, unless they start on another machine.
func (t *target) localServers() []*server {
	if t.isRemote() {
		return nil
	}
	return t.servers
}

// checkBridge finds the bridges that the client cannot start.
func checkBridge(_ context.Context, t *target) (findings []Finding) {
	for _, s := range t.localServers() {
		if program := s.entry.Command.String(); s.bridged && launch.Lacks(t.variables, program) {
			finding := t.notOnPath(s, program, "is reached through")
			finding.Remedy += ` To do without PATH, set paths = "absolute" on the target.`
			if _, err := exec.LookPath(program); err == nil && launch.Lacks(launch.TerminalVariables(), program) {
				finding.Remedy = launch.NpmRemedy
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// checkPrograms finds the commands and secret commands that are not on the PATH which they are started with.
func checkPrograms(_ context.Context, t *target) (findings []Finding) {
	for _, s := range t.localServers() {
		// checkStart covers a command that holds references, or that has a PATH of its own.
		program, isLiteral := s.Command.Literal()
		hasOwnPath := s.Env["PATH"] != nil || len(s.EnvFile) > 0
		if isLiteral && program != "" && !hasOwnPath && t.lacks(s, program) {
			finding := t.notOnPath(s, program, "is started by")
			if found, err := exec.LookPath(program); err == nil && t.takesFullPath(s, found) {
				finding.Remedy += " To do without PATH, add this line to your personal layer:"
				finding.Fix = override(s.Name, "command", t.doctor.pathExpression(found))
			}
			findings = append(findings, finding)
		}
		for _, part := range s.References() {
			_, isStored := part.StoredSecret()
			if s.bridged && part.Kind == sdk.PartSecretCommand && !isStored && !resolve.ReadsFile(part.Command) && t.lacks(s, part.Command[0]) {
				finding := t.notOnPath(s, part.Command[0], "gets a secret from")
				finding.Remedy += " To do without PATH, give secret_command the program's full path."
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// takesFullPath reports whether a personal override with a program's path would reach the client, and be enough.
func (t *target) takesFullPath(s *server, program string) bool {
	interpreter := process.Interpreter(program)
	return (s.bridged || t.Settings.Scope != sdk.ScopeProject) && (interpreter == "" || !t.lacks(s, interpreter))
}

func (t *target) notOnPath(s *server, program, relation string) Finding {
	remedy := "Install it."
	if found, err := exec.LookPath(program); err == nil {
		remedy = cmp.Or(launch.PathRemedy(t.from(), found), "Install it where the client finds it.")
	}
	return newFinding(sdk.Error, s.Name, fmt.Sprintf("server %q %s %q, which is not on the PATH of %s", s.Name, relation, program, launch.Whose(t.from())), remedy)
}

// checkVariables finds the variables, stored secrets and env file that a server refers to and will not get.
func checkVariables(_ context.Context, t *target) (findings []Finding) {
	for _, s := range t.localServers() {
		resolver := t.resolver(s)
		_, err := resolver.EnvFile(s.Server.Server)
		if _, isUnset := errors.AsType[*resolve.UnsetError](err); err != nil && !isUnset {
			findings = append(findings, newFinding(sdk.Error, s.Name, fmt.Sprintf("server %q will not start: %v", s.Name, err), resolve.EnvFileRemedy))
		}
		for _, name := range resolver.UnsetSecrets(s.Server.Server) {
			findings = append(findings, newFinding(sdk.Error, s.Name,
				fmt.Sprintf("server %q needs the secret %s, which is not set", s.Name, name), "Run `mcpipe secret set "+name+"`."))
		}
		for _, name := range resolver.Unset(s.Server.Server) {
			findings = append(findings, t.unsetVariable(s, name))
		}
	}
	return findings
}

func (t *target) unsetVariable(s *server, name string) Finding {
	finding := newFinding(sdk.Error, s.Name, fmt.Sprintf("server %q needs %s, which is not set in %s", s.Name, name, launch.Whose(t.from())), "")
	finding.Variables = []string{name}
	_, clientHasIt := t.variables.Lookup(name)
	switch where := launch.WhereToSet(t.from()); {
	case slices.Contains(t.promptedVariables(s), name):
		finding.Severity = sdk.Note
		finding.Summary = fmt.Sprintf("server %q is not started here, since the client asks you for one of its values", s.Name)
		finding.Remedy = fmt.Sprintf("To have it started, set %s.", name)
	case clientHasIt:
		finding.Summary = fmt.Sprintf("server %q needs %s, which the client does not pass on", s.Name, name)
		adviseEnvFile(&finding, s)
	case !launch.IsDesktopApp(t.from()):
		finding.Remedy = fmt.Sprintf("Set %s before you start the client, or put it in the server's env_file.", name)
	case where != "" && !t.Description.Launch.LiteralEnv:
		finding.Remedy = fmt.Sprintf("Set %s %s and restart the client, or put it in the server's env_file.", name, where)
	default:
		adviseEnvFile(&finding, s)
	}
	return finding
}

// lacks reports whether a program is not found by what starts it: the client, or the server's bridge.
func (t *target) lacks(s *server, program string) bool {
	if s.asksShell() || s.isBehindNpx() {
		return launch.Lacks(s.environment.Inherited, program)
	}
	return launch.Lacks(t.variables, program)
}
