package main

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
)

// newSwitchCommand makes enable or disable.
func newSwitchCommand(c *cli, name, short string, enabled bool) *cobra.Command {
	options := app.SwitchOptions{Enabled: enabled}
	cmd := &cobra.Command{
		Use:               name + " NAME...",
		Short:             short,
		Example:           "  mcpipe " + name + " db docs\n  mcpipe " + name + " jira --local  # for you alone",
		Args:              takes(1, math.MaxInt),
		ValidArgsFunction: c.completeNames(serverNames),
	}
	cmd.RunE = c.onPipeline(&options.Path, func(ctx context.Context, names []string) error {
		options.Names = names
		edited, err := app.Switch(ctx, c.env, options)
		if err != nil {
			return err
		}
		if !c.json {
			c.printSwitched(edited, enabled)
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
	addLocalFlag(cmd, &options.Local)
	c.addJSONFlag(cmd)
	return cmd
}

func addLocalFlag(cmd *cobra.Command, local *bool) {
	cmd.Flags().BoolVar(local, "local", false, "for you alone: edit pipeline.local.hcl, and have git ignore it")
}

func (c *cli) printSwitched(edited app.Edited, enabled bool) {
	state := "off"
	if enabled {
		state = "on"
	}
	if len(edited.Servers) > 0 {
		c.printf("Switched %s in %s: %s\n", state, c.shortPath(edited.File), strings.Join(edited.Servers, ", "))
	}
	if len(edited.Unchanged) > 0 {
		c.printf("Already %s: %s\n", state, strings.Join(edited.Unchanged, ", "))
	}
}
