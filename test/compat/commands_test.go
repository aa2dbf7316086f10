//go:build external

package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^(?:  (-\w), |      )(--[\w-]+)`)
)

func commandsAreTaken(t *testing.T, p *project) {
	commands := p.commandTree(nil)
	var lines [][]string
	for _, command := range commands {
		lines = append(lines, p.flagLines(command)...)
	}
	// A walk that misread the help would otherwise pass.
	testkit.Contains(t, fmt.Sprint(lines), "[plugin new --help --sdk=x]", "[add --help -H=x]", "[run --help --watch]")
	testkit.Contains(t, p.run(0, "completion", "bash"), "__complete")

	p.upgrade()
	for _, command := range commands[1:] {
		// An unknown subcommand gets its parent's help, and exit code 0.
		if p.help(command) == p.help(command[:len(command)-1]) {
			t.Errorf("the command %q is gone", command)
		}
	}
	for _, line := range lines {
		output, err := p.command(line...).CombinedOutput()
		if err != nil {
			t.Errorf("mcpipe %q is no longer taken: %s", line, output)
		}
	}
	// No help lists these, but installed completion scripts call them.
	for _, hidden := range []string{"__complete", "__completeNoDesc"} {
		testkit.Contains(t, p.run(0, hidden, "ru"), "run")
	}
}

func (p *project) help(command []string) string {
	p.t.Helper()
	return p.run(0, slices.Concat(command, []string{"--help"})...)
}

// commandTree lists a command, and then all below it.
func (p *project) commandTree(command []string) [][]string {
	tree := [][]string{command}
	for _, child := range commandLine.FindAllStringSubmatch(p.help(command), -1) {
		tree = append(tree, p.commandTree(slices.Concat(command, child[1:]))...)
	}
	return tree
}

// flagLines gives a command line for each long and short flag of a command.
func (p *project) flagLines(command []string) [][]string {
	var lines [][]string
	_, flags, _ := strings.Cut(p.help(command), "\nFlags:\n")
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		for _, flag := range match[1:] {
			if flag != "" {
				lines = append(lines, p.lineWith(command, flag))
			}
		}
	}
	return lines
}

// lineWith finds a value that the flag takes. With --help, flags are parsed and nothing is done.
func (p *project) lineWith(command []string, flag string) []string {
	for _, value := range []string{"", "=x", "=1s", "=1"} {
		line := slices.Concat(command, []string{"--help", flag + value})
		if p.command(line...).Run() == nil {
			return line
		}
	}
	p.t.Fatalf("found no value for %s of %q", flag, command)
	return nil
}
