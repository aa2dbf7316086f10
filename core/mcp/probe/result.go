package probe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

// Status is how a probe ended.
type Status string

// The statuses.
const (
	OK         Status = "ok"
	Failed     Status = "failed"
	NeedsLogin Status = "needs_login"
)

// Result is what a probe found out about one server.
type Result struct {
	Name   string
	Status Status
	// Transport is the one that worked, else the declared one.
	Transport sdk.Transport
	Revision  string
	Tools     []Tool
	// Instructions are the server's own words to the model.
	Instructions string

	Prompts, Resources, ResourceTemplates int
	// Latency runs from the start to the last page of the listings.
	Latency time.Duration
	// Warnings are fit to print.
	Warnings []string
	// Failure is nil when the status is [OK].
	Failure *Failure
	// Changes are the differences from the server's pins. The caller that has the pins fills them in.
	Changes []Change
}

// Tool is one tool, in the server's own words: pass them through package printable for a terminal.
type Tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"input_schema,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Tokens       int             `json:"tokens"`
	// Filtered says that the server's tools or exclude_tools keeps it from clients.
	Filtered   bool `json:"filtered,omitempty"`
	definition json.RawMessage
}

// Fields returns a copy of the tool's whole definition.
func (t Tool) Fields() jsonrpc.Object { return jsonrpc.Fields(t.definition) }

// Offered counts the tools that pass the server's filter, and estimates what they cost a prompt.
func (r Result) Offered() (tools, tokens int) {
	for _, tool := range r.Tools {
		if !tool.Filtered {
			tools++
			tokens += tool.Tokens
		}
	}
	return tools, tokens
}

func (r *Result) warn(text string) { r.Warnings = append(r.Warnings, text) }

func (r Result) failed(failure *Failure) Result {
	r.Status = failure.Status
	r.Failure = failure
	return r
}

// longestDescription is how much of a changed description the user gets to judge.
const longestDescription = 2000

// Diagnostic reports the failure. Scripts match its summary, so the server's name, if given, goes on the next line.
func (f *Failure) Diagnostic(severity sdk.Severity, name string) sdk.Diagnostic {
	lines := f.Details()
	if name != "" {
		lines = slices.Insert(lines, 0, "Server: "+printable.Line(name))
	}
	return sdk.Diagnostic{Severity: severity, Summary: f.Summary, Remedy: strings.Join(lines, "\n"), Server: name}
}

// Diagnostics reports the result's failure as [Failure.Diagnostic] does, or else its warnings.
func (r Result) Diagnostics(severity sdk.Severity, name string) sdk.Diagnostics {
	if r.Failure != nil {
		return sdk.Diagnostics{r.Failure.Diagnostic(severity, name)}
	}
	var diagnostics sdk.Diagnostics
	for _, warning := range r.Warnings {
		diagnostics = append(diagnostics, sdk.Diagnostic{Severity: sdk.Warning, Summary: fmt.Sprintf("server %q: %s", r.Name, warning), Server: name})
	}
	return diagnostics
}

// Drift reports the result's changes, with the text that a model would read from now on.
// A note stands for changes that were accepted; any other severity says how to accept them.
func (r Result) Drift(severity sdk.Severity, secrets *secret.Masker) sdk.Diagnostic {
	descriptions := map[string]string{}
	for _, tool := range r.Tools {
		descriptions[tool.Name] = strings.TrimSpace(descriptions[tool.Name] + " " + tool.Description)
	}
	var lines []string
	for _, change := range r.Changes {
		line := change.String()
		text := descriptions[change.Tool]
		if text != "" && (len(change.Parts) == 0 || change.Parts[0] == "description") {
			line += "; it now says " + strconv.Quote(Shorten(secrets.Hide(text), longestDescription))
		}
		lines = append(lines, line)
	}
	if severity != sdk.Note {
		lines = append(lines, "If that is expected, accept it with `mcpipe probe --pin`.")
	}
	return sdk.Diagnostic{
		Severity: severity,
		Server:   r.Name,
		Summary:  fmt.Sprintf("the tools of server %q changed since they were pinned", r.Name),
		Remedy:   strings.Join(lines, "\n"),
	}
}

// Shorten cuts text to a number of characters. Mask it first: half a secret is not recognised.
func Shorten(text string, limit int) string {
	if cut := fmt.Sprintf("%.*s", limit, text); len(cut) < len(text) {
		return fmt.Sprintf("%.*s…", limit-1, text)
	}
	return text
}
