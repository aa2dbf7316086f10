// Package plugincheck holds the checks behind sdk/sdktest and `mcpipe plugin test`.
// It is not part of the Go API that mcpipe offers.
package plugincheck

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// Subject is a plugin, in this process or another. An error from Load or Emit
// is a crash: what the plugin itself reports is among the diagnostics.
type Subject struct {
	Description sdk.Description
	Load        func(context.Context, sdk.LoadRequest) (sdk.LoadResult, error)
	Emit        func(context.Context, sdk.EmitRequest) (sdk.EmitResult, error)
	// Settings is the block to check with. ProjectRoot and Home are scratch
	// folders, in which the checks write. An empty Scope means every scope.
	Settings sdk.Settings
	CacheDir string
	Offline  bool
}

// Status is how a check ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is one check. Details gives the faults, or the reason for a skip.
type Result struct {
	Name    string   `json:"name"`
	Status  Status   `json:"status"`
	Details []string `json:"details,omitempty"`
}

type check struct {
	name string
	run  func(*session, context.Context) error
}

// session is one check in progress. It collects faults, while an error stops the check.
type session struct {
	Subject
	faults []string
}

// skip is the error of a check that had nothing to look at.
type skip struct{ error }

// crash is the error of a call after which the plugin is gone.
type crash struct{ error }

// Run makes every check that applies to the plugin's kind.
func Run(ctx context.Context, subject Subject) []Result {
	checks := loaderChecks()
	if subject.Description.Kind == sdk.KindEmitter {
		checks = emitterChecks()
	}
	var results []Result
	crashed := false
	for _, check := range append([]check{{"description", (*session).checkDescription}}, checks...) {
		if crashed {
			results = append(results, Result{check.name, Skipped, []string{"the plugin has crashed"}})
			continue
		}
		s := &session{Subject: subject}
		err := s.inEachScope(ctx, check)
		_, crashed = errors.AsType[crash](err)
		_, skipped := errors.AsType[skip](err)
		if err != nil && !skipped {
			s.fault("%v", err)
		}
		switch {
		case s.faults != nil:
			results = append(results, Result{check.name, Failed, s.faults})
		case skipped:
			results = append(results, Result{check.name, Skipped, []string{err.Error()}})
		default:
			results = append(results, Result{Name: check.name, Status: Passed})
		}
	}
	return results
}

// Scopes lists the scopes that a plugin knows, the default first.
func Scopes(description sdk.Description) []string {
	if len(description.Scopes) == 0 {
		return []string{sdk.ScopeProject}
	}
	return description.Scopes
}

// inEachScope runs a check in every scope. A loader gets only its default scope, where its input is.
func (s *session) inEachScope(ctx context.Context, check check) error {
	scopes := Scopes(s.Description)
	switch {
	case s.Settings.Scope != "":
		scopes = []string{s.Settings.Scope}
	case s.Description.Kind == sdk.KindLoader:
		scopes = scopes[:1]
	}
	for _, scope := range scopes {
		if scope == sdk.ScopeManaged && s.Settings.Path == "" {
			continue // it has no folder but the block's
		}
		s.Settings.Scope = scope
		if err := check.run(s, ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) fault(format string, args ...any) {
	if fault := fmt.Sprintf(format, args...); !slices.Contains(s.faults, fault) {
		s.faults = append(s.faults, fault)
	}
}

// call makes the checks that hold for every call: no crash, and no file changed.
func (s *session) call(do func() (sdk.Diagnostics, error)) error {
	before := s.snapshot()
	diagnostics, err := do()
	if err != nil {
		return crash{err}
	}
	if !maps.Equal(before, s.snapshot()) {
		s.fault("it changed files in the project or the home folder: return data, and let mcpipe write")
	}
	for _, diagnostic := range diagnostics {
		if diagnostic.Summary == "" {
			s.fault("a diagnostic has no summary")
		}
	}
	return nil
}

func (s *session) snapshot() map[string]string {
	files := map[string]string{}
	for _, dir := range []string{s.Settings.ProjectRoot, s.Settings.Home} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path) // A folder counts by its name.
			files[path] = string(content)
			return nil
		})
	}
	return files
}

// repeats makes it unlikely that the order of a small map comes out the same by chance.
const repeats = 12

func checkRepeatable[T any](s *session, do func() (T, error)) error {
	first, err := do()
	for i := 1; i < repeats && err == nil; i++ {
		var again T
		again, err = do()
		if err == nil && !reflect.DeepEqual(first, again) {
			s.fault("the same request gave different results: sort what comes from a map, and leave out times and random numbers")
		}
	}
	return err
}

func firstError(diagnostics sdk.Diagnostics) error {
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == sdk.Error {
			return diagnostic
		}
	}
	return nil
}

// Odd input that users really have.
const (
	oddText  = "say \"hi\" 'twice' C:\\new\ttab\nline é 日本 😀 <&> #: %s"
	junkFile = "\x00\xff{[ not a config\n\t: \""
	// A canary is the value of a variable, which must come out nowhere.
	canaryName  = "MCPIPE_CHECK_TOKEN"
	canaryValue = "canary-4d1f9a27c3"
)

// withJunk runs do while the file at path holds junk.
func withJunk(path string, do func() error) error {
	original, readErr := os.ReadFile(path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(junkFile), 0o644)); err != nil {
		return err
	}
	err := do()
	if readErr != nil {
		return errors.Join(err, os.Remove(path))
	}
	return errors.Join(err, os.WriteFile(path, original, 0o644))
}

// inScratch reports whether the checks may write to a path: a plain or missing file in the scratch folders.
func (s *session) inScratch(path string) bool {
	if !relpath.Within(s.Settings.ProjectRoot, path) && !relpath.Within(s.Settings.Home, path) {
		return false
	}
	info, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular()
}

// Scratch makes a project and a home in dir, with the spaces and accents that real folders have.
func Scratch(dir string) (sdk.Settings, error) {
	settings := sdk.Settings{ProjectRoot: filepath.Join(dir, "my café"), Home: filepath.Join(dir, "my home"), Options: []byte("{}")}
	return settings, errors.Join(os.Mkdir(settings.ProjectRoot, 0o755), os.Mkdir(settings.Home, 0o755))
}

// IsName reports whether a plugin or an option may have this name.
func IsName(name string) bool {
	return regexp.MustCompile(`^[a-z][a-z0-9_-]*$`).MatchString(name)
}

func (s *session) checkDescription(context.Context) error {
	d := s.Description
	if !IsName(d.Name) {
		s.fault("the name %q must begin with a small letter and hold only small letters, digits, - and _", d.Name)
	}
	if d.Summary == "" || strings.Contains(d.Summary, "\n") {
		s.fault("the summary must be one line of text")
	}
	taken := []string{"path", "scope", "include", "exclude", "prefix"}
	if d.Kind == sdk.KindEmitter {
		taken = []string{"path", "scope", "include", "exclude", "unsupported", "paths", "secrets", "gateway"}
	}
	types := []sdk.OptionType{sdk.OptionString, sdk.OptionBool, sdk.OptionNumber, sdk.OptionList, sdk.OptionMap, sdk.OptionValue, sdk.OptionAny}
	for _, option := range d.Options {
		switch {
		case !IsName(option.Name):
			s.fault("the option %q needs a name such as base_url", option.Name)
		case slices.Contains(taken, option.Name):
			s.fault("the option %q is described twice, or is one that every block has", option.Name)
		case !slices.Contains(types, option.Type):
			s.fault("the option %q has the type %q, which is none of %v", option.Name, option.Type, types)
		}
		taken = append(taken, option.Name)
	}
	for _, name := range d.Env {
		if name != "*" && (name == "" || strings.ContainsAny(name, "=* ")) {
			s.fault("%q in Env is neither a variable's name nor *", name)
		}
	}
	if slices.Contains(d.Scopes, "") {
		s.fault("a scope has no name")
	}
	return nil
}
