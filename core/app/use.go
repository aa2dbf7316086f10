package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// ProfileList holds a pipeline's profiles.
type ProfileList struct {
	Envelope
	// Remembered is the profile that [Use] chose for this checkout.
	Remembered string        `json:"remembered,omitempty"`
	Profiles   []ProfileView `json:"profiles"`
}

// ProfileView is one profile.
type ProfileView struct {
	Name string `json:"name"`
	// Servers are the patterns of those that stay on. Without them, all do.
	Servers []string `json:"servers,omitzero"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
}

// Profiles lists the profiles of every layer.
func Profiles(ctx context.Context, env Env, path string) (ProfileList, error) {
	options := env.Pipeline(path)
	options.NoProfile = true
	loaded, err := pipeline.Load(ctx, options)
	if err != nil {
		return ProfileList{}, err
	}
	return ProfileList{Envelope: NewEnvelope(loaded.Diagnostics), Remembered: loaded.Personal.Profile, Profiles: profileViews(loaded)}, nil
}

func profileViews(loaded *pipeline.Loaded) []ProfileView {
	views := []ProfileView{}
	profiles := loaded.Profiles()
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		profile := profiles[name]
		views = append(views, ProfileView{Name: name, Servers: profile.Servers, File: shownFile(loaded, profile.File), Line: profile.Line})
	}
	return views
}

// Use is [ChooseProfile], and then runs the pipeline with that profile.
func Use(ctx context.Context, env Env, options pipeline.RunOptions, name string) (Changes, error) {
	chosen, err := ChooseProfile(ctx, env, options.Path, name)
	if err != nil {
		return Changes{}, err
	}
	env.Profile = pipeline.Profile{}
	changes, err := Run(ctx, env, options)
	changes.Diagnostics = append(changes.Diagnostics, chosen.Diagnostics...)
	return changes, err
}

// ChooseProfile remembers a profile for this checkout, or with no name forgets it. It writes no client's file.
func ChooseProfile(ctx context.Context, env Env, path, name string) (Envelope, error) {
	if name != "" {
		trial := env.Pipeline(path)
		trial.Profile = pipeline.Profile{Name: name, By: pipeline.ByUse}
		loaded, err := pipeline.Load(ctx, trial)
		if err != nil {
			return Envelope{}, err
		}
		if err := loaded.Unusable(); err != nil {
			return Envelope{}, err
		}
	}
	chosen := NewEnvelope(nil)
	if stronger := env.Profile; stronger.Name != "" && stronger.Name != name {
		chosen.Diagnostics = append(chosen.Diagnostics, sdk.Diagnostic{
			Severity: sdk.Warning, Summary: fmt.Sprintf("%s names the profile %q, and beats this choice wherever it is set", stronger.By, stronger.Name),
		})
	}
	return chosen, rememberProfile(ctx, state.NewStore(env.Dirs.State, path), name)
}

func rememberProfile(ctx context.Context, store state.Store, name string) error {
	release, err := store.Hold(ctx)
	if err != nil {
		return err
	}
	defer release()
	personal, err := store.ReadPersonal()
	if err != nil {
		return err
	}
	personal.Profile = name
	return store.SavePersonal(personal)
}
