package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func addLocalFlag(cmd *cobra.Command, local *bool) {
	cmd.Flags().BoolVar(local, "local", false, "for you alone: edit pipeline.local.hcl, and have git ignore it")
}

func addNoRunFlag(cmd *cobra.Command, noRun *bool) {
	cmd.Flags().BoolVar(noRun, "no-run", false, "save the choice, and write no client's file yet")
}

func (c *cli) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.json, "json", false, "print the result as JSON")
}

func checkTimeout(cmd *cobra.Command, timeout time.Duration) error {
	if cmd.Flags().Changed("timeout") && timeout <= 0 {
		return usagef("--timeout must be more than zero")
	}
	return nil
}

func refuseNegative[N ~int | ~int64](flag string, value N) error {
	if value < 0 {
		return usagef("%s cannot be negative", flag)
	}
	return nil
}

// takes checks the number of a command's arguments, and shows their names when it is wrong.
func takes(fewest, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) < fewest:
			return usagef("an argument is missing: write `%s`", usage)
		case len(args) > most:
			return usagef("there are too many arguments: write `%s`", usage)
		}
		return nil
	}
}
