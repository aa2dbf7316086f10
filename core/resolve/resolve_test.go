package resolve_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
)

func newResolver(t *testing.T) resolve.Resolver {
	return resolve.Resolver{Root: t.TempDir(), Home: "/home/me", Secrets: &secret.Masker{}}
}

func TestEndpoint(t *testing.T) {
	r := newResolver(t)
	t.Setenv("EMPTY", "")
	t.Setenv("IN_BOTH", "environment")
	t.Setenv("DB_API_KEY", "typed in")
	if err := os.WriteFile(filepath.Join(r.Root, ".env"), []byte("\ufeffIN_BOTH=pa$WORD\r\nLOSES=file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(r.Root, "$printed"), []byte("$printed\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	endpoint, err := r.Endpoint(t.Context(), sdk.Server{
		Name: "db", Command: sdk.Text("x"), EnvFile: sdk.Text(".env"), Env: map[string]sdk.Value{"LOSES": sdk.Text("env")},
		Args: []sdk.Value{sdk.VariableOr("EMPTY", "default"), sdk.Variable("IN_BOTH"), sdk.Prompted("api-key"), sdk.Home(), sdk.SecretCommand("cat", "$printed")},
	})
	if want := []string{"default", "pa$WORD", "typed in", "/home/me", "$printed"}; err != nil || !slices.Equal(endpoint.Args, want) {
		t.Fatalf("got %q, %v; want %q", endpoint.Args, err, want)
	}
	if endpoint.Dir != r.Root || !slices.Contains(endpoint.Env, "LOSES=env") || slices.Contains(endpoint.Env, "IN_BOTH=environment") {
		t.Errorf("wrong folder or environment: %+v", endpoint.Dir)
	}
	if got := r.Secrets.Hide("typed in $printed"); got != "**** ****" {
		t.Errorf("resolved secrets print as %q", got)
	}
}

func TestUnexpandedReferenceCountsAsUnset(t *testing.T) {
	t.Setenv("PASSED_ON", "${PASSED_ON}")
	_, err := newResolver(t).Endpoint(t.Context(), sdk.Server{URL: sdk.Join(sdk.Variable("PASSED_ON"), sdk.Variable("NEVER_SET"))})
	if unset, ok := errors.AsType[*resolve.UnsetError](err); !ok || !slices.Equal(unset.Names, []string{"PASSED_ON", "NEVER_SET"}) {
		t.Errorf("got %v", err)
	}
}
