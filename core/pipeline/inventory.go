package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/builtin"
	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

const notChecked = "not_checked"

// Inventory tells the built-in server "mcpipe" about a pipeline's servers.
type Inventory struct {
	Env Env
	// Loaded returns the pipeline as it is now.
	Loaded func() *Loaded
	// Running, if set, returns the status of the servers that this process keeps running.
	Running func() map[string]gateway.Status
}

// Servers lists every server, and starts none.
func (i Inventory) Servers(context.Context) ([]builtin.Report, error) {
	loaded := i.Loaded()
	statuses := i.statuses()
	reports := make([]builtin.Report, len(loaded.Servers))
	for at, server := range loaded.Servers {
		reports[at] = inventoryReport(loaded, server, statuses[server.Name])
	}
	for _, refusal := range loaded.Refusals() {
		reports = append(reports, refusalReport(loaded, refusal))
	}
	slices.SortFunc(reports, func(a, b builtin.Report) int { return strings.Compare(a.Name, b.Name) })
	return reports, nil
}

// Check reports on one server, and probes it if its status is not known yet.
func (i Inventory) Check(ctx context.Context, name string) (builtin.Report, error) {
	loaded := i.Loaded()
	if refusal, refused := loaded.refused[name]; refused {
		return refusalReport(loaded, refusal), nil
	}
	server, err := loaded.Server(name)
	if err != nil {
		text := fmt.Sprintf("%v. %s", err, sdk.Failure(err).Remedy)
		if failures := loaded.Errors(); len(failures) > 0 {
			text += "\nIt may be missing because of:\n" + (&Stopped{Diagnostics: failures}).Error()
		}
		return builtin.Report{}, sdk.Diagnostic{Summary: loaded.Resolver.Secrets.Hide(text)}
	}
	if report := inventoryReport(loaded, server, i.statuses()[name]); report.Status != notChecked {
		return report, nil
	}
	prober := probe.Prober{Client: i.Env.ClientWith(loaded.Resolver, i), ToolsOptional: true}
	results := prober.All(ctx, []sdk.Server{withDeclaredTransport(server)})
	return inventoryReport(loaded, server, gateway.StatusOf(results[0].Failure)), nil
}

func (i Inventory) statuses() map[string]gateway.Status {
	if i.Running == nil {
		return nil
	}
	return i.Running()
}

func inventoryReport(loaded *Loaded, server merge.Server, status gateway.Status) builtin.Report {
	hide := loaded.Resolver.Secrets.Hide
	switch {
	case server.Disabled:
		status = gateway.Status{State: "disabled"}
	case status.State == "":
		status.State = notChecked
	}
	return builtin.Report{
		Name: server.Name, Description: hide(server.Description), Transport: string(server.Transport),
		Source: server.Source, File: fromRoot(loaded, server.Origin.File), Line: server.Origin.Line,
		Status: status.State, Error: status.Error, Remedy: status.Remedy,
	}
}

func refusalReport(loaded *Loaded, refusal Refusal) builtin.Report {
	hide := loaded.Resolver.Secrets.Hide
	cause := refusal.Cause
	return builtin.Report{
		Name: refusal.Server, File: fromRoot(loaded, cause.File), Line: cause.Line,
		Status: string(probe.Failed), Error: refusal.Reason + ": " + hide(cause.Summary), Remedy: hide(cause.Remedy),
	}
}

// fromRoot shortens the path of a file in the project.
func fromRoot(loaded *Loaded, file string) string {
	if relative, inProject := relpath.From(loaded.Config.Root, file); inProject {
		return relative
	}
	return file
}
