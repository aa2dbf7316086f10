// Package resolve fills in a server's references, at the moment when it is
// really started. It is not part of the Go API that mcpipe offers.
package resolve

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/core/secret/vault"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/sdk"
)

// Resolver resolves references, by default against this process's environment.
type Resolver struct {
	Root string
	Home string
	// Secrets learns every secret that is resolved.
	Secrets *secret.Masker
	// Vault is needed only by a server that refers to a stored secret.
	Vault *vault.Vault
	// Environment, if set, stands in for this process's.
	Environment *Environment
	// Admit, if set, may refuse a server once its references have their values. Its error quotes none of them.
	Admit func(declared, resolved sdk.Server) error
}

// Endpoint is all that it takes to start or reach a server. It holds secrets.
type Endpoint struct {
	Command string
	Args    []string
	// Dir is absolute, and the project root unless the server has a cwd.
	Dir string
	// Env is the process's whole environment.
	Env []string

	URL     string
	Headers http.Header

	ClientID     string
	ClientSecret string
}

// Endpoint resolves a server, and runs its secret commands and its headers
// helper. Each call runs them anew, which is how a stale token is replaced.
// Unset variables give an [*UnsetError].
func (r Resolver) Endpoint(ctx context.Context, server sdk.Server) (Endpoint, error) {
	resolved, err := r.Admitted(ctx, server)
	if err != nil {
		return Endpoint{}, err
	}
	_ = r.MakePluginData(server) // many servers never use the folder, and one that does says so itself
	endpoint := Endpoint{
		Command: resolved.Command.String(),
		Dir:     r.absolute(resolved.Cwd.String()),
		Env:     r.environ(resolved.Env),
		URL:     resolved.URL.String(),
		Headers: http.Header{},
	}
	for _, arg := range resolved.Args {
		endpoint.Args = append(endpoint.Args, arg.String())
	}
	for name, value := range resolved.Headers {
		endpoint.Headers.Set(name, value.String())
	}
	if oauth := resolved.OAuth; oauth != nil {
		endpoint.ClientID, endpoint.ClientSecret = oauth.ClientID.String(), oauth.ClientSecret.String()
	}
	if server.HeadersHelper != nil {
		err = r.runHeadersHelper(ctx, server, &endpoint)
	}
	return endpoint, err
}

// Admitted is [Resolver.Server] for a server that is to be used, so Admit has its say.
func (r Resolver) Admitted(ctx context.Context, server sdk.Server) (sdk.Server, error) {
	resolved, err := r.Server(ctx, server)
	if err == nil && r.Admit != nil {
		err = r.Admit(server, resolved)
	}
	return resolved, err
}

// Server returns a copy whose values are all literal, with its env file folded
// into Env. The headers helper is left as it is.
func (r Resolver) Server(ctx context.Context, server sdk.Server) (sdk.Server, error) {
	scope, err := r.newScope(ctx, server)
	if err != nil {
		return server, err
	}
	resolved := server.MapValues(func(field sdk.Field, key string, value sdk.Value) sdk.Value {
		if field == sdk.FieldHeadersHelper {
			return value
		}
		return scope.value(ctx, key, value)
	})
	r.Secrets.Learn(resolved)
	resolved.EnvFile = nil
	resolved.Inputs = nil
	if len(server.Command) > 0 && len(scope.file.values) > 0 {
		env := make(map[string]sdk.Value)
		for name, value := range scope.file.values {
			env[name] = sdk.Text(value)
		}
		for name, value := range resolved.Env {
			maps.DeleteFunc(env, func(other string, _ sdk.Value) bool { return process.SameVariable(other, name) })
			env[name] = value
		}
		resolved.Env = env
	}
	return resolved, scope.failure()
}

// Unset lists the variables that a server needs and that have no value today. It runs nothing.
func (r Resolver) Unset(server sdk.Server) []string {
	scope := &scope{Resolver: r, server: server, dry: true}
	_ = scope.readEnvFile(context.Background()) // one that cannot be read sets nothing
	scope.text(context.Background(), "", server.References())
	return scope.unset
}

// UnsetSecrets lists the stored secrets that a server refers to and that are not set. It does not call the keyring.
func (r Resolver) UnsetSecrets(server sdk.Server) []string {
	names := storedSecrets(server)
	if len(names) == 0 {
		return nil
	}
	stored, _ := r.Vault.List() // a file that cannot be read sets nothing
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(stored, func(s vault.Secret) bool { return s.Name == name })
	})
}

// storedSecrets names the stored secrets that a server refers to.
func storedSecrets(server sdk.Server) (names []string) {
	for _, part := range server.References() {
		if name, stored := part.StoredSecret(); stored && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// EnvFile returns the variables in a server's env file, if it has one.
func (r Resolver) EnvFile(server sdk.Server) (map[string]string, error) {
	scope := &scope{Resolver: r, server: server, dry: true}
	err := scope.readEnvFile(context.Background())
	return scope.file.values, err
}

// CheckEnvFile returns the warnings about a server's env file, or why it cannot be read.
// readByClient says that some client is given the file itself.
func (r Resolver) CheckEnvFile(server sdk.Server, readByClient bool) (sdk.Diagnostics, error) {
	scope := &scope{Resolver: r, server: server, dry: true}
	err := scope.readEnvFile(context.Background())
	warnings := scope.file.repeated
	if readByClient {
		warnings = append(warnings, scope.file.unportable...)
	}
	for i := range warnings {
		warnings[i].Server = server.Name
	}
	return warnings, err
}

// EnvFilePath returns the absolute path of a server's env file. It is "" if there is none, or if it needs a variable that is not set.
func (r Resolver) EnvFilePath(server sdk.Server) string {
	scope := &scope{Resolver: r, server: server, dry: true}
	path := scope.text(context.Background(), "", server.EnvFile)
	if path == "" || scope.failure() != nil {
		return ""
	}
	return r.absolute(path)
}

func (r Resolver) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.Root, path)
}

// VariableName makes a variable's name from words, as DB_API_KEY from a server "db" and its input "api-key".
func VariableName(words ...string) string {
	isSeparator := func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') }
	name := strings.Join(strings.FieldsFunc(strings.ToUpper(strings.Join(words, "_")), isSeparator), "_")
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// InputVariable is the variable that stands in for a prompted input, with the input's default.
func InputVariable(server sdk.Server, id string) sdk.Part {
	variable := sdk.Part{Kind: sdk.PartVariable, Text: VariableName(server.Name, id)}
	for _, input := range server.Inputs {
		if input.ID == id {
			variable.Default = input.Default
		}
	}
	return variable
}

// MakePluginData creates the folder that a server names in [sdk.DataFolderVariable] or [sdk.StandardDataFolderVariable].
func (r Resolver) MakePluginData(server sdk.Server) error {
	value := server.Env[sdk.DataFolderVariable]
	if len(value) == 0 {
		value = server.Env[sdk.StandardDataFolderVariable]
	}
	if server.HeadersHelper != nil {
		value = server.HeadersHelper.Env[sdk.DataFolderVariable]
	}
	scope := &scope{Resolver: r, server: server, dry: true}
	dir := scope.text(context.Background(), "", value)
	if !filepath.IsAbs(dir) || len(scope.unset) > 0 {
		return nil
	}
	if info, err := depend.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	depend.Uncacheable() // A failure must be tried again.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the plugin's data folder: %w", err)
	}
	return nil
}
