package emit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// traits says what a server's values hold. It is the same for every target, and so is worked out once.
type traits struct{ literalSecret, storedSecret, path, mark bool }

func traitsOf(server sdk.Server) traits {
	has := traits{literalSecret: len(secret.Find(server)) > 0}
	server.VisitValues(func(_ sdk.Field, _ string, value sdk.Value) {
		for _, part := range value {
			has.storedSecret = has.storedSecret || isStoredSecret(part)
			has.path = has.path || isPath(part)
			has.mark = has.mark || part.Sensitive != nil
		}
	})
	return has
}

// adapt applies the target's policies on paths and secrets to a server, and returns the gaps that they leave.
func (j *job) adapt(ctx context.Context, given *merge.Server) []sdk.Gap {
	server := given.Server
	has := j.run.traits[server.Name]
	var gaps []sdk.Gap
	gap := func(reason string) { gaps = append(gaps, sdk.Gap{Server: server.Name, Reason: reason}) }
	if server.Transport == sdk.Builtin {
		gap("it runs inside mcpipe")
		server.BuiltinOptions = nil
	}
	if given.CheckedAtStart {
		gap("a reference decides what it runs, so the policy checks it at each start")
	}
	if given.Lazy {
		gap("it starts when it is first needed")
	}
	if given.IdleTimeout > 0 {
		gap("it stops when it is idle")
	}
	if given.Shared {
		gap("it is shared between clients")
	}
	if j.bridgesForManaged(given) {
		gap(pathGap)
	}
	if j.Settings.Scope == sdk.ScopeUser && len(server.Cwd) == 0 && HasRelativePath(server, j.Settings.ProjectRoot) {
		server.Cwd = sdk.Text(j.Settings.ProjectRoot)
	}
	switch {
	case j.Inline() && !server.Disabled:
		server = j.inline(ctx, server)
	case has.literalSecret:
		var variables []string
		server = secret.Replace(server, func(literal secret.Literal) sdk.Value {
			name := resolve.VariableName(server.Name, literal.Name)
			variables = append(variables, name)
			return sdk.Variable(name)
		})
		reason := "its definition holds a literal secret, which is not copied"
		if j.Unsupported == config.UnsupportedWarn || j.run.Native {
			reason += "; the entry reads " + strings.Join(slices.Compact(variables), ", ") + " in its place"
		}
		gap(reason)
	}
	if has.storedSecret && slices.ContainsFunc(server.References(), isStoredSecret) {
		var changes []string
		server, changes = secretsAsVariables(server, false)
		if j.mayBridge(given) {
			changes = []string{"it uses a secret that mcpipe keeps"}
		}
		for _, change := range changes {
			gap(change)
		}
	}
	if len(server.Inputs) > 0 {
		server = j.spellInputs(server)
	}
	if has.path {
		if !j.absolutePaths() && slices.ContainsFunc(server.References(), func(p sdk.Part) bool { return p.Kind == sdk.PartLocalPath }) {
			gap("it refers to a path that holds on this machine only")
		}
		server = j.spellPaths(server, j.absolutePaths())
		if helper := given.HeadersHelper; helper != nil && slices.ContainsFunc(helper.Command, isPath) {
			gap("its headers helper holds a path, which is never pasted into a shell line")
			server.HeadersHelper = nil
		}
	}
	server, reason := j.fitSystem(server)
	if reason != "" {
		gap(reason)
	}
	if has.mark || j.Inline() {
		server = withoutMarks(server)
	}
	server.Extra = nil
	if extra := given.Extra[j.Type]; extra != nil {
		j.ownExtra[server.Name] = j.withoutSecrets(server.Name, extra)
		server.Extra = map[string]json.RawMessage{j.Description.Name: j.ownExtra[server.Name]}
	}
	j.adapted[server.Name] = &server
	return gaps
}

func isStoredSecret(part sdk.Part) bool {
	_, stored := part.StoredSecret()
	return stored
}

// withoutMarks drops what sensitive() and nonsensitive() have said, which is no emitter's business.
func withoutMarks(server sdk.Server) sdk.Server {
	marked := false
	server.VisitValues(func(_ sdk.Field, _ string, value sdk.Value) {
		marked = marked || slices.ContainsFunc(value, func(part sdk.Part) bool { return part.Sensitive != nil })
	})
	if !marked {
		return server
	}
	return mapParts(server, func(part sdk.Part) sdk.Value {
		part.Sensitive = nil
		return sdk.Value{part}
	})
}

func isPath(part sdk.Part) bool {
	return part.Kind == sdk.PartLocalPath || part.Kind == sdk.PartProjectRoot || part.Kind == sdk.PartHome
}

// spellPaths makes text of the paths that the plugin is not to spell itself.
func (j *job) spellPaths(server sdk.Server, absolute bool) sdk.Server {
	if absolute && runtime.GOOS == "windows" {
		server = server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value { return backslashesAfterFolders(value) })
	}
	return mapParts(server, func(part sdk.Part) sdk.Value {
		switch {
		case part.Kind == sdk.PartLocalPath:
			return sdk.Text(part.Text)
		case part.Kind == sdk.PartProjectRoot && absolute:
			return sdk.Text(j.Settings.ProjectRoot)
		case part.Kind == sdk.PartHome && absolute:
			return sdk.Text(j.Settings.Home)
		}
		return sdk.Value{part}
	})
}

func mapParts(server sdk.Server, change func(sdk.Part) sdk.Value) sdk.Server {
	return server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value { return value.MapParts(change) })
}

// HasRelativePath reports whether the command line means something only in the project's folder.
func HasRelativePath(server sdk.Server, root string) bool {
	hasSecret := sync.OnceValue(func() bool { return len(secret.Find(server)) > 0 })
	isRelative := func(value sdk.Value) bool {
		word, isLiteral := value.Literal()
		if _, assigned, found := strings.Cut(word, "="); found && strings.HasPrefix(word, "-") {
			word = assigned
		}
		word = strings.ReplaceAll(word, `\`, "/") // on every system, so that all give one answer
		if !isLiteral || normalize.IsRooted(word) || !strings.ContainsAny(word, "./") {
			return false
		}
		if word == "." || word == ".." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
			return true
		}
		if hasSecret() {
			depend.Uncacheable() // The record would hold the word, as a path.
		}
		_, err := depend.Stat(filepath.Join(root, word))
		return err == nil
	}
	return isRelative(server.Command) || slices.ContainsFunc(server.Args, isRelative) ||
		slices.ContainsFunc(slices.Collect(maps.Values(server.Env)), isRelative)
}

func (j *job) inline(ctx context.Context, server sdk.Server) sdk.Server {
	resolved, err := j.run.Resolver.Server(ctx, server)
	if err != nil {
		j.report(sdk.Error, server.Name, fmt.Sprintf("cannot write the values of server %q: %v", server.Name, err),
			`With secrets = "inline", every reference needs its value during the run.`)
	}
	return resolved
}

// spellInputs keeps prompted inputs for a client that can ask, and makes variables of them elsewhere.
func (j *job) spellInputs(server sdk.Server) sdk.Server {
	prompts := j.Description.PromptsInputs
	spelled := mapParts(server, func(part sdk.Part) sdk.Value {
		switch {
		case part.Kind != sdk.PartInput:
			return sdk.Value{part}
		case prompts:
			return sdk.Prompted(j.run.promptID(server.Name, part.Text))
		}
		return sdk.Value{resolve.InputVariable(server, part.Text)}
	})
	spelled.Inputs = nil
	if prompts {
		spelled.Inputs = j.prompts(server)
	}
	return spelled
}

func (j *job) prompts(server sdk.Server) []sdk.Input {
	inputs := slices.Clone(server.Inputs)
	for i := range inputs {
		inputs[i].ID = j.run.promptID(server.Name, inputs[i].ID)
	}
	return inputs
}

// withoutSecrets leaves out the extra fields that hold a secret, unless the target writes secrets.
func (j *job) withoutSecrets(server string, extra json.RawMessage) json.RawMessage {
	if _, hasSecret := secret.HideJSON(extra); !hasSecret || j.Inline() {
		return extra
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(extra, &fields) // normalize has checked it
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		alone, _ := json.Marshal(map[string]json.RawMessage{name: fields[name]})
		if _, hasSecret := secret.HideJSON(alone); hasSecret {
			delete(fields, name)
			j.report(sdk.Warning, server, fmt.Sprintf("the extra field %q of server %q looks like a secret, and is left out", name, server),
				`Use the client's own reference in it, or set secrets = "inline".`)
		}
	}
	rest, _ := json.Marshal(fields)
	return rest
}
