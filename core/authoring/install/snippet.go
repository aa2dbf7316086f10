package install

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/authoring/snippet"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/envvar"
	"github.com/mcpipe/mcpipe/sdk"
)

const placeholderPattern = `(?i)<[\w -]+>|\byour[_ -][\w-]+`

// PrepareSnippet is [Prepare] for pasted text. It writes a block for each server, or for the one that the request names.
func PrepareSnippet(request Request, pasted snippet.Snippet) ([]Addition, error) {
	err := cmp.Or(checkName(request.Name),
		request.refuseFlags("a snippet", "--env", "--header", "--token-env", "--transport", "--set", "--set-env", "--prefer", "--"))
	if err != nil {
		return nil, err
	}
	servers, diagnostics, err := pasted.Read()
	if err != nil {
		return nil, err
	}
	servers, err = request.choose(servers)
	if err != nil {
		return nil, err
	}
	additions := make([]Addition, len(servers))
	secrets := map[string]string{} // shared, so that two servers' different keys get different variables
	for i, server := range servers {
		additions[i], err = request.fromSnippet(server, pasted.Root, secrets)
		if err != nil {
			return nil, err
		}
	}
	additions[0].Diagnostics = slices.Concat(diagnostics, additions[0].Diagnostics)
	return additions, nil
}

// choose applies --name, which renames a snippet's only server, and picks one among several.
func (r Request) choose(servers []sdk.Server) ([]sdk.Server, error) {
	if r.Name == "" || len(servers) == 1 {
		return servers, nil
	}
	var names []string
	for _, server := range servers {
		if server.Name == r.Name {
			return []sdk.Server{server}, nil
		}
		names = append(names, server.Name)
	}
	return nil, failure(fmt.Sprintf("the snippet has several servers, and none is named %q", r.Name), "--name picks one of: "+strings.Join(names, ", ")+".")
}

func (r Request) fromSnippet(server sdk.Server, root string, secrets map[string]string) (Addition, error) {
	if server.Name == snippet.Unnamed {
		server.Name = defaultName(server)
	}
	server, warnings, err := normalize.Imported(server, normalize.Project{Root: root})
	if err != nil {
		return Addition{}, err
	}
	addition := Addition{Name: cmp.Or(r.Name, server.Name), Secrets: secrets, Diagnostics: warnings}
	if err := checkName(addition.Name); err != nil {
		return Addition{}, err
	}
	addition.writeBlock(addition.withoutKeyPlaceholders(server), "")
	placeholder := regexp.MustCompile(placeholderPattern + `|/path/to/`).FindString(addition.Block)
	if placeholder != "" {
		addition.warn(failure(fmt.Sprintf("server %q seems to hold a placeholder, %s", addition.Name, placeholder), "Fill it in before you run."))
	}
	if program, isLiteral := server.Command.Literal(); isLiteral && program != "" {
		if missing := missingRuntime(program); missing != nil {
			addition.warn(missing)
		}
	}
	return addition, nil
}

// withoutKeyPlaceholders puts a variable where a README says <YOUR_KEY>, so that nobody types the key into the pipeline.
func (a *Addition) withoutKeyPlaceholders(server sdk.Server) sdk.Server {
	placeholder := regexp.MustCompile(placeholderPattern)
	return server.MapValues(func(field sdk.Field, key string, value sdk.Value) sdk.Value {
		text, _ := value.Literal()
		at := placeholder.FindStringIndex(text)
		if at == nil || !secret.IsSecretName(key) {
			return value
		}
		variable := resolve.VariableName(a.Name, key)
		if field == sdk.FieldEnv && envvar.IsName(key) {
			variable = key
		}
		a.warn(failure(fmt.Sprintf("%s of server %q holds a placeholder, so the pipeline reads it from the variable %s", key, a.Name, variable),
			"Set "+variable+` in the environment that your clients start from, or write secret("NAME") in its place.`))
		return sdk.Join(sdk.Text(text[:at[0]]), sdk.Variable(variable), sdk.Text(text[at[1]:]))
	})
}

func defaultName(server sdk.Server) string {
	if len(server.Command) == 0 {
		return hostName(server.URL.String())
	}
	return commandName(emit.CommandWords(server))
}
