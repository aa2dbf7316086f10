package pipeline

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
)

// history is what earlier runs recorded of one source block.
//
// Records are stored by ID, and the ID of a block without a label is its position.
// So they are matched to the blocks anew at each load.
type history struct {
	locked state.Source
	// sparePins are those of the records that may have been this block's before it was moved or renamed.
	sparePins map[string]string
	// seen is nil if the source has never loaded on this machine.
	seen         *state.SeenSource
	outsideFiles []string
	// servers names what it gave last time. serversUnknown says that it gave some that this machine has not seen.
	servers        []string
	serversUnknown bool
}

// histories returns the history of each source.
func histories(sources []config.Source, lock *state.Lock, machine *state.Machine) []history {
	machineIDs := formerIDs(sources, func(source config.Source) string { return seenAs(source, machine) })
	lockIDs := formerIDs(sources, func(source config.Source) string {
		if _, locked := lock.Sources[source.ID]; locked && source.Label != "" {
			return source.ID
		}
		// The pins must be the same still, as a teammate's run may have moved the records already.
		id := seenAs(source, machine)
		if pins := hashPins(lock.Sources[id].Pins); pins != "" && pins == machine.Sources[id].Pins {
			return id
		}
		return ""
	})
	all := make([]history, len(sources))
	for i, source := range sources {
		h := history{locked: lock.Sources[lockIDs[i]], sparePins: sparePins(source, sources, lock), outsideFiles: machine.SourceFiles[machineIDs[i]]}
		if seen, ok := machine.Sources[machineIDs[i]]; ok {
			h.seen = &seen
			h.servers = seen.Servers
		}
		hasLoaded := len(h.locked.Pins)+len(h.locked.Files) > 0
		h.serversUnknown = hasLoaded && (h.seen == nil || h.seen.Pins != hashPins(h.locked.Pins))
		all[i] = h
	}
	return all
}

// formerIDs returns the ID that each source's record has: the one that find knows,
// else the source's own if no other source claims that, else none.
func formerIDs(sources []config.Source, find func(config.Source) string) []string {
	ids := make([]string, len(sources))
	for i, source := range sources {
		ids[i] = find(source)
	}
	for i, source := range sources {
		if ids[i] == "" && !slices.Contains(ids, source.ID) {
			ids[i] = source.ID
		}
	}
	return ids
}

// seenAs returns the ID under which this machine last loaded a block that asks for the same, if any.
func seenAs(source config.Source, machine *state.Machine) string {
	request := hashRequest(source)
	if machine.Sources[source.ID].Request == request {
		return source.ID
	}
	for _, id := range slices.Sorted(maps.Keys(machine.Sources)) {
		if machine.Sources[id].Request == request {
			return id
		}
	}
	return ""
}

// sparePins joins the pins of all records but those that surely are another block's.
func sparePins(source config.Source, sources []config.Source, lock *state.Lock) map[string]string {
	pins := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(lock.Sources)) {
		isAnothers := slices.ContainsFunc(sources, func(other config.Source) bool {
			return other.ID == id && (other.Label != "" || other.Type != source.Type)
		})
		if !isAnothers {
			maps.Copy(pins, lock.Sources[id].Pins)
		}
	}
	return pins
}

// pins returns those to hand to the loader. A built-in loader's keys name what
// they pin, so it can pick its own from the spare ones. Another's keys may not.
func (h history) pins(builtin bool) map[string]string {
	if !builtin {
		return h.locked.Pins
	}
	pins := maps.Clone(h.sparePins)
	maps.Copy(pins, h.locked.Pins)
	return pins
}

func hashRequest(source config.Source) string { return state.Hash([]byte(source.Request())) }

func hashPins(pins map[string]string) string {
	if len(pins) == 0 {
		return ""
	}
	data, _ := json.Marshal(pins) // a map of strings always marshals
	return state.Hash(data)
}

// sourceRecords adds to the project's records what the sources of the other layers need.
// An included project's pins hold here too, and the entries that it wrote are not loaded back.
func (p *project) sourceRecords() records {
	last := p.last
	lock := *last.lock
	lock.Sources = map[string]state.Source{}
	maps.Copy(lock.Sources, last.lock.Sources)
	maps.Copy(lock.Sources, p.layers.personal.Sources)
	last.lock = &lock
	last.owned = plan.Owned{}
	for _, file := range p.layers.all() {
		if file.Lock == nil {
			continue
		}
		for id, theirs := range file.Lock.Sources {
			id = file.SourceID(id)
			lock.Sources[id] = state.Source{Pins: theirs.Pins, Files: lock.Sources[id].Files}
		}
		machine, _ := state.NewStore(p.options.Dirs.State, file.Path).Read() // that project's own runs report a damaged record
		owned, _ := plan.Ownership(file.Path, file.Lock, machine)
		maps.Copy(last.owned, owned)
	}
	maps.Copy(last.owned, p.last.owned)
	return last
}

// histories keeps the team's records apart from the personal layer's, so that no pin passes from one to the other.
func (p *project) histories(last records) []history {
	team, personal := splitRecords(last.lock.Sources)
	// The team's sources come first.
	count := len(slices.DeleteFunc(slices.Clone(p.config.Sources), func(s config.Source) bool { return s.Layer.Personal }))
	return slices.Concat(
		histories(p.config.Sources[:count], &state.Lock{Sources: team}, last.machine),
		histories(p.config.Sources[count:], &state.Lock{Sources: personal}, last.machine),
	)
}

// pinnedByInclude reports whether a source's pins are those of an included project, which only that project moves.
func (l layers) pinnedByInclude(source config.Source) bool {
	for _, file := range l.all() {
		if file.Lock == nil {
			continue
		}
		for id, theirs := range file.Lock.Sources {
			if file.SourceID(id) == source.ID && len(theirs.Pins) > 0 {
				return true
			}
		}
	}
	return false
}
