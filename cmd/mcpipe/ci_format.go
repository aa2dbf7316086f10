package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/internal/annotate"
	"github.com/mcpipe/mcpipe/internal/printable"
)

const (
	formatSARIF  = "sarif"
	formatGitHub = "github"
)

// ciFormat is --format. While it is set, stdout carries that format, and all that is for people goes to stderr.
type ciFormat struct {
	name    string
	command string
	printed bool
	stderr  io.Writer
}

// formatFlag is --format of one command.
type formatFlag struct {
	*ciFormat
	cmd *cobra.Command
}

func (f formatFlag) String() string { return f.name }

func (formatFlag) Type() string { return "string" }

func (f formatFlag) Set(name string) error {
	if name != formatSARIF && name != formatGitHub {
		return errors.New("it must be sarif or github")
	}
	f.name = name
	f.command = f.cmd.CommandPath()
	return nil
}

// Write passes whole lines on to stderr. A CI job's log must get no command from a server's name or text.
func (f *ciFormat) Write(lines []byte) (int, error) {
	if f.name == "" {
		return f.stderr.Write(lines)
	}
	_, err := io.WriteString(f.stderr, annotate.Defuse(string(lines)))
	return len(lines), err
}

// withFormatFlag adds --format to a command that has --json.
func (c *cli) withFormatFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(formatFlag{c.format, cmd}, "format", "print the result for CI, as `sarif|github`; the report for people goes to stderr")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{formatSARIF, formatGitHub}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

// printFormatted prints a result in the chosen format, once.
func (c *cli) printFormatted(r result) error {
	if c.format.name == "" || c.format.printed {
		return nil
	}
	c.format.printed = true
	report := c.annotations(r)
	mask := func(text string) string { return printable.Text(c.env.Secrets.Hide(text)) }
	for i, item := range report.Items {
		report.Items[i].Summary = mask(item.Summary)
		report.Items[i].Remedy = mask(item.Remedy)
	}
	if c.format.name == formatGitHub {
		_, err := io.WriteString(c.stdout, report.GitHub())
		return err
	}
	log, err := report.SARIF()
	if err != nil {
		return err
	}
	return c.printJSON(log)
}
