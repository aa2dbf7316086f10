// Package importer writes a first pipeline from what the clients already have, and later takes in what people add there by hand.
//
// A server becomes a block only if that block reads back as the same server,
// with no secret in it. Any other stays in its file, which init makes a source.
//
// It is not part of the Go API that mcpipe offers.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/xdg"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// Options say where to look and what to write.
type Options struct {
	// Pipeline is the file to write, as config.Place gives it.
	Pipeline string
	// Scope is [sdk.ScopeProject] or [sdk.ScopeUser].
	Scope string
	// Clients are those to look for. Of two that share a file, the first gets it.
	Clients []dialect.Dialect
	Host    *host.Host
	Dirs    xdg.Dirs
	// Keyring keeps literal secrets in the keyring, and not in env files.
	Keyring bool
	// DryRun has [Init] write nothing.
	DryRun bool
}

// Report says what was written. It holds no secret.
type Report struct {
	Pipeline string `json:"pipeline,omitempty"`
	// Starter says that no server was found, so the pipeline is an example.
	Starter bool     `json:"starter,omitempty"`
	Servers []Server `json:"servers"`
	Targets []string `json:"targets"`
	// Text is the pipeline that a dry run would have written.
	Text string `json:"text,omitempty"`
}

// Server is one server of the new pipeline.
type Server struct {
	Name string `json:"name"`
	// From names the clients or the source that it came from.
	From []string `json:"from"`
	// EnvFile, from the pipeline's folder, holds the secrets that were moved out of it.
	EnvFile string `json:"env_file,omitempty"`
	// Secrets name those that moved to the keyring.
	Secrets []string `json:"secrets,omitempty"`
}

// importer is one call of Init or Import.
type importer struct {
	Options
	root        string
	clients     []*client
	sources     []source
	blocks      []*block
	diagnostics sdk.Diagnostics
	// kept holds the definitions that the pipeline reads from their clients' files.
	kept []*definition
	// guessedTargets says that no client was found.
	guessedTargets bool
	// toStore holds the secrets for the keyring, by name.
	toStore map[string]string
	// existing is the pipeline that Import adds to. It is nil in Init.
	existing *pipeline.Result
}

// Init writes the pipeline, the files for its secrets, and the record of the
// entries that it takes over. It changes no client's file. If there is
// an error among the diagnostics, it wrote nothing.
func Init(ctx context.Context, options Options) (Report, sdk.Diagnostics, error) {
	im := &importer{Options: options, root: filepath.Dir(options.Pipeline)}
	if err := im.checkPlace(); err != nil {
		return Report{}, nil, err
	}
	store := state.NewStore(options.Dirs.State, options.Pipeline)
	if !options.DryRun {
		release, err := store.Hold(ctx)
		if err != nil {
			return Report{}, nil, err
		}
		defer release()
	}

	// A damaged lock file must stop init before it saves any secret.
	if _, err := state.ReadLock(options.Pipeline, nil); err != nil {
		return Report{}, nil, err
	}
	pluginFiles := im.findPlugins(ctx)
	im.findClients(ctx, pluginFiles)
	im.findStorybook(ctx)
	if err := ctx.Err(); err != nil || im.diagnostics.HasErrors() {
		return Report{}, im.diagnostics, err
	}
	im.makeBlocks()
	if err := im.makePortable(ctx); err != nil {
		return Report{}, nil, err
	}
	im.prefixClashingSources()
	im.defaultTargets()
	text := im.render()
	if options.DryRun {
		report := im.report()
		report.Text = string(text)
		return report, im.diagnostics, nil
	}
	if err := im.checkPlace(); err != nil {
		return Report{}, nil, err
	}
	// The pipeline comes last, so that an init that was cut short can be repeated.
	if err := im.saveSecrets(ctx); err != nil {
		return Report{}, nil, err
	}
	if err := im.saveOwnership(store, text); err != nil {
		return Report{}, nil, fmt.Errorf("cannot record the imported entries: %w", err)
	}
	if err := safefile.Write(options.Pipeline, text, 0o644); err != nil {
		return Report{}, nil, fmt.Errorf("cannot write the pipeline: %w", err)
	}
	return im.report(), im.diagnostics, nil
}

func (im *importer) checkPlace() error {
	if info, err := os.Stat(im.root); err != nil || !info.IsDir() {
		return sdk.Diagnostic{Severity: sdk.Error, File: im.root, Summary: "there is no such folder", Remedy: "Create it, or correct the path."}
	}
	if im.Scope == sdk.ScopeProject && im.root == safefile.Real(im.Dirs.Home) {
		return sdk.Diagnostic{
			Severity: sdk.Error, Summary: "this is your home folder, where a client's file holds the servers of all your projects",
			Remedy: "Run `mcpipe init -g` to import those, or `mcpipe init` in a project's folder.",
		}
	}
	_, err := os.Lstat(im.Pipeline)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	return sdk.Diagnostic{
		Severity: sdk.Error, File: im.Pipeline, Summary: "the pipeline already exists, and init never overwrites one",
		Remedy: "Edit it, or name another file with -f.",
	}
}

func (im *importer) settings() sdk.Settings {
	return sdk.Settings{ProjectRoot: im.root, Home: im.Dirs.Home, Scope: sdk.ScopeProject}
}

func (im *importer) reportAt(severity sdk.Severity, server sdk.Server, summary, remedy string) {
	im.diagnostics = append(im.diagnostics, diagnosticAt(server, severity, summary, remedy))
}

// diagnosticAt returns a diagnostic at a server's definition.
func diagnosticAt(server sdk.Server, severity sdk.Severity, summary, remedy string) sdk.Diagnostic {
	return sdk.Diagnostic{Severity: severity, Server: server.Name, File: server.Origin.File, Line: server.Origin.Line, Summary: summary, Remedy: remedy}
}

func (im *importer) report() Report {
	report := Report{Pipeline: im.Pipeline, Starter: im.existing == nil && im.foundNothing(), Servers: []Server{}, Targets: []string{}}
	for _, b := range im.blocks {
		report.Servers = append(report.Servers, Server{Name: b.server.Name, From: b.holders(), EnvFile: b.envFile, Secrets: b.secrets})
	}
	for _, s := range im.sources {
		for _, server := range s.servers {
			report.Servers = append(report.Servers, Server{Name: s.prefix + server.Name, From: []string{"source " + s.kind}})
		}
	}
	for _, c := range im.clients {
		report.Targets = append(report.Targets, c.name)
	}
	return report
}

func (im *importer) foundNothing() bool { return len(im.blocks) == 0 && len(im.sources) == 0 }
