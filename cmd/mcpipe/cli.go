package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
)

// cli is what the commands share: the streams, the global flags, and the way to a pipeline.
type cli struct {
	stdin *os.File
	// stdout is not masked, as it may carry MCP. Results go through printf or printJSON.
	stdout *os.File
	// stderr masks secrets, a line at a time. terminal is the stream behind it, for prompts and progress.
	stderr   io.WriteCloser
	terminal *os.File
	env      app.Env

	file     string
	logLevel string
	// droppedFiles are those of each -f but the last.
	droppedFiles []string
	// global is -g, which sets file to the user's own pipeline.
	global bool
	// pipelineID is the --pipeline flag of the commands that clients start.
	pipelineID string
	// json is the --json flag of the reporting commands.
	json        bool
	printedJSON bool
	format      *ciFormat
	// unmasked prints the result with its secrets, which only `list --resolve` asks for.
	unmasked bool
	// root is the project's folder once it is known. Messages show paths from there.
	root string
	// pipeline is the pipeline's path once it is known.
	pipeline string
}

func newCLI(stdin, stdout, stderr *os.File) *cli {
	secrets := &secret.Masker{}
	env := app.Env{Version: version(), Secrets: secrets, Plugins: builtinPlugins(), Builtins: builtinServers(), ProjectVariables: clients.ProjectVariables()}
	env.Managed = clients.Managed()
	format := &ciFormat{stderr: stderr}
	return &cli{stdin: stdin, stdout: stdout, stderr: secrets.Writer(format), format: format, terminal: stderr, env: env}
}

// fileFlag is -f. The last one wins.
type fileFlag struct{ *cli }

func (f fileFlag) String() string { return f.file }

func (fileFlag) Type() string { return "string" }

func (f fileFlag) Set(name string) error {
	if f.file != "" && f.file != name {
		f.droppedFiles = append(f.droppedFiles, f.file)
	}
	f.file = name
	return nil
}

// setUp runs once the flags are parsed.
func (c *cli) setUp() error {
	level := hclog.LevelFromString(c.logLevel)
	if level == hclog.NoLevel {
		return usagef("--log-level must be trace, debug, info, warn, error or off, not %q", c.logLevel)
	}
	c.env.Logger = hclog.New(&hclog.LoggerOptions{Name: "mcpipe", Level: level, Output: c.stderr})
	for _, name := range c.droppedFiles {
		c.report(sdk.Diagnostics{{
			Severity: sdk.Warning, Summary: "only the last -f counts, so " + name + " is not read",
			Remedy: `To use both, add a block such as include "base" { path = "base.hcl" } to the last.`,
		}})
	}
	if err := app.Complete(&c.env); err != nil {
		return failure{err}
	}
	return c.applyGlobal()
}

func (c *cli) applyGlobal() error {
	if !c.global {
		return nil
	}
	if c.file != "" || c.pipelineID != "" {
		return usagef("-g names your own pipeline, so name no other")
	}
	c.file = c.globalPath()
	return nil
}

// commandLine spells a command for the pipeline that the flags mean, for the user to type next.
func (c *cli) commandLine(command string) string {
	switch {
	case c.global:
		return "mcpipe " + command + " -g"
	case c.file != "":
		return "mcpipe " + command + " " + c.file
	}
	return "mcpipe " + command
}

// takeFile accepts the optional FILE argument in place of -f. Use it as a command's Args.
func (c *cli) takeFile(cmd *cobra.Command, args []string) error {
	if err := takes(0, 1)(cmd, args); err != nil || len(args) == 0 {
		return err
	}
	if c.file != "" && c.file != args[0] {
		return usagef("name the pipeline once, as FILE or with -f")
	}
	c.file = args[0]
	return nil
}

// pipelinePath finds the pipeline that the flags mean.
func (c *cli) pipelinePath() (path string, err error) {
	if _, err := os.Stat(c.file); c.global && errors.Is(err, fs.ErrNotExist) {
		return "", sdk.Diagnostic{Severity: sdk.Error, File: c.file, Summary: "you have no pipeline of your own yet", Remedy: "Run `mcpipe init -g` to make one."}
	}
	path, err = config.Find(c.file)
	if err == nil {
		c.pipeline = path
		c.root = filepath.Dir(path)
	}
	if missing, ok := errors.AsType[sdk.Diagnostic](err); ok && c.file == "" {
		if _, err := os.Stat(c.globalPath()); err == nil {
			missing.Remedy = "Add -g to use your own pipeline, or run `mcpipe init` to make one here."
			return "", missing
		}
	}
	return path, err
}

func (c *cli) globalPath() string { return filepath.Join(c.env.Dirs.Config, config.DefaultName) }

// optionalPipelinePath is empty if no pipeline was named and none is found.
func (c *cli) optionalPipelinePath() (string, error) {
	path, err := c.pipelinePath()
	if err != nil && c.file != "" {
		return "", err
	}
	return path, nil
}

// onPipeline makes the RunE of a command that needs a pipeline. It sets *path before it calls run.
func (c *cli) onPipeline(path *string, run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		*path, err = c.pipelinePath()
		if err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

// interruptible gives up a read when ctx ends. A read from a terminal cannot be cancelled, so it stays behind.
func interruptible(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(data), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
