package main

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func newTestRoot() *cobra.Command { return newRootCommand(newCLI(os.Stdin, os.Stdout, os.Stderr)) }

// parseExample checks a line's flags and arguments as cobra does before it runs the command.
func parseExample(line string) (*cobra.Command, error) {
	line = regexp.MustCompile(` +[#<>] .*`).ReplaceAllString(line, "")
	var words []string
	for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1) {
		words = append(words, strings.Trim(word, "'"))
	}
	if len(words) == 0 || words[0] != "mcpipe" {
		return nil, usagef("this is no mcpipe command")
	}
	command, rest, err := newTestRoot().Find(words[1:])
	if err != nil {
		return nil, err
	}
	if err := command.ParseFlags(rest); err != nil {
		return nil, err
	}
	return command, cmp.Or(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for commands := []*cobra.Command{newTestRoot()}; len(commands) > 0; {
		command := commands[0]
		commands = slices.Concat(commands[1:], command.Commands())
		if command.Example == "" {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(command.Example) {
			shown, err := parseExample(strings.TrimSpace(line))
			if err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			} else if !strings.HasPrefix(shown.CommandPath(), command.CommandPath()) {
				t.Errorf("%s has the example of another command: %s", command.CommandPath(), line)
			}
		}
	}
}

func TestWrongExamplesAreRefused(t *testing.T) {
	for _, line := range []string{"mcpipe rnu", "mcpipe run --nope", "mcpipe explain", "mcpipe run -r --watch", "mcpipe probe --timeout soon", "run"} {
		if _, err := parseExample(line); err == nil {
			t.Errorf("%q passes", line)
		}
	}
}

func TestEveryCommandIsInAGroup(t *testing.T) {
	if !newTestRoot().AllChildCommandsHaveGroup() {
		t.Error("a command has no group: add it with addGroup")
	}
}
