package app

import (
	"context"
	"path/filepath"

	"github.com/mcpipe/mcpipe/core/authoring/importer"
	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// ImportOptions are the options of [Init] and [Import].
type ImportOptions struct {
	Path string
	// Clients are the built-in ones.
	Clients []dialect.Dialect
	// Keyring keeps literal secrets in the keyring, and not in env files.
	Keyring bool
	// DryRun has [Init] write nothing, and return the text of the pipeline.
	DryRun bool
}

// Imported describes the servers that were taken from the clients' files.
type Imported struct {
	Envelope
	importer.Report
}

// Init writes a first pipeline from the servers that the clients already have.
// user imports the clients' files in the home folder, in place of the project's.
func Init(ctx context.Context, env Env, options ImportOptions, user bool) (Imported, error) {
	scope := sdk.ScopeProject
	if user {
		scope = sdk.ScopeUser
	}
	return importOutcome(importer.Init(ctx, importer.Options{
		Pipeline: options.Path, Scope: scope, Clients: options.Clients, Dirs: env.Dirs, Keyring: options.Keyring, DryRun: options.DryRun,
		Host: &host.Host{Logger: env.Logger, Builtins: env.Plugins, Dir: filepath.Dir(options.Path)},
	}))
}

// Import takes the entries that were added to the targets' files by hand into the pipeline: the named ones, or else all.
// It writes no client's file.
func Import(ctx context.Context, env Env, options ImportOptions, names []string) (Imported, error) {
	how := importer.Options{Clients: options.Clients, Dirs: env.Dirs, Keyring: options.Keyring}
	return importOutcome(importer.Import(ctx, how, env.Pipeline(options.Path), names))
}

func importOutcome(report importer.Report, diagnostics sdk.Diagnostics, err error) (Imported, error) {
	if err == nil && diagnostics.HasErrors() {
		err = &pipeline.Stopped{Diagnostics: diagnostics}
	}
	return Imported{NewEnvelope(diagnostics), report}, err
}
