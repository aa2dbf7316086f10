package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/authoring/scaffold"
	"github.com/mcpipe/mcpipe/internal/plugincheck"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

func newPluginCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugin",
		Short: "List, write and check loaders and emitters",
		Example: `  mcpipe plugin list
  mcpipe plugin new loader acme --sdk ~/mcpipe`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPluginListCommand(c), newPluginNewCommand(c), newPluginTestCommand(c))
	return cmd
}

func newPluginNewCommand(c *cli) *cobra.Command {
	var clone, dir string
	cmd := &cobra.Command{
		Use:       "new loader|emitter NAME",
		Short:     "Make the Go module of a new plugin",
		Example:   "  mcpipe plugin new loader acme --sdk ~/mcpipe",
		Args:      takes(2, 2),
		ValidArgs: []string{string(sdk.KindLoader), string(sdk.KindEmitter)},
		RunE: func(_ *cobra.Command, args []string) error {
			module := scaffold.Module{Kind: sdk.Kind(args[0]), Name: args[1]}
			folder, err := app.NewPlugin(module, clone, dir)
			if err == nil {
				c.printf("Made the %s %q in %s. In that folder, run:\n\n  go test ./...\n  go build\n  mcpipe plugin test -- ./%s\n", module.Kind, module.Name, folder, module.Program())
			}
			return err
		},
	}
	cmd.Flags().StringVar(&clone, "sdk", "", "the `PATH` of a clone of mcpipe (default: the one that this program was built from)")
	cmd.Flags().StringVar(&dir, "dir", "", "the `FOLDER` to make (default: mcpipe-KIND-NAME)")
	return cmd
}

func newPluginTestCommand(c *cli) *cobra.Command {
	var options app.CheckPluginOptions
	cmd := &cobra.Command{
		Use:   "test {-- COMMAND... | loader NAME | emitter NAME}",
		Short: "Check that a plugin, in any language, follows the rules",
		Example: "  mcpipe plugin test -- ./mcpipe-emitter-acme\n" +
			"  mcpipe plugin test --option url=http://localhost:8080 -- node plugin.js\n" +
			"  mcpipe plugin test emitter cursor",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch dash := cmd.ArgsLenAtDash(); {
			case dash == 0 && len(args) > 0:
				options.Command = args
			case dash < 0 && len(args) == 2 && (args[0] == string(sdk.KindLoader) || args[0] == string(sdk.KindEmitter)):
				options.Kind, options.Name = sdk.Kind(args[0]), args[1]
				options.Path, err = c.optionalPipelinePath()
			default:
				err = usagef("give the plugin's command after --, or its kind and name")
			}
			if err != nil {
				return err
			}
			result, err := app.CheckPlugin(cmd.Context(), c.env, options)
			err = c.show(result, err, func() { c.printChecks(result) })
			if err == nil && result.Failed() {
				return errFailed
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Options, "option", nil, "set an option, as `NAME=VALUE`; the value is JSON unless the option is text")
	flags.StringVar(&options.BlockPath, "path", "", "the block's `PATH`")
	flags.StringVar(&options.Scope, "scope", "", "check only this `SCOPE`")
	flags.StringVar(&options.Label, "label", "", "the block's second `LABEL`")
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) printChecks(result app.PluginChecks) {
	paint := painter(c.stdout)
	colours := map[plugincheck.Status]colour{plugincheck.Passed: green, plugincheck.Failed: red, plugincheck.Skipped: yellow}
	c.printf("%s %s\n", result.Kind, printable.Text(strings.TrimSpace(result.Name+" "+result.PluginVersion)))
	for _, check := range result.Checks {
		c.printf("  %s %s\n", paint(colours[check.Status], string(check.Status)), check.Name)
		for _, detail := range check.Details {
			c.printf("      %s\n", strings.ReplaceAll(printable.Text(detail), "\n", "\n      "))
		}
	}
}

func newPluginListCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [NAME]",
		Short: "List the plugins with their options, or explain those of one name",
		Example: `  mcpipe plugin list
  mcpipe plugin list github`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := c.optionalPipelinePath()
			if err != nil {
				return err
			}
			format := pluginTable
			if len(args) == 1 {
				format = pluginDetails
			}
			list, err := app.ListPlugins(cmd.Context(), c.env, path, args...)
			return c.show(list, err, func() { c.printf("%s", format(list.Plugins)) })
		},
	}
	c.addJSONFlag(cmd)
	return cmd
}

func pluginTable(plugins []app.PluginView) string {
	rows := [][]string{{"KIND", "NAME", "VERSION", "FROM", "OPTIONS"}}
	for _, plugin := range plugins {
		var names []string
		for _, option := range plugin.Options {
			names = append(names, option.Name)
		}
		rows = append(rows, []string{string(plugin.Kind), plugin.Name, cmp.Or(plugin.Version, "-"), string(plugin.Origin), cmp.Or(strings.Join(names, ", "), "-")})
	}
	return table(rows)
}

func pluginDetails(plugins []app.PluginView) string {
	var sections []string
	for _, plugin := range plugins {
		facts := [][]string{{"  from", strings.Join(append([]string{string(plugin.Origin)}, plugin.Command...), " ")}, {"  scopes", strings.Join(plugin.Scopes, ", ")}}
		if len(plugin.Env) > 0 {
			facts = append(facts, []string{"  variables", strings.Join(plugin.Env, ", ")})
		}
		var options [][]string
		for _, option := range plugin.Options {
			kind := string(option.Type)
			if option.Required {
				kind += ", required"
			}
			options = append(options, []string{"    " + option.Name, kind, option.Description})
		}
		if options != nil {
			facts = append(facts, []string{"  options"})
		}
		heading := fmt.Sprintf("%s %s %s\n  %s\n", plugin.Kind, plugin.Name, plugin.Version, plugin.Summary)
		sections = append(sections, printable.Text(heading)+table(facts)+table(options))
	}
	return strings.Join(sections, "\n")
}
