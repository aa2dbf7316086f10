package mcpregistry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// Choices are what a user decides about an entry.
type Choices struct {
	Prefer string `json:"prefer"`
	// Values maps a setting to its text.
	Values map[string]string `json:"values"`
	// Variables maps a setting to the environment variable that holds it.
	Variables map[string]string `json:"variables"`
}

// Plan is the server made from an entry and the user's choices.
type Plan struct {
	Server sdk.Server
	// Settings lists all that [Choices] can set.
	Settings    []Setting
	Diagnostics sdk.Diagnostics
	// bundle is set when the server's command is inside an archive that is still to be fetched.
	bundle *pkg
}

// Setting is something that an entry leaves to its user.
type Setting struct {
	sdk.Input
	// Missing is set if the server needs it, and neither the choices nor a default give it.
	Missing bool
	// Variable, if set, is read in place of a missing value. Without one, the value is a prompted input.
	Variable string
}

// way is one remote or package of an entry.
type way struct {
	kind  string
	build func(*builder) error
}

func (e Entry) ways() []way {
	var ways []way
	for _, r := range e.remotes {
		ways = append(ways, way{"remote", r.build})
	}
	for _, p := range e.packages {
		ways = append(ways, way{p.kind, p.build})
	}
	return ways
}

// Plan takes the first preferred way that mcpipe can run. It fetches nothing.
func (e Entry) Plan(choices Choices) (Plan, error) {
	ways, notes, err := e.preferred(choices.Prefer)
	if err != nil {
		return Plan{}, err
	}
	var reasons []string
	var remedy string
	for _, way := range ways {
		b := &builder{choices: choices}
		b.Server = sdk.Server{Name: e.Name, Description: e.Description, Origin: sdk.Origin{Details: map[string]string{
			"registry name": e.Name, "version": e.Version, "kind": way.kind,
		}}}
		if err := way.build(b); err != nil {
			reasons = append(reasons, err.Error())
			if listens, ok := errors.AsType[listensError](err); ok && remedy == "" {
				remedy = listens.remedy()
			}
			continue
		}
		if e.Status == statusDeprecated {
			notes = append(notes, sdk.Diagnostic{Severity: sdk.Warning, Summary: e.statusSummary(), Remedy: "Try `mcpipe update`, or look for its successor with `mcpipe search`."})
		}
		b.Diagnostics = append(notes, b.Diagnostics...)
		if b.bundle != nil {
			return b.Plan, nil // its settings are in its manifest
		}
		return b.Plan, b.checkChoices()
	}
	return Plan{}, sdk.Diagnostic{
		Severity: sdk.Error,
		Summary:  fmt.Sprintf("cannot run %s: %s", e.Name, cmp.Or(strings.Join(reasons, "; "), "it lists no remote and no package")),
		Remedy:   cmp.Or(remedy, "mcpipe runs remotes, and npm, pypi, nuget, oci and mcpb packages over stdio. Install any other kind yourself, and describe it in a server block."),
	}
}

func (e Entry) preferred(prefer string) ([]way, sdk.Diagnostics, error) {
	all := e.ways()
	wanted := slices.DeleteFunc(slices.Clone(all), func(w way) bool {
		return w.kind != prefer && (prefer != "package" || w.kind == "remote")
	})
	switch {
	case prefer == "":
		return all, nil, nil
	case len(wanted) > 0:
		return wanted, nil, nil
	case !slices.Contains([]string{"remote", "package", "npm", "pypi", "nuget", "oci", "mcpb"}, prefer):
		return nil, nil, sdk.Diagnostic{
			Severity: sdk.Error, Summary: fmt.Sprintf("prefer cannot be %q", prefer),
			Remedy: `Use "remote", "package", "npm", "pypi", "nuget", "oci" or "mcpb".`,
		}
	}
	return all, sdk.Diagnostics{{
		Severity: sdk.Warning, Summary: fmt.Sprintf("%s is not offered as %q, so another kind is used", e.Name, prefer),
		Remedy: "It is offered as: " + strings.Join(e.Kinds(), ", ") + ".",
	}}, nil
}

func (r remote) build(b *builder) error {
	switch r.transport {
	case "streamable-http", "streamable", "http":
		b.Server.Transport = sdk.HTTP
	case "sse":
		b.Server.Transport = sdk.SSE
	default:
		return fmt.Errorf("its remote has the unknown type %q", r.transport)
	}
	if r.url.value == nil {
		return errors.New("its remote has no URL")
	}
	b.Server.URL, _ = b.value(declareSlots(r.url, urlSlot(), field{}), "url", nil)
	b.Server.Headers = map[string]sdk.Value{}
	for _, header := range r.headers {
		if value, ok := b.value(declareHeaderSlots(header), header.name, nil); ok {
			b.Server.Headers[header.name] = value
		}
	}
	return nil
}
