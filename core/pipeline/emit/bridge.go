package emit

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/keyring"
	"github.com/mcpipe/mcpipe/internal/trust"
	"github.com/mcpipe/mcpipe/internal/xdg"
	"github.com/mcpipe/mcpipe/sdk"
)

// GatewayName is the one entry of a target with gateway = true.
const GatewayName = "mcpipe"

// bridge is the stdio server that runs `mcpipe connect` for a server.
func (j *job) bridge(ctx context.Context, server *merge.Server) sdk.Server {
	args := slices.Concat([]string{"connect", server.Name}, j.pipelineArgs())
	if strings.HasPrefix(server.Name, "-") {
		args = slices.Concat([]string{"connect"}, j.pipelineArgs(), []string{"--", server.Name})
	}
	bridge := j.mcpipeCommand(server.Name, args)
	bridge.Description = server.Description
	bridge.Origin = server.Origin
	// The bridge keeps the timeout itself, so its entry has one only where the client can take it.
	// A plugin is sent whole milliseconds.
	if timeouts := j.Description.Timeouts; !j.untimed[server.Name] && (timeouts == nil || timeouts.Allows(server.Timeout.Truncate(time.Millisecond))) {
		bridge.Timeout = server.Timeout
	}
	bridge.Extra = j.adapted[server.Name].Extra
	j.passVariables(ctx, &bridge, server.Server)
	j.passShellPath(&bridge, server.Server)
	return bridge
}

// gateway is the stdio server that runs `mcpipe serve` for all of the target's servers.
func (j *job) gateway(ctx context.Context) sdk.Server {
	gateway := j.gatewayOf(j.ID)
	if j.IsManaged() {
		gateway = j.managedGateway()
	}
	for _, server := range j.wanted {
		j.passVariables(ctx, &gateway, server.Server)
		j.passShellPath(&gateway, server.Server)
	}
	return gateway
}

func (j *job) gatewayOf(target string) sdk.Server {
	return j.mcpipeCommand(GatewayName, slices.Concat([]string{"serve"}, j.pipelineArgs(), []string{"--target", target}))
}

func (j *job) pipelineArgs() []string {
	var profile []string
	if j.bridgeProfile != "" {
		profile = []string{"--profile", j.bridgeProfile}
	}
	// By its ID, a pipeline is found only under a name that ends in .hcl.
	if j.absolutePaths() || !strings.HasSuffix(j.run.Pipeline.Path, ".hcl") {
		return append([]string{"-f", j.run.Pipeline.Path}, profile...)
	}
	return append([]string{"--pipeline", j.run.ID}, profile...)
}

func (j *job) mcpipeCommand(name string, args []string) sdk.Server {
	command := j.run.Pipeline.BridgeCommand()
	if j.absolutePaths() {
		command = []string{j.run.Executable}
	}
	server := sdk.Server{Name: name, Transport: sdk.Stdio, Command: sdk.Text(command[0]), Env: map[string]sdk.Value{}, Bridge: &sdk.Bridge{}}
	for _, arg := range slices.Concat(command[1:], args) {
		server.Args = append(server.Args, sdk.Text(arg))
	}
	j.passFolders(&server)
	return server
}

// passFolders tells a bridge where mcpipe's own folders are, since its client may not pass on the shell's environment.
// A file that a team commits can hold only the variables' names, and those may be unset.
func (j *job) passFolders(bridge *sdk.Server) {
	if j.Description.ForwardsUnset {
		bridge.Forward = xdg.Variables()
	}
	for _, name := range xdg.Variables() {
		if dir := depend.Getenv(name); j.absolutePaths() && filepath.IsAbs(dir) {
			bridge.Env[name] = sdk.Text(dir)
		}
	}
}

// passVariables gives a bridge what it needs to resolve a server.
func (j *job) passVariables(ctx context.Context, bridge *sdk.Server, server sdk.Server) {
	prompts := j.Description.PromptsInputs && !j.Inline()
	// A file that a team commits must not depend on what this machine's env file holds.
	var inEnvFile map[string]string
	if j.absolutePaths() {
		inEnvFile, _ = j.run.Resolver.EnvFile(server) // the run warns of one that cannot be read
	}
	for _, part := range server.References() {
		if part.Kind == sdk.PartInput {
			id := j.run.promptID(server.Name, part.Text)
			part = resolve.InputVariable(server, part.Text)
			if prompts {
				bridge.Env[part.Text] = sdk.Prompted(id)
				continue
			}
		}
		if _, supplied := inEnvFile[part.Text]; supplied || part.Kind != sdk.PartVariable {
			continue
		}
		if j.Inline() {
			lookup := sdk.Server{Name: server.Name, Command: sdk.Value{part}, EnvFile: server.EnvFile}
			bridge.Env[part.Text] = withoutMarks(j.inline(ctx, lookup)).Command
			continue
		}
		bridge.Forward = append(bridge.Forward, part.Text)
		if part.Default == nil && len(server.EnvFile) == 0 && !slices.Contains(bridge.Bridge.Required, part.Text) {
			bridge.Bridge.Required = append(bridge.Bridge.Required, part.Text)
		}
	}
	// The names are the same on every system, and wherever the writer keeps the secret.
	if j.Description.ForwardsUnset && slices.ContainsFunc(server.References(), isStoredSecret) {
		bridge.Forward = append(bridge.Forward, keyring.Variables()...)
	}
	// The client would use these itself to reach a URL.
	if j.Description.ForwardsUnset && len(server.URL) > 0 {
		bridge.Forward = append(bridge.Forward, trust.Variables()...)
	}
	bridge.Forward = slices.Compact(slices.Sorted(slices.Values(slices.Concat(bridge.Forward, server.Forward))))
	if !prompts {
		return
	}
	for _, input := range j.prompts(secret.Replace(server, func(secret.Literal) sdk.Value { return nil })) {
		if !slices.ContainsFunc(bridge.Inputs, func(other sdk.Input) bool { return other.ID == input.ID }) {
			bridge.Inputs = append(bridge.Inputs, input)
		}
	}
}
