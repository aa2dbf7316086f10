package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/internal/printable"
)

// completeNames offers a shell some of the pipeline's names, less those that are already on the line.
func (c *cli) completeNames(pick func(pipeline.Names) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		_ = c.applyGlobal() // the flags of a line that is being completed are parsed after setUp
		path, err := c.pipelinePath()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return offer(pick(pipeline.KnownNames(cmd.Context(), c.env.Pipeline(path))), args)
	}
}

func serverNames(names pipeline.Names) []string { return names.Servers }

func profileNames(names pipeline.Names) []string { return names.Profiles }

// blockNames are those that remove takes, and pinnedNames those that update takes.
func blockNames(names pipeline.Names) []string { return names.Blocks }

func pinnedNames(names pipeline.Names) []string {
	return slices.Concat(names.Servers, names.Blocks, names.Includes)
}

func (c *cli) completeSecrets(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	stored, _ := app.ListSecrets(c.env) // a shell has no place for an error
	var names []string
	for _, secret := range stored.Secrets {
		names = append(names, secret.Name)
	}
	return offer(names, args)
}

// offer sorts names, and drops those that are taken. A shell may paste part of a name unquoted,
// so it also drops those with control characters or shell operators.
func offer(names, taken []string) ([]string, cobra.ShellCompDirective) {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == "" || name != printable.Line(name) || strings.ContainsAny(name, "$`;&|<>()") || slices.Contains(taken, name)
	}), cobra.ShellCompDirectiveNoFileComp
}

// firstOnly completes a command's first argument, and none after it.
func firstOnly(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

// completeFlags completes the flags that mean the same in every command that has them.
func (c *cli) completeFlags(root *cobra.Command) {
	choices := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	// A flag may take a name that is also an argument.
	names := func(pick func(pipeline.Names) []string) cobra.CompletionFunc {
		return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return c.completeNames(pick)(cmd, nil, prefix)
		}
	}
	targets := names(func(names pipeline.Names) []string { return names.Targets })
	byFlag := map[string]cobra.CompletionFunc{
		"target":    targets,
		"as":        targets,
		"profile":   names(profileNames),
		"log-level": choices("trace", "debug", "info", "warn", "error", "off"),
		"transport": choices("http", "sse"),
	}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		for flag, complete := range byFlag {
			if command.Flags().Lookup(flag) != nil || command.PersistentFlags().Lookup(flag) != nil {
				_ = command.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that has its own
			}
		}
	}
}
