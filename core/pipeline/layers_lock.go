package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
)

// record puts the pins of this load in the lock file, and those of the personal layer in the personal record.
func (m *merger) record(loaded *Loaded, sources map[string]state.Source) {
	sources = maps.Clone(sources)
	loaded.machine.Includes = map[string][]string{}
	loaded.machine.IncludedProfiles = map[string][]string{}
	loaded.machine.IncludedPolicies = nil
	for _, file := range m.layers.all() {
		if file.Config == nil {
			for id, record := range m.sourceRecords().lock.Sources {
				if strings.HasPrefix(id, file.Layer.Qualify("")) {
					sources[id] = record
				}
			}
		}
		if names, known := m.namesBrought(file); known {
			loaded.machine.Includes[file.Layer.ID] = names
		}
		if names := m.profilesBrought(file); file.Name != "" && len(names) > 0 {
			loaded.machine.IncludedProfiles[file.Layer.ID] = names
		}
		if file.Name != "" && m.bringsPolicy(file) {
			loaded.machine.IncludedPolicies = append(loaded.machine.IncludedPolicies, file.Layer.ID)
		}
	}
	team, personal := splitRecords(sources)
	loaded.Lock.Sources = team
	loaded.Lock.Includes = m.pins(m.layers.team)
	loaded.Personal = m.layers.personal
	if !m.options.TeamOnly {
		loaded.Personal.Sources = personal
		loaded.Personal.Includes = m.pins(m.layers.local)
	}
}

func splitRecords(sources map[string]state.Source) (team, personal map[string]state.Source) {
	team, personal = map[string]state.Source{}, map[string]state.Source{}
	for id, record := range sources {
		if isPersonalSource(id) {
			personal[id] = record
		} else {
			team[id] = record
		}
	}
	return team, personal
}

func isPersonalSource(id string) bool {
	return strings.HasPrefix(id, config.LocalLayer("").Qualify(""))
}

func (m *merger) namesBrought(file *include.File) (names []string, known bool) {
	servers, loaded := m.brought[file]
	if !loaded || file.Config == nil {
		names, known = m.last.machine.Includes[file.Layer.ID]
		return names, known
	}
	for _, server := range servers {
		names = append(names, server.Name)
	}
	return names, true
}

// pins returns the records of the git includes below a file. One that did not load whole keeps its old records.
func (m *merger) pins(top *include.File) map[string]state.Include {
	if top == nil {
		return nil
	}
	old := m.includeRecords(top)
	records := map[string]state.Include{}
	for _, file := range top.All() {
		failed := slices.ContainsFunc(m.sources.Failed, func(id string) bool { return strings.HasPrefix(id, file.Layer.Qualify("")) })
		_, hadPin := old[file.Name]
		switch {
		case file.Config == nil || file.Block.Git != "" && failed && hadPin:
			for name, record := range old {
				if name == file.Name || strings.HasPrefix(name, file.Name+"/") {
					records[name] = record
				}
			}
		case file.Block.Git != "":
			record := file.Pin
			record.Servers = map[string]string{}
			for _, server := range m.brought[file] {
				record.Servers[server.Name] = server.Line()
			}
			record.Settings = settingLines(file, len(top.Config.Targets) == 0)
			records[file.Name] = record
		}
	}
	return records
}
