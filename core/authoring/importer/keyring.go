package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/core/secret/vault"
	"github.com/mcpipe/mcpipe/sdk"
)

// withStoredSecrets returns the server with secret("NAME") in place of each literal secret, unless that cannot work.
// store gets the proposed name and the value, and returns the name to use.
func withStoredSecrets(server sdk.Server, store func(name, value string) string) (_ sdk.Server, ok bool) {
	count := 0
	inHelper := false
	replaced := secret.Replace(server, func(literal secret.Literal) sdk.Value {
		count++
		inHelper = inHelper || literal.Field == sdk.FieldHeadersHelper
		name := literal.Name
		if name == string(literal.Field) {
			name = "secret" // it has no name of its own
		}
		return sdk.StoredSecret(store(resolve.VariableName(server.Name, name), literal.Text))
	})
	// A secret that was a default has left no new reference behind.
	allMoved := len(replaced.References()) == len(server.References())+count
	return replaced, allMoved && !inHelper && !hasStraySecret(server)
}

// moveSecretsToKeyring chooses the names. All of a user's pipelines share them, so one that holds another value is passed over.
func (im *importer) moveSecretsToKeyring(ctx context.Context) error {
	secrets := vault.New(im.Dirs.State)
	stored, err := secrets.List()
	if err != nil {
		return err
	}
	im.toStore = map[string]string{}
	for _, b := range im.blocks {
		b.server, _ = withStoredSecrets(b.server, func(name, value string) string {
			name = unique(name, func(name string) bool {
				if other, chosen := im.toStore[name]; chosen {
					return other != value
				}
				if !slices.ContainsFunc(stored, func(s vault.Secret) bool { return s.Name == name }) {
					return false
				}
				other, _ := secrets.Get(ctx, name) // one that cannot be read counts as another value
				return other != value
			})
			im.toStore[name] = value
			b.secrets = append(b.secrets, name)
			return name
		})
	}
	return nil
}

func (im *importer) saveSecretsInKeyring(ctx context.Context) error {
	if len(im.toStore) == 0 {
		return nil
	}
	stored, err := vault.New(im.Dirs.State).Set(ctx, im.toStore)
	if err != nil {
		return err
	}
	place := "the keyring"
	if stored[0].Store == vault.InFile {
		place = stored[0].File + ", as there is no keyring"
	}
	for _, b := range im.blocks {
		for _, name := range b.secrets {
			im.reportAt(sdk.Note, b.server, fmt.Sprintf("server %q has a literal secret, which is now secret(%q) in %s", b.server.Name, name, place),
				"`mcpipe run` takes it out of this file. Teammates run `mcpipe secret set "+name+"`. If the file was ever committed, replace the secret.")
		}
	}
	return nil
}
