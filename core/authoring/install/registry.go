package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/mcpregistry"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

// fromRegistry writes a source block. A version that the user did not give is left to the lock file, where `update` moves it.
func (r Request) fromRegistry(ctx context.Context) (Addition, error) {
	name, version, _ := strings.Cut(r.Ref, "@")
	addition := Addition{Name: cmp.Or(r.Name, shortName(name))}
	if err := r.refuseFlags("a registry server, whose settings --set gives", "--env", "--header", "--token-env", "--transport", "--"); err != nil {
		return addition, err
	}
	if r.Checker.Offline {
		return addition, failure("the registry cannot be asked for "+name+" while mcpipe is offline", "Leave out --offline.")
	}
	if secret.HideNamed("", r.Registry.URL) != r.Registry.URL {
		return addition, failure("the registry's URL holds a secret, which would go into the pipeline", "Name a variable with --registry-token-env in its place.")
	}
	entry, err := r.Registry.Get(ctx, name, version)
	if err != nil {
		return addition, err
	}
	plan, err := entry.Plan(r.Choices)
	if err != nil {
		return addition, err
	}
	choices, err := r.complete(&addition, plan.Settings)
	if err != nil {
		return addition, err
	}
	if _, err := entry.Plan(choices); err != nil {
		return addition, err
	}
	if err := r.Checker.checkPackage(ctx, plan.Server); err != nil {
		addition.warn(err)
	}
	var body hcltext.Body
	body.Text("name", name)
	if version != "latest" {
		body.Text("version", version)
	}
	body.Text("url", r.Registry.URL)
	body.Text("token_env", r.RegistryTokenEnv)
	body.Text("prefer", choices.Prefer)
	body.ValueMap("values", textValues(choices.Values))
	body.ValueMap("variables", textValues(choices.Variables))
	addition.Block = hcltext.Block("source", []string{"registry", addition.Name}, body)
	return addition, nil
}

// MissingValuesError lists the settings that a server needs, for a caller that has a way of its own to ask.
type MissingValuesError struct {
	error
	Settings []mcpregistry.Setting
}

func (e *MissingValuesError) Unwrap() error { return e.error }

// complete asks for the values that are missing, and turns secrets into variables.
func (r Request) complete(addition *Addition, settings []mcpregistry.Setting) (mcpregistry.Choices, error) {
	choices := mcpregistry.Choices{Prefer: r.Choices.Prefer, Values: map[string]string{}, Variables: map[string]string{}}
	maps.Copy(choices.Values, r.Choices.Values)
	maps.Copy(choices.Variables, r.Choices.Variables)
	isSecret := func(id string) bool {
		return slices.ContainsFunc(settings, func(s mcpregistry.Setting) bool { return s.ID == id && s.Secret })
	}
	variableFor := func(id string) string {
		if id == resolve.VariableName(id) {
			return id
		}
		return resolve.VariableName(addition.Name, id)
	}
	var flags []string
	var missing []mcpregistry.Setting
	for _, setting := range settings {
		switch {
		case !setting.Missing:
		case setting.Secret:
			variable := cmp.Or(setting.Variable, resolve.VariableName(addition.Name, setting.ID))
			addition.Diagnostics = append(addition.Diagnostics, sdk.Diagnostic{
				Severity: sdk.Note, Summary: fmt.Sprintf("%s needs the secret %s", addition.Name, describe(setting)),
				Remedy: "Set the variable " + variable + " in the environment that your clients start from.",
			})
		case r.Ask == nil:
			flags = append(flags, "--set "+printable.Line(setting.ID)+"=VALUE")
			missing = append(missing, setting)
		default:
			answer, err := r.askFor(setting)
			if err != nil {
				return choices, err
			}
			choices.Values[setting.ID] = answer
		}
	}
	if len(flags) > 0 {
		cause := failure(addition.Name+" needs values, and there is no terminal to ask on",
			"Add "+strings.Join(flags, " ")+", or name a variable for each with --set-env NAME=VARIABLE.")
		return choices, &MissingValuesError{cause, missing}
	}
	for _, id := range slices.Sorted(maps.Keys(choices.Values)) {
		if text := choices.Values[id]; isSecret(id) || secret.HideNamed(id, text) != text {
			choices.Variables[id] = addition.extractSecret(variableFor(id), id, text)
			delete(choices.Values, id)
		}
	}
	for _, variable := range r.Choices.Variables {
		if err := checkVariable("--set-env", variable); err != nil {
			return choices, err
		}
	}
	return choices, nil
}

func (r Request) askFor(setting mcpregistry.Setting) (string, error) {
	for {
		answer, err := r.Ask(describe(setting) + ": ")
		if err != nil {
			return "", fmt.Errorf("no value was given for %q: %w", setting.ID, err)
		}
		if answer != "" && (len(setting.Choices) == 0 || slices.Contains(setting.Choices, answer)) {
			return answer, nil
		}
	}
}

func describe(setting mcpregistry.Setting) string {
	text := setting.ID
	if setting.Description != "" {
		text += " (" + setting.Description + ")"
	}
	if len(setting.Choices) > 0 {
		text += " [" + strings.Join(setting.Choices, ", ") + "]"
	}
	return printable.Line(text)
}

// checkPackage looks for the package of a registry's server with the user's package manager, whose mirror may lack it.
func (c Checker) checkPackage(ctx context.Context, server sdk.Server) error {
	system := ecosystemOf(server.Origin.Details["kind"])
	if system == nil {
		return nil
	}
	if err := missingRuntime(system.runtime); err != nil || c.Skip || server.Origin.Details["package registry"] != "" {
		return err
	}
	wanted, err := system.parse(server.Origin.Details["package"])
	if err == nil {
		_, err = c.pin(ctx, wanted)
	}
	return err
}

func textValues(texts map[string]string) map[string]sdk.Value {
	values := map[string]sdk.Value{}
	for key, text := range texts {
		values[key] = sdk.Text(text)
	}
	return values
}
