package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
)

func newUseCommand(c *cli) *cobra.Command {
	options := pipeline.RunOptions{ProbeProgress: c.probeProgress()}
	var none, noRun bool
	cmd := &cobra.Command{
		Use:   "use [PROFILE]",
		Short: "Choose a profile and run, or list the profiles",
		Long:  "Choose a profile for this checkout, and run. The choice is yours alone: no file that git tracks changes.\nWith no name, list the profiles.",
		Example: `  mcpipe use
  mcpipe use prod
  mcpipe use --none`,
		ValidArgsFunction: firstOnly(c.completeNames(profileNames)),
		Args:              takes(0, 1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if none && len(args) > 0 {
				return usagef("name a profile or give --none, not both")
			}
			return nil
		},
		RunE: c.onPipeline(&options.Path, func(ctx context.Context, args []string) error {
			name := cmp.Or(args...)
			if name == "" && !none {
				list, err := app.Profiles(ctx, c.env, options.Path)
				return c.show(list, err, func() { c.printf("%s", profileTable(list)) })
			}
			if noRun {
				chosen, err := app.ChooseProfile(ctx, c.env, options.Path, name)
				return c.showAfterDiagnostics(chosen, err, c.hintAtRun)
			}
			return c.showRun(app.Use(ctx, c.env, options, name))
		}),
	}
	cmd.Flags().BoolVar(&none, "none", false, "forget the profile")
	addNoRunFlag(cmd, &noRun)
	c.addJSONFlag(cmd)
	return cmd
}

func profileTable(list app.ProfileList) string {
	if len(list.Profiles) == 0 {
		return "The pipeline has no profiles. Add a block such as profile \"minimal\" { servers = [\"db\"] }.\n"
	}
	rows := [][]string{{"PROFILE", "SERVERS", "PLACE"}}
	for _, profile := range list.Profiles {
		name := profile.Name
		if name == list.Remembered {
			name += " (in use)"
		}
		servers := "all"
		if profile.Servers != nil {
			servers = cmp.Or(strings.Join(profile.Servers, ", "), "none")
		}
		rows = append(rows, []string{name, servers, fmt.Sprintf("%s:%d", profile.File, profile.Line)})
	}
	return table(rows)
}
