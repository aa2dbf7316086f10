package install

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/envvar"
	"github.com/mcpipe/mcpipe/sdk"
)

// serverBlock completes a server from the flags, and writes it without its secrets.
func (r Request) serverBlock(server sdk.Server, name, comment string) (Addition, error) {
	addition := Addition{Name: cmp.Or(r.Name, name)}
	var err error
	if len(server.URL) > 0 {
		server.Headers, err = r.headers()
		err = cmp.Or(r.refuseFlags("a URL", "--env", "--", "--set", "--set-env", "--prefer"), err)
	} else {
		server.Env, err = r.environment()
		err = cmp.Or(r.refuseFlags("a command", "--header", "--token-env", "--transport", "--set", "--set-env", "--prefer"), err)
	}
	if err != nil {
		return addition, err
	}
	for _, pair := range slices.Concat(r.Env, r.Headers) {
		if regexp.MustCompile(`\$\{(env:)?` + envvar.NamePattern + `\}`).MatchString(pair) {
			addition.warn(failure("a ${...} in --env or --header is saved as plain text", "To refer to a variable, write ${env.NAME}."))
		}
	}
	addition.writeBlock(server, comment)
	return addition, nil
}

// writeBlock spells a server with variables in place of its secrets.
func (a *Addition) writeBlock(server sdk.Server, comment string) {
	server = secret.Replace(server, func(literal secret.Literal) sdk.Value {
		if literal.Field == sdk.FieldEnv && server.Env[literal.Name].String() == literal.Text && envvar.IsName(literal.Name) {
			return sdk.Variable(a.extractSecret(literal.Name, literal.Name, literal.Text))
		}
		return sdk.Variable(a.extractSecret(resolve.VariableName(a.Name, literal.Name), literal.Name, literal.Text))
	})
	server.Name = a.Name
	server.Description = secret.HideNamed("", server.Description)
	a.Block = hcltext.Server(server, nil, comment)
}

// extractSecret records a secret and warns of it. It returns the variable that the block reads in its place.
func (a *Addition) extractSecret(variable, place, value string) string {
	if a.Secrets == nil {
		a.Secrets = map[string]string{}
	}
	base := variable
	for n := 2; a.Secrets[variable] != "" && a.Secrets[variable] != value; n++ {
		variable = base + "_" + strconv.Itoa(n)
	}
	a.Secrets[variable] = value
	a.warn(failure(fmt.Sprintf("the secret in %s is not saved: the pipeline reads it from the variable %s", place, variable),
		"Set "+variable+" in the environment that your clients start from."))
	return variable
}

func (a *Addition) warn(err error) {
	warning := sdk.Failure(err)
	warning.Severity = sdk.Warning
	a.Diagnostics = append(a.Diagnostics, warning)
}

func (r Request) environment() (map[string]sdk.Value, error) {
	env := map[string]sdk.Value{}
	for _, pair := range r.Env {
		name, text, hasValue := strings.Cut(pair, "=")
		if !envvar.IsName(name) {
			return nil, failure("--env does not begin with a variable's name", "Write --env NAME=VALUE, or --env NAME to pass your own variable on.")
		}
		env[name] = withReferences(text)
		if !hasValue {
			env[name] = sdk.Variable(name)
		}
	}
	return env, nil
}

func (r Request) headers() (map[string]sdk.Value, error) {
	headers := map[string]sdk.Value{}
	for _, pair := range r.Headers {
		name, text, hasValue := strings.Cut(pair, ":")
		if !hasValue || name == "" || strings.ContainsAny(name, " \t=") {
			return nil, failure("--header does not begin with a header's name and a colon", "Write --header 'NAME: VALUE'.")
		}
		headers[name] = withReferences(strings.TrimSpace(text))
	}
	if r.TokenEnv != "" {
		headers["Authorization"] = sdk.Join(sdk.Text("Bearer "), sdk.Variable(r.TokenEnv))
		return headers, checkVariable("--token-env", r.TokenEnv)
	}
	return headers, nil
}

// checkVariable refuses what is not a variable's name. That may be the secret itself, so the error does not quote it.
func checkVariable(flag, name string) error {
	if !envvar.IsName(name) || secret.HideNamed("", name) != name {
		return failure(flag+" takes the name of a variable, not its value", "Put the value in a variable, and give that variable's name.")
	}
	return nil
}

// withReferences reads ${env.NAME} as a pipeline does. All else is text.
func withReferences(text string) sdk.Value {
	var value sdk.Value
	end := 0
	for _, at := range regexp.MustCompile(`\$\{env\.(`+envvar.NamePattern+`)\}`).FindAllStringSubmatchIndex(text, -1) {
		value = sdk.Join(value, sdk.Text(text[end:at[0]]), sdk.Variable(text[at[2]:at[3]]))
		end = at[1]
	}
	return sdk.Join(value, sdk.Text(text[end:]))
}
