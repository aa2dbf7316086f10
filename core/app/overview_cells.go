package app

import (
	"context"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/sdk"
)

// CellState is how one client has one server.
type CellState string

// The states of a cell.
const (
	CellNative CellState = "native"
	// CellBridged goes through a bridge or the gateway.
	CellBridged CellState = "bridged"
	CellOff     CellState = "off"
	// CellRefused is forbidden, or else the server, the target or its file has an error.
	CellRefused CellState = "refused"
	// CellDrifted is not in the client's file as the pipeline says.
	CellDrifted CellState = "drifted"
)

// Cell is one server in one client.
type Cell struct {
	Target string    `json:"target"`
	State  CellState `json:"state"`
	// Reasons has at least one.
	Reasons []string `json:"reasons"`
	File    string   `json:"file,omitempty"`
	// Missed says that a choice of this person's does not reach the client.
	Missed bool `json:"missed,omitempty"`
}

// column is one target block in a plan.
type column struct {
	id     string
	result *pipeline.Result
	// targets holds the block's own first, and then those that carry personal choices to its client.
	targets []*emit.Target
	// wanted holds this person's servers for the block, by name.
	wanted map[string]merge.Server
	// drift holds the cells of the servers whose entries differ from the plan's.
	drift map[string]Cell
	// dropped says what this machine's managed lists keep from running. One that names no server is about all that are bridged.
	dropped sdk.Diagnostics
	// droppedForeign is the same for the entries that are not mcpipe's.
	droppedForeign sdk.Diagnostics
	// whole, if it has a state, is what holds for every server that the client should get.
	whole Cell
}

func columnsOf(ctx context.Context, env Env, result *pipeline.Result) (columns []*column) {
	foreignDrops := result.DroppedForeign(ctx, env)
	for _, target := range result.Targets {
		if target.IsManaged() {
			continue // its folder is for other machines, and no client here reads it
		}
		if len(columns) == 0 || columns[len(columns)-1].id != target.ID {
			columns = append(columns, &column{id: target.ID, result: result, wanted: map[string]merge.Server{}, drift: map[string]Cell{}})
		}
		last := columns[len(columns)-1]
		last.targets = append(last.targets, target)
		last.dropped = append(last.dropped, result.Dropped(ctx, env, target)...)
		last.droppedForeign = append(last.droppedForeign, foreignDrops[target]...)
	}
	for _, c := range columns {
		for _, server := range result.ServersFor(c.targets[0].Target) {
			c.wanted[server.Name] = server
		}
		for _, file := range result.Plan.Files {
			if !file.IsSkill() && slices.Contains(file.Targets, c.id) {
				c.compare(file)
			}
		}
		for _, target := range c.targets {
			if target.Failed() {
				c.whole = Cell{State: CellRefused, Reasons: errorSummaries(target.Diagnostics)}
			}
		}
	}
	return columns
}

// compare notes how one of the target's files differs from the plan.
func (c *column) compare(file *plan.File) {
	reasons := map[plan.Action]string{
		plan.Create: "the file does not have it yet",
		plan.Update: "its entry differs from what the pipeline says",
		plan.Delete: "the file still has it",
	}
	listReasons := map[plan.Action]string{
		plan.Create: "it is not in the client's list of disabled servers yet",
		plan.Delete: "it is still in the client's list of disabled servers",
	}
	drifted := func(reason string) Cell { return Cell{State: CellDrifted, File: file.Path, Reasons: []string{reason}} }
	for _, change := range file.Changes {
		reason := reasons[change.Action]
		if change.Key.NameField == edit.ItemIsName {
			reason = listReasons[change.Action]
		}
		if reason != "" {
			c.drift[change.Server] = drifted(reason)
		}
	}
	_, gatewayDrifted := c.drift[emit.GatewayName]
	switch {
	case file.Action == plan.Fail:
		c.whole = Cell{State: CellRefused, File: file.Path, Reasons: append([]string{"the file is left as it is"}, errorSummaries(file.Diagnostics())...)}
	case gatewayDrifted && c.targets[0].Gateway:
		c.whole = drifted("the gateway's entry is missing or out of date")
	case file.Changed() && len(c.targets[0].Files) > 0:
		c.whole = drifted("the generated file is missing or out of date")
	}
	for _, diagnostic := range file.Diagnostics() {
		cell, known := c.drift[diagnostic.Server]
		if known {
			cell.Reasons = append(cell.Reasons, diagnostic.Summary)
			c.drift[diagnostic.Server] = cell
		} else if diagnostic.Server != "" && diagnostic.Severity == sdk.Error {
			c.drift[diagnostic.Server] = drifted(diagnostic.Summary)
		}
	}
}

func errorSummaries(diagnostics sdk.Diagnostics) (summaries []string) {
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == sdk.Error {
			summaries = append(summaries, diagnostic.Summary)
		}
	}
	return summaries
}

func cellsOf(columns []*column, cell func(*column) Cell) []Cell {
	cells := make([]Cell, len(columns))
	for i, c := range columns {
		cells[i] = cell(c)
		cells[i].Target = c.id
	}
	return cells
}

// cell is that of a server of the pipeline.
func (c *column) cell(name string) Cell {
	server := c.wanted[name]
	isWanted := !server.Disabled && server.GoesTo(c.targets[0].Target)
	views := targetViews(c.result, c.targets, name)
	cell := plannedCell(views[len(views)-1])
	switch missed := views[0].Missed; {
	case missed != "":
		cell.Missed = true
		cell.Reasons = append(cell.Reasons, "git tracks the file or would add it, so your choice does not arrive: the server is "+missed)
	case !isWanted:
		cell = offCell(c.whyOff(server))
	case c.targets[0].Gateway:
		cell = plannedCell(TargetView{Gets: "gateway"}) // which also offers a person's own servers
	}
	if _, drifted := c.drift[name]; !drifted && isWanted && c.whole.State != "" {
		return c.whole
	}
	for _, warning := range c.dropped {
		if cell.State != CellOff && (warning.Server == name || warning.Server == "" && cell.State == CellBridged) {
			cell = Cell{State: CellRefused, File: cell.File, Reasons: []string{warning.Summary}}
		}
	}
	return c.withDrift(cell, name)
}

// plannedCell is a cell as it is after a run.
func plannedCell(view TargetView) Cell {
	cell := Cell{State: CellOff, File: view.File, Reasons: slices.Clone(view.Reasons)}
	switch view.Gets {
	case "native":
		cell.State = CellNative
		cell.Reasons = slices.Insert(cell.Reasons, 0, "the client reaches it by itself")
	case "bridge":
		cell.State = CellBridged
	case "gateway":
		cell.State = CellBridged
		cell.Reasons = slices.Insert(cell.Reasons, 0, "the client reaches all its servers through the gateway")
	}
	return cell
}

func (c *column) whyOff(server merge.Server) string {
	if !server.Disabled {
		return whyLeftOut(server, c.targets[0])
	}
	for _, override := range overrideViews(c.result.Loaded, server) {
		if override.Field == "enabled" {
			return "it is switched off at " + override.Place()
		}
	}
	return "it is switched off at " + sourceView(c.result.Loaded, server).Place()
}

func offCell(reason string) Cell { return Cell{State: CellOff, Reasons: []string{reason}} }

// withDrift puts what is wrong with a server's entry before what will hold after a run.
func (c *column) withDrift(planned Cell, name string) Cell {
	drift, drifted := c.drift[name]
	if !drifted {
		return planned
	}
	drift.Missed = planned.Missed
	drift.Reasons = slices.Clone(drift.Reasons)
	for _, reason := range planned.Reasons {
		drift.Reasons = append(drift.Reasons, "after a run it is "+string(planned.State)+": "+reason)
	}
	return drift
}

func (c *column) refusedCell(refusal pipeline.Refusal) Cell {
	return Cell{State: CellRefused, Reasons: slices.Concat([]string{refusal.Reason + ": " + refusal.Cause.Summary}, c.drift[refusal.Server].Reasons)}
}

// reads reports whether the client's servers are in the file at a path.
func (c *column) reads(path string) bool {
	return slices.ContainsFunc(c.targets[0].Documents, func(document sdk.Document) bool { return document.Path == path })
}
