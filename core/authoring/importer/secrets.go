package importer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// secretsDir has a file for each server, because a server gets every variable of its env_file.
const secretsDir = ".mcpipe/secrets"

// extractSecrets returns the server with variables in place of its literal
// secrets, and the env file that sets them, unless that cannot work.
func extractSecrets(server sdk.Server) (_ sdk.Server, envText []byte, ok bool) {
	referenced := map[string]bool{}
	for _, part := range server.References() {
		referenced[part.Text] = true
		if part.Default != nil && secret.HideNamed(part.Text, *part.Default) != *part.Default {
			return server, nil, false // an env file beats the environment, so it cannot hold a default
		}
	}
	values := map[string]string{}
	movable := true
	var whole []string
	replaced := secret.Replace(server, func(literal secret.Literal) sdk.Value {
		movable = movable && literal.Field != sdk.FieldHeadersHelper
		name := literal.Name
		if name == string(literal.Field) {
			name = "secret" // it has no name of its own
		}
		if literal.Field == sdk.FieldEnv && server.Env[name].String() == literal.Text && !referenced[name] && name == resolve.VariableName(name) {
			whole = append(whole, name)
		} else {
			name = unique(resolve.VariableName(server.Name, name), func(name string) bool {
				_, inEnv := server.Env[name]
				return inEnv || referenced[name] || values[name] != ""
			})
		}
		values[name] = literal.Text
		return sdk.Variable(name)
	})
	// A secret that was a default has left no new reference behind.
	movable = movable && len(replaced.References()) == len(server.References())+len(values)
	for _, name := range whole {
		delete(replaced.Env, name) // the env file sets it
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		line := resolve.EnvLine(name, values[name])
		envText = append(envText, line...)
		movable = movable && line != ""
	}
	return replaced, envText, movable && !hasStraySecret(server) && (len(values) == 0 || len(server.EnvFile) == 0)
}

// hasStraySecret looks in the places of a server that take no reference.
func hasStraySecret(server sdk.Server) bool {
	texts := map[string]any{"description": server.Description}
	for target, raw := range server.Extra {
		var fields any
		_ = json.Unmarshal(raw, &fields) // a loader's extra is an object
		texts[target] = fields
	}
	for _, input := range server.Inputs {
		if input.Default != nil && *input.Default != "" && (input.Secret || holdsSecret(input.ID, *input.Default)) {
			return true
		}
	}
	return holdsSecret("", texts)
}

func holdsSecret(name string, value any) bool {
	switch value := value.(type) {
	case string:
		return secret.HideNamed(name, value) != value
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holdsSecret(name, item) })
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Keys(value)), func(key string) bool { return holdsSecret(key, value[key]) })
	}
	return false
}

// moveSecrets takes the literal secrets out of the blocks. saveSecrets then stores them.
func (im *importer) moveSecrets(ctx context.Context) error {
	if im.Keyring {
		return im.moveSecretsToKeyring(ctx)
	}
	envFiles := map[string]bool{}
	for _, b := range im.blocks {
		im.moveSecretsToEnvFile(b, envFiles)
	}
	return nil
}

func (im *importer) moveSecretsToEnvFile(b *block, taken map[string]bool) {
	b.server, b.envText, _ = extractSecrets(b.server)
	if len(b.envText) == 0 {
		return
	}
	fileOf := func(name string) string { return path.Join(secretsDir, name+".env") }
	b.envFile = fileOf(unique(strings.ToLower(resolve.VariableName(b.server.Name)), func(name string) bool {
		present, err := os.ReadFile(filepath.Join(im.root, fileOf(name)))
		return taken[fileOf(name)] || err == nil && !bytes.Equal(present, b.envText)
	}))
	taken[b.envFile] = true
	b.server.EnvFile = sdk.Text(b.envFile)
	values, _ := resolve.ParseEnvFile("", b.envText) // EnvLine has read each line back
	names := strings.Join(slices.Sorted(maps.Keys(values)), ", ")
	moved := "moved"
	if im.DryRun {
		moved = "would move"
	}
	im.reportAt(sdk.Note, b.server,
		fmt.Sprintf("server %q has a literal secret, which %s to %s (mode 0600, ignored by git) as %s", b.server.Name, moved, b.envFile, names),
		"`mcpipe run` takes it out of this file. If the file was ever committed, replace the secret. "+
			"If it is no secret, put it back in the block as nonsensitive(\"...\").")
}

func (im *importer) saveSecrets(ctx context.Context) error {
	if err := im.saveEnvFiles(); err != nil {
		return fmt.Errorf("cannot save the secrets: %w", err)
	}
	return im.saveSecretsInKeyring(ctx)
}

func (im *importer) saveEnvFiles() error {
	if !slices.ContainsFunc(im.blocks, func(b *block) bool { return b.envFile != "" }) {
		return nil
	}
	dir := filepath.Join(im.root, secretsDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The folder's own .gitignore beats any rule above it, and leaves the project's alone.
	if err := safefile.Write(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return err
	}
	for _, b := range im.blocks {
		if b.envFile == "" {
			continue
		}
		file := filepath.Join(im.root, b.envFile)
		if err := safefile.WritePrivate(file, b.envText); err != nil {
			return err
		}
	}
	return nil
}
