package sdktest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/sdktest"
)

// urlFile loads the one server whose URL is in a file.
type urlFile struct{}

func (urlFile) Describe() sdk.Description {
	return sdk.Description{Name: "url-file", Summary: "A URL in a file", Scopes: []string{sdk.ScopeUser}}
}

func (urlFile) Load(_ context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	var options struct{ Suffix string }
	if err := request.DecodeOptions(&options); err != nil {
		return sdk.LoadResult{}, err
	}
	url, err := os.ReadFile(filepath.Join(request.Home, "url"))
	if err != nil {
		return sdk.LoadResult{}, fmt.Errorf("wrapped: %w", sdk.Diagnostic{Summary: "no URL", Line: 3})
	}
	name := request.Scope + os.Getenv("URL_FILE_NAME") + options.Suffix
	return sdk.LoadResult{Servers: []sdk.Server{{Name: name, URL: sdk.Text(string(url))}}}, nil
}

func TestBlockReachesThePlugin(t *testing.T) {
	block := sdktest.Block{
		Files:   map[string]string{"~/url": "https://example.com"},
		Env:     map[string]string{"URL_FILE_NAME": "-env"},
		Options: map[string]any{"suffix": "-option"},
	}
	servers := sdktest.Load(t, urlFile{}, block).Servers
	if len(servers) != 1 || servers[0].Name != "user-env-option" || servers[0].URL.String() != "https://example.com" {
		t.Errorf("got %+v", servers)
	}
	sdktest.Check(t, urlFile{}, block)
}

func TestErrorsBecomeDiagnostics(t *testing.T) {
	got := sdktest.Load(t, urlFile{}, sdktest.Block{}).Diagnostics
	if len(got) != 1 || got[0] != (sdk.Diagnostic{Severity: sdk.Error, Summary: "no URL", Line: 3}) {
		t.Errorf("got %#v", got)
	}
}
