package app

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/sdk"
)

// Overview is every server in every client.
type Overview struct {
	Envelope
	Profile string `json:"profile,omitempty"`
	// ProfileFixedBy names the flag or variable that chose the profile, and so beats [Use].
	ProfileFixedBy string        `json:"profile_fixed_by,omitempty"`
	Profiles       []ProfileView `json:"profiles"`
	// Targets are in the order of each row's cells.
	Targets []string `json:"targets"`
	// Servers are sorted by name, and those that the pipeline does not have come last.
	Servers []Row `json:"servers"`
	// Pending counts the files that a run would change.
	Pending int `json:"pending"`
	// LastRun lists the files that [Undo] would put back.
	LastRun []string `json:"last_run"`
}

// RowKind says what the pipeline knows of a server.
type RowKind string

// The kinds of row.
const (
	RowServer  RowKind = "server"
	RowRefused RowKind = "refused"
	// RowHandAdded is only in the clients' files, from where [Import] can take it.
	RowHandAdded RowKind = "hand_added"
	// RowRemoved has left the pipeline, and the next run removes its entries.
	RowRemoved RowKind = "removed"
)

// Row is one server in every client.
type Row struct {
	Name     string  `json:"name"`
	Kind     RowKind `json:"kind"`
	Endpoint string  `json:"endpoint,omitempty"`
	// Server is this person's version. A [RowServer] has it, and so does one that a policy refuses, which can be switched off.
	Server *ServerView `json:"server,omitempty"`
	// Team is nil for a server that only the personal layer has.
	Team  *TeamChoices `json:"team,omitempty"`
	Cells []Cell       `json:"cells"`
}

// TeamChoices are a server's switch and tool filter without the personal layer and the profile.
type TeamChoices struct {
	Enabled      bool     `json:"enabled"`
	Tools        []string `json:"tools,omitzero"`
	ExcludeTools []string `json:"exclude_tools,omitempty"`
}

// Status compares every client's file with the pipeline. It writes nothing and starts no server.
func Status(ctx context.Context, env Env, path string) (Overview, error) {
	result, err := pipeline.Plan(ctx, env, pipeline.RunOptions{Path: path})
	if err != nil {
		return Overview{}, runFailure(result, err)
	}
	return overviewOf(ctx, env, result), nil
}

func overviewOf(ctx context.Context, env Env, result *pipeline.Result) Overview {
	columns := columnsOf(ctx, env, result)
	overview := Overview{
		Envelope: NewEnvelope(result.Diagnostics), Profile: result.Profile.Name, Profiles: profileViews(result.Loaded),
		Targets: []string{}, Servers: pipelineRows(result, columns), LastRun: []string{},
	}
	if env.Profile.Name != "" {
		overview.ProfileFixedBy = env.Profile.By
	}
	for _, column := range columns {
		overview.Targets = append(overview.Targets, column.id)
	}
	overview.Servers = append(overview.Servers, removedRows(result, columns)...)
	// The servers of a source that failed would seem to be added by hand.
	if !result.AnySourceFailed() {
		overview.addHandAdded(env, result, columns, result.Unmanaged(ctx, env))
	}
	for _, file := range result.Plan.Files {
		if file.Changed() {
			overview.Pending++
		}
	}
	journal, _ := result.Store.ReadJournal() // Undo reports one that cannot be read
	for _, file := range journal.Files {
		overview.LastRun = append(overview.LastRun, file.Path)
	}
	return overview
}

func pipelineRows(result *pipeline.Result, columns []*column) []Row {
	rows := []Row{}
	for _, server := range result.Servers {
		row := Row{Name: server.Name, Kind: RowServer, Cells: cellsOf(columns, func(c *column) Cell { return c.cell(server.Name) })}
		row.describe(result, server)
		rows = append(rows, row)
	}
	for _, refusal := range result.AllRefusals() {
		cells := cellsOf(columns, func(c *column) Cell { return c.refusedCell(refusal) })
		row := Row{Name: refusal.Server, Kind: RowRefused, Cells: cells}
		if refusal.Forbidden != nil {
			row.describe(result, *refusal.Forbidden)
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Row) int { return strings.Compare(a.Name, b.Name) })
	return rows
}

func (r *Row) describe(result *pipeline.Result, server merge.Server) {
	r.Server = new(maskedView(result.Loaded, server))
	r.Endpoint = r.Server.Endpoint()
	if team, known := result.TeamDefinition(server.Name); known {
		r.Team = &TeamChoices{Enabled: !team.Disabled, Tools: team.Tools, ExcludeTools: team.ExcludeTools}
	}
}

func removedRows(result *pipeline.Result, columns []*column) (rows []Row) {
	removed := map[string]bool{}
	for _, column := range columns {
		for name := range column.drift {
			if !result.Knows(name) && name != emit.GatewayName {
				removed[name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(removed)) {
		cells := cellsOf(columns, func(c *column) Cell { return c.withDrift(offCell("it is no longer in the pipeline"), name) })
		rows = append(rows, Row{Name: name, Kind: RowRemoved, Cells: cells})
	}
	return rows
}

// addHandAdded gives each name one row, whatever the number of files that have it.
func (o *Overview) addHandAdded(env Env, result *pipeline.Result, columns []*column, files []pipeline.Unmanaged) {
	for _, file := range files {
		if file.Target.IsManaged() {
			continue // it has no column
		}
		for _, server := range file.Servers {
			env.Secrets.Learn(server)
			at := slices.IndexFunc(o.Servers, func(row Row) bool { return row.Name == server.Name })
			if at < 0 {
				at = len(o.Servers)
				o.Servers = append(o.Servers, Row{
					Name: server.Name, Kind: RowHandAdded, Endpoint: maskedView(result.Loaded, merge.Server{Server: server}).Endpoint(),
					Cells: cellsOf(columns, func(*column) Cell { return offCell("it was added by hand to another client's file") }),
				})
			}
			o.Servers[at].markHandAdded(columns, server)
		}
	}
}

// markHandAdded changes the cells of the clients that read a hand-added entry.
func (r Row) markHandAdded(columns []*column, entry sdk.Server) {
	for i, column := range columns {
		if !column.reads(entry.Origin.File) {
			continue
		}
		cell := &r.Cells[i]
		switch refusals := column.refusalsOf(entry); {
		case r.Kind == RowHandAdded && len(refusals) > 0:
			*cell = Cell{Target: column.id, State: CellRefused, File: entry.Origin.File, Reasons: refusals}
		case r.Kind == RowHandAdded && entry.Disabled:
			*cell = Cell{Target: column.id, State: CellOff, File: entry.Origin.File, Reasons: []string{"it was added by hand, and is switched off"}}
		case r.Kind == RowHandAdded:
			*cell = Cell{Target: column.id, State: CellNative, File: entry.Origin.File, Reasons: []string{"it was added by hand, and mcpipe leaves it alone"}}
		case cell.State == CellOff || cell.State == CellRefused:
			cell.Reasons = append(cell.Reasons, "the file has a hand-added entry of that name, which mcpipe leaves alone")
		}
	}
}

// refusalsOf says why the policy or the client's managed lists forbid a hand-added entry.
func (c *column) refusalsOf(entry sdk.Server) (reasons []string) {
	if violation := c.result.EntryViolation(entry); violation != nil {
		reasons = append(reasons, violation.Summary)
	}
	for _, warning := range c.droppedForeign {
		if warning.Server == entry.Name {
			reasons = append(reasons, warning.Summary)
		}
	}
	return reasons
}
