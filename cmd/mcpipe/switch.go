package main

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/internal/printable"
)

// newSwitchCommand makes enable or disable.
func newSwitchCommand(c *cli, name, short string, enabled bool) *cobra.Command {
	options := app.SwitchOptions{Enabled: enabled}
	var tools []string
	var noRun bool
	cmd := &cobra.Command{
		Use:               name + " NAME...",
		Short:             short,
		Example:           "  mcpipe " + name + " db docs\n  mcpipe " + name + " jira --local  # for you alone\n  mcpipe " + name + " db --tool drop_table",
		Args:              takes(1, math.MaxInt),
		ValidArgsFunction: c.completeNames(serverNames),
	}
	cmd.RunE = c.onPipeline(&options.Path, func(ctx context.Context, names []string) error {
		options.Names = names
		edited, err := c.switchServersOrTools(ctx, options, tools)
		if err != nil {
			return err
		}
		if !c.json {
			c.printSwitched(edited, enabled, tools)
		}
		if noRun {
			alone := struct {
				app.Envelope
				Edit app.Edit `json:"edit"`
			}{edited.Envelope, edited.Edit}
			return c.showAfterDiagnostics(alone, nil, c.hintAtRun)
		}
		changes, err := app.Run(ctx, c.env, pipeline.RunOptions{Path: options.Path, ProbeProgress: c.probeProgress()})
		if err != nil {
			c.report(edited.Diagnostics)
			return err
		}
		changes.Diagnostics = append(edited.Diagnostics, changes.Diagnostics...)
		both := struct {
			app.Changes
			Edit app.Edit `json:"edit"`
		}{changes, edited.Edit}
		return c.show(both, nil, func() { c.printRun(changes) })
	})
	cmd.Flags().StringArrayVar(&tools, "tool", nil, "switch this `TOOL` of the server, and not the server (may be repeated)")
	addLocalFlag(cmd, &options.Local)
	addNoRunFlag(cmd, &noRun)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) switchServersOrTools(ctx context.Context, options app.SwitchOptions, tools []string) (app.Edited, error) {
	if len(tools) == 0 {
		return app.Switch(ctx, c.env, options)
	}
	if len(options.Names) > 1 {
		return app.Edited{}, usagef("--tool goes with one server")
	}
	return app.SetToolFilter(ctx, c.env, app.ToolFilterOptions{
		Path: options.Path, Name: options.Names[0], Tools: tools, Enabled: options.Enabled, Local: options.Local,
	})
}

func (c *cli) printSwitched(edited app.Edited, enabled bool, tools []string) {
	which := ""
	if len(tools) > 0 {
		which = printable.Line(strings.Join(tools, ", ")) + " of "
	}
	state := "off"
	if enabled {
		state = "on"
	}
	if len(edited.Servers) > 0 {
		c.printf("Switched %s in %s: %s%s\n", state, c.shortPath(edited.File), which, strings.Join(edited.Servers, ", "))
	}
	if len(edited.Unchanged) > 0 {
		c.printf("Already %s: %s%s\n", state, which, strings.Join(edited.Unchanged, ", "))
	}
	if len(tools) > 0 && len(edited.Servers) > 0 {
		c.hint("The server was not asked for its tools. `mcpipe probe %s` warns of a name that it lacks.", edited.Servers[0])
	}
}
