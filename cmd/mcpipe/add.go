package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/authoring/install"
	"github.com/mcpipe/mcpipe/core/authoring/snippet"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

func newAddCommand(c *cli) *cobra.Command {
	var o app.AddOptions
	var values, variables []string
	var probe bool
	cmd := &cobra.Command{
		Use:   "add REF|FILE|- [-- ARG...]",
		Short: "Add a server to the pipeline",
		Long:  "Add a server to the pipeline. Give a registry name, a URL, a package, a plugin, a command or a snippet.\n`mcpipe run` then writes it to your clients.",
		Example: `  mcpipe add io.github.upstash/context7
  mcpipe add https://mcp.example.com/mcp --token-env EXAMPLE_TOKEN
  mcpipe add npm:@modelcontextprotocol/server-filesystem -- ./docs
  mcpipe add pip:mcp-server-time        # or nuget:NAME, docker:IMAGE
  mcpipe add context7@anthropics/claude-plugins-official
  mcpipe add db --env DB_URL -- node tools/db.js
  mcpipe add --local -                  # paste a snippet from a README, for you alone`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, o.Words = args[:dash], args[dash:]
			}
			if len(args) > 1 || len(args)+len(o.Words) == 0 {
				return usagef("name one server to add; a command, or a package's arguments, go after --")
			}
			o.Ref = cmp.Or(args...)
			if len(o.Words) > 0 && o.Ref != "" && o.Ref != "-" && !strings.ContainsAny(o.Ref, ":/") {
				if o.Name != "" {
					return usagef("name the server once, before the -- or with --name")
				}
				o.Name = o.Ref
				o.Ref = ""
			}
			return nil
		},
		PreRunE: func(*cobra.Command, []string) error {
			if !slices.Contains([]string{"", "http", "sse"}, o.Transport) {
				return usagef("--transport must be http or sse")
			}
			return cmp.Or(parseSettings("--set", values, &o.Choices.Values), parseSettings("--set-env", variables, &o.Choices.Variables), checkRegistryFlags(o.From))
		},
	}
	cmd.RunE = c.onPipeline(&o.Path, func(ctx context.Context, _ []string) error {
		if term.IsTerminal(int(c.stdin.Fd())) && term.IsTerminal(int(c.terminal.Fd())) && !c.json {
			o.Ask = c.asker(ctx)
		}
		var err error
		o.Snippet, err = c.readSnippet(ctx, o.Ref)
		if err != nil {
			return err
		}
		added, err := app.Add(ctx, c.env, o)
		if err != nil {
			return err
		}
		c.report(added.Diagnostics)
		if !c.json {
			c.printAdded(added)
		}
		if o.Ask != nil && len(added.Servers) > 0 && !cmd.Flags().Changed("probe") {
			answer, _ := o.Ask("Start it once now, to list its tools? [y/N] ") // no answer means no
			probe = strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
		}
		if probe && len(added.Servers) > 0 {
			err = c.probeAdded(ctx, cmp.Or(o.From.Timeout, time.Minute), &added)
		}
		switch {
		case c.json:
			return cmp.Or(c.printJSON(added), err)
		case err != nil && o.Local:
			c.hint("The block is saved all the same. `mcpipe remove --local %s` takes it out.", added.Name)
		case err != nil:
			c.hint("The block is saved all the same. `mcpipe remove %s` takes it out.", added.Name)
		case added.HasTargets:
			c.hintAtRun()
		default:
			c.hint("Next: add a target, such as `target \"claude-code\" {}`, and run `mcpipe run`.")
		}
		return err
	})
	flags := cmd.Flags()
	flags.StringVar(&o.Name, "name", "", "the server's `NAME` (default: from REF)")
	flags.BoolVar(&probe, "probe", false, "start the server once and list its tools (default: ask on a terminal)")
	flags.StringArrayVarP(&o.Env, "env", "e", nil, "for a package or command: `NAME=VALUE`, or NAME to pass your variable on")
	flags.BoolVar(&o.Checker.Skip, "no-check", false, "for a package: trust the given version, and ask no package manager")
	flags.StringArrayVarP(&o.Headers, "header", "H", nil, "for a URL: a header, as `NAME:VALUE`")
	flags.StringVar(&o.TokenEnv, "token-env", "", "for a URL: the `VARIABLE` that holds a bearer token")
	flags.StringVar(&o.Transport, "transport", "", "for a URL: `KIND` http or sse")
	flags.StringArrayVar(&values, "set", nil, "for a registry server or plugin: `SETTING=VALUE`")
	flags.StringArrayVar(&variables, "set-env", nil, "for a registry server or plugin: `SETTING=VARIABLE`")
	flags.StringVar(&o.Choices.Prefer, "prefer", "", "for a registry server: `KIND` remote, package, npm, pypi, nuget, oci or mcpb")
	addRegistryFlags(cmd, &o.From)
	addLocalFlag(cmd, &o.Local)
	c.addJSONFlag(cmd)
	return cmd
}

func parseSettings(flag string, pairs []string, settings *map[string]string) error {
	*settings = map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return usagef("%s takes a setting's name, an equals sign and the rest", flag)
		}
		(*settings)[name] = value
	}
	return nil
}

// asker reads answers from the terminal, and gives up when the user interrupts.
func (c *cli) asker(ctx context.Context) func(string) (string, error) {
	lines := bufio.NewReader(c.stdin)
	return func(question string) (string, error) {
		fmt.Fprint(c.terminal, question)
		line, err := interruptible(ctx, func() ([]byte, error) { return lines.ReadBytes('\n') })
		return strings.TrimSpace(line), err
	}
}

// readSnippet returns nil unless ref is "-", or names a file. A registry's name has a slash too, so a missing file is told by its extension.
func (c *cli) readSnippet(ctx context.Context, ref string) (*snippet.Snippet, error) {
	pasted := &snippet.Snippet{Name: ref, Clients: clients.All()}
	input := c.stdin
	info, err := os.Stat(ref)
	switch {
	case ref == "-":
		pasted.Name = "stdin"
		if term.IsTerminal(int(c.stdin.Fd())) {
			c.hint("Paste the snippet, then press Ctrl-D on a line of its own (on Windows, Ctrl-Z and Enter).")
		}
	case err == nil && !info.IsDir(),
		!strings.Contains(ref, ":") && !install.IsPlugin(ref) && slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml", ".md"}, filepath.Ext(ref)):
		input, err = os.Open(ref)
		if err != nil {
			return nil, sdk.Diagnostic{Severity: sdk.Error, Summary: "cannot read the snippet: " + err.Error(), Remedy: "Check the path."}
		}
		defer input.Close()
	default:
		return nil, nil
	}
	text, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(input, syntax.MaxSize+1)) })
	pasted.Text = []byte(text)
	return pasted, err
}

func (c *cli) printAdded(added app.Added) {
	c.printf("Added to %s:\n\n%s\n\n", c.shortPath(added.File), printable.Text(added.Block))
	if len(added.Servers) == 0 {
		c.printf("It adds no server.\n")
	}
	for _, server := range added.Servers {
		subject, verb := "It", "runs"
		if len(added.Servers) > 1 {
			subject = server.Name
		}
		if server.URL != "" {
			verb = "connects to"
		}
		c.printf("%s %s: %s\n", printable.Text(subject), verb, printable.Text(server.Endpoint()))
	}
}

func (c *cli) probeAdded(ctx context.Context, timeout time.Duration, added *app.Added) error {
	report, err := app.ProbeAdded(ctx, c.env, *added, pipeline.ProbeOptions{Timeout: timeout, Progress: c.probeProgress()})
	if err != nil {
		return err
	}
	added.Diagnostics = append(added.Diagnostics, report.Diagnostics...)
	added.Probes = report.Servers
	added.Probe = &report.Servers[0]
	if !c.json {
		c.printf("\n")
		c.printProbed(report.Servers, true)
	}
	return c.conclude(report.Diagnostics)
}
