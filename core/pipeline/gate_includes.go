package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file tells the gate what a failed include leaves unknown.

// holdEntries counts a failed include as a failed source, so that the entries of its servers stay.
func (m *merger) holdEntries(file *include.File) {
	ids := []string{file.Layer.Qualify(config.OwnSource)}
	for _, entry := range m.entriesOf(file) {
		ids = append(ids, entry.Source)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	m.sources.IDs = append(m.sources.IDs, ids...)
	m.sources.Failed = append(m.sources.Failed, ids...)
}

func (p *project) entriesOf(file *include.File) (entries []state.Entry) {
	for _, record := range p.last.owned {
		for _, entry := range record.Entries {
			if strings.HasPrefix(entry.Source, file.Layer.ID+"/") {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// noteLost tells the gate of the servers that a failed include gave, so that no weaker definition stands in.
// Where nothing is known of that include, it may have replaced any of them.
func (m *merger) noteLost(included *include.File, weaker []merge.Server) {
	for _, file := range included.All() {
		if file.Config != nil {
			continue
		}
		names, known := m.lastBrought(file)
		if !known {
			for _, server := range weaker {
				names = append(names, server.Name)
			}
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if config.MatchesAny(included.Block.Exclude, name) {
				continue
			}
			cause := file.Block.Diagnostic(sdk.Error, fmt.Sprintf("server %q is not offered while include %q fails", name, file.Name), "Mend that include, or remove its block.")
			refusal := Refusal{Server: name, Reason: "its include failed", Cause: cause}
			m.sources.invalid = append(m.sources.invalid, lostDefinition{refusal, file.Layer.Qualify(config.OwnSource)})
		}
	}
}

// lastBrought names the servers that an include gave when it last loaded, if that is known.
func (p *project) lastBrought(file *include.File) (names []string, known bool) {
	names, known = p.last.machine.Includes[file.Layer.ID]
	names = slices.Clone(names)
	if record, pinned := p.includeRecords(file)[file.Name]; pinned {
		names = slices.AppendSeq(names, maps.Keys(record.Servers))
		known = true
	}
	for _, entry := range p.entriesOf(file) {
		names = append(names, entry.Server)
		known = true
	}
	return names, known
}

// includeRecords returns the old records among which an include's belongs.
func (p *project) includeRecords(file *include.File) map[string]state.Include {
	if file.Layer.Personal {
		return p.layers.personal.Includes
	}
	return p.last.lock.Includes
}

// cannotWrite reports whether so little is known of a failed include that a run must write nothing.
func (p *project) cannotWrite() bool {
	for _, file := range p.layers.all() {
		if file.Config != nil {
			continue
		}
		if _, known := p.lastBrought(file); !known {
			return true
		}
	}
	return mayLackTargets(p.layers.team) || p.layers.local != nil && mayLackTargets(p.layers.local)
}

// withoutWholeProfile refuses a view's servers if a failed include holds a part of its profile, which may limit any of them.
func (m *merger) withoutWholeProfile(v view, servers []merge.Server) (refusals []Refusal) {
	for _, file := range m.layers.all() {
		if v.profile == "" || file.Config != nil || file.Layer.Personal && !v.local || !m.mayHaveProfile(file, v.profile) {
			continue
		}
		for _, server := range servers {
			summary := fmt.Sprintf("server %q is not offered while include %q fails, as the profile %q is not whole without it", server.Name, file.Name, v.profile)
			cause := file.Block.Diagnostic(sdk.Error, summary, "Mend that include, or remove its block.")
			refusals = append(refusals, Refusal{Server: server.Name, Reason: "an include of its profile failed", Cause: cause})
		}
	}
	return refusals
}

// mayHaveProfile goes by a failed include's pin, else by its last load. With neither, it may have any profile.
func (m *merger) mayHaveProfile(file *include.File, name string) bool {
	if record, pinned := m.includeRecords(file)[file.Name]; pinned {
		_, has := record.Settings[profileKey(name)]
		return has
	}
	_, known := m.last.machine.Includes[file.Layer.ID]
	return !known || slices.Contains(m.profilesBrought(file), name)
}

// profilesBrought names the profiles in an include and below it. For one that failed, they are those of its last load.
func (m *merger) profilesBrought(file *include.File) []string {
	if file.Config == nil {
		return m.last.machine.IncludedProfiles[file.Layer.ID]
	}
	return slices.Sorted(maps.Keys(layers{team: file}.profiles(true)))
}
