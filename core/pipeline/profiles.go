package pipeline

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// Profile is the profile that a person has chosen.
type Profile struct {
	// Name is empty if there is none.
	Name string
	// By is one of the ways to choose it.
	By string
}

// The ways to choose a profile, strongest first.
const (
	ByFlag     = "--profile"
	ByVariable = "MCPIPE_PROFILE"
	ByUse      = "mcpipe use"
)

// profiles joins the profiles of one name across the team's layers, or across all.
func (l layers) profiles(personal bool) map[string]config.Profile {
	profiles := map[string]config.Profile{}
	for _, layer := range l.configs() {
		for _, profile := range layer.Profiles {
			if personal || !layer.Layer.Personal {
				profiles[profile.Name] = profiles[profile.Name].Extend(profile)
			}
		}
	}
	return profiles
}

func (l layers) chosenProfile(options Options) Profile {
	switch {
	case options.TeamOnly || options.NoProfile:
		return Profile{}
	case options.Profile.Name != "":
		return options.Profile
	case l.personal.Profile != "":
		return Profile{Name: l.personal.Profile, By: ByUse}
	}
	return Profile{}
}

// checkProfiles reports the profiles that are asked for and that no layer has.
func (l layers) checkProfiles(chosen Profile, targets []config.Target) (failures sdk.Diagnostics) {
	for _, target := range targets {
		known := l.profiles(target.Layer.Personal)
		if _, found := known[target.Profile]; target.Profile != "" && !found {
			summary := fmt.Sprintf("target %q names the profile %q, which the pipeline does not have", target.ID, target.Profile)
			failures = append(failures, target.Diagnostic(sdk.Error, summary, profileRemedy(target.Profile, known)))
		}
	}
	known := l.profiles(true)
	if _, found := known[chosen.Name]; chosen.Name == "" || found {
		return failures
	}
	failure := sdk.Diagnostic{
		Severity: sdk.Error, File: l.team.Path,
		Summary: fmt.Sprintf("the pipeline has no profile %q, which `%s` chose", chosen.Name, chosen.By), Remedy: profileRemedy(chosen.Name, known),
	}
	if chosen.Name == l.personal.Profile {
		failure.Remedy += " `mcpipe use --none` forgets the choice."
	}
	return append(failures, failure)
}

func profileRemedy(name string, known map[string]config.Profile) string {
	if len(known) == 0 {
		return fmt.Sprintf("Define it with a block, profile %q { ... }.", name)
	}
	return suggest.Remedy(name, slices.Sorted(maps.Keys(known)))
}

// rememberedProfile is the one that a bridge finds when its entry names none.
func (l layers) rememberedProfile() string {
	if _, exists := l.profiles(true)[l.personal.Profile]; !exists {
		return ""
	}
	return l.personal.Profile
}

// Profiles returns the profiles of all layers, by name.
func (l *Loaded) Profiles() map[string]config.Profile { return l.layers.profiles(true) }
