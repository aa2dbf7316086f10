//go:build unix

package resolve_test

import (
	"slices"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
)

func TestHeadersHelperNeverParsesAReference(t *testing.T) {
	const odd = `a b'; $(echo no) *`
	t.Setenv("ODD", odd)
	for _, quote := range []string{"", `"`, "'"} {
		command := sdk.Join(sdk.Text(`printf '{"X-Odd": "%s"}' `+quote), sdk.Variable("ODD"), sdk.Text(quote))
		endpoint, err := newResolver(t).Endpoint(t.Context(), sdk.Server{
			Headers: map[string]sdk.Value{"x-odd": sdk.Text("static")}, HeadersHelper: &sdk.HeadersHelper{Command: command},
		})
		if got := endpoint.Headers.Values("X-Odd"); err != nil || !slices.Equal(got, []string{odd}) {
			t.Errorf("within %q: got %q, %v", quote, got, err)
		}
	}
}
