// Package storybook loads a Storybook and those that it composes as one built-in
// server. It is not part of the Go API that mcpipe offers.
package storybook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/composition"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/track"
)

const (
	defaultURL = "http://localhost:6006"
	timeLimit  = 5 * time.Second
	giveRefs   = `List the refs in the source block, as refs = { ID = "URL" }, or refs = {} for none.`
)

// Loader is the source "storybook".
type Loader struct{}

type options struct {
	URL  string          `json:"url"`
	Refs json.RawMessage `json:"refs"`
	composition.Settings
}

// Describe implements [sdk.Plugin].
func (Loader) Describe() sdk.Description {
	return sdk.Description{
		Name:      "storybook",
		Summary:   "One documentation server for a Storybook and those that it composes",
		Env:       []string{"*"}, // main.js may read any variable
		Cacheable: true,
		Options: []sdk.Option{
			{Name: "url", Type: sdk.OptionString, Description: "The local Storybook: its URL (default " + defaultURL + "), or the folder of a static build"},
			{Name: "refs", Type: sdk.OptionAny, Description: "The composed Storybooks by id, in place of those in .storybook/main.*"},
			{Name: "tool_names", Type: sdk.OptionString, Description: `"classic" (default), or "current" for docs-list and the rest`},
			{Name: "cache_ttl", Type: sdk.OptionString, Description: `How long a ref's manifests are kept (default "5m")`},
			{Name: "fetch_timeout", Type: sdk.OptionString, Description: `How long to wait for one file (default "20s")`},
			{Name: "client_id", Type: sdk.OptionString, Description: "The OAuth client that logs in to private refs"},
			{Name: "client_metadata_url", Type: sdk.OptionString, Description: "A client ID metadata document to log in with"},
			{Name: "callback_port", Type: sdk.OptionNumber, Description: "A fixed port for the login's redirect URI"},
			{Name: "scopes", Type: sdk.OptionList, Description: "The OAuth scopes, in place of those that a ref asks for"},
		},
	}
}

// Load implements [sdk.Loader]. It uses no network.
func (Loader) Load(ctx context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	var given options
	if err := request.DecodeOptions(&given); err != nil {
		return sdk.LoadResult{}, err
	}
	if err := given.Check(); err != nil {
		return sdk.LoadResult{}, err
	}
	local, err := localSource(cmp.Or(given.URL, defaultURL), request.ProjectRoot)
	if err != nil {
		return sdk.LoadResult{}, err
	}
	found, err := findRefs(ctx, request.Settings, given)
	result := sdk.LoadResult{Files: found.files}
	if err != nil {
		// As a diagnostic, so that the files are still watched for the fix.
		result.Diagnostics = sdk.Diagnostics{asDiagnostic(err, found.main)}
		return result, nil
	}
	sources, warnings := compose(local, found.refs)
	for _, warning := range warnings {
		warning.File = found.main
		result.Diagnostics = append(result.Diagnostics, warning)
	}
	details := map[string]string{}
	for _, source := range sources {
		details["storybook "+source.ID] = cmp.Or(source.URL, source.Dir)
		if source.BasicAuth != "" {
			track.Uncacheable() // The reply holds a password.
		}
	}
	name := cmp.Or(request.Label, composition.Builtin)
	builtinOptions, err := json.Marshal(composition.Options{Server: name, Sources: sources, Settings: given.Settings})
	result.Servers = []sdk.Server{{
		Name:           name,
		Description:    "Documentation and previews of Storybook components",
		Transport:      sdk.Builtin,
		Builtin:        composition.Builtin,
		BuiltinOptions: builtinOptions,
		// A client that withheld these from `mcpipe connect` would get other refs.
		Forward: found.variables,
		Origin:  sdk.Origin{File: found.main, Details: details},
	}}
	return result, err
}

// finding is the refs, and what they were worked out from.
type finding struct {
	refs      []ref
	main      string
	files     []string
	variables []string
}

func findRefs(ctx context.Context, settings sdk.Settings, given options) (finding, error) {
	if given.Refs != nil {
		refs, err := parseRefs(given.Refs)
		return finding{refs: refs}, err
	}
	dir := cmp.Or(settings.Path, filepath.Join(settings.ProjectRoot, ".storybook"))
	candidates := []string{dir} // path may name the file itself
	if !isFile(dir) {
		candidates = withExtensions(filepath.Join(dir, "main"))
	}
	for i, main := range candidates {
		if isFile(main) {
			ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("it ran past the limit of %s", timeLimit))
			defer cancel()
			found, err := evaluate(ctx, main, settings.Env) //nolint:forbidigo // node.js records each variable that is read.
			found.files = append(candidates[:i:i], found.files...)
			return found, err
		}
	}
	if settings.Path == "" && given.URL != "" {
		return finding{files: candidates}, nil // a Storybook that is configured elsewhere
	}
	return finding{files: candidates}, sdk.Diagnostic{
		Severity: sdk.Error, File: dir, Summary: "there is no main.js or main.ts here",
		Remedy: "Set path to Storybook's configuration folder. " + giveRefs,
	}
}

// withExtensions lists the files that a name may stand for, in Storybook's order.
func withExtensions(name string) []string {
	var files []string
	for extension := range strings.FieldsSeq(".js .ts .jsx .tsx .mjs .mts .mtsx .cjs .cts") {
		files = append(files, name+extension)
	}
	return files
}

func isFile(path string) bool {
	info, err := track.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
