package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// result is what a call of package app returns.
type result interface{ Messages() sdk.Diagnostics }

// show ends a command with the outcome of its call: the error, or else the result and then its diagnostics.
func (c *cli) show(r result, err error, printText func()) error {
	if err == nil {
		err = c.printResult(r, printText)
	}
	if err != nil {
		return err
	}
	return c.conclude(r.Messages())
}

// showAfterDiagnostics is show for a command whose last line tells the user what to do next.
func (c *cli) showAfterDiagnostics(r result, err error, printText func()) error {
	if err != nil {
		return err
	}
	c.report(r.Messages())
	return c.printResult(r, printText)
}

func (c *cli) printResult(r result, printText func()) error {
	if c.json {
		return c.printJSON(r)
	}
	printText()
	return c.printFormatted(r)
}

// printJSON prints a result with the secrets in its strings masked, and a terminal's control characters escaped.
func (c *cli) printJSON(result any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	c.printedJSON = true
	shown := text.String()
	if !c.unmasked {
		shown = c.env.Secrets.HideInJSON(shown)
	}
	_, err := io.WriteString(c.stdout, printable.JSON(shown))
	return err
}

// printf prints part of a result, with secrets masked.
func (c *cli) printf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if c.format.name != "" {
		fmt.Fprint(c.stderr, text)
		return
	}
	if !c.unmasked {
		text = c.env.Secrets.Hide(text)
	}
	_, _ = io.WriteString(c.stdout, text) // a closed pipe ends the process by itself
}

// hint prints a line for people that is no part of the result.
func (c *cli) hint(format string, args ...any) { fmt.Fprintf(c.stderr, format+"\n", args...) }

// table lines rows up in columns.
func table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\t", " ", "\n", " ")
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine.Replace(printable.Text(cell))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // writing to a builder cannot fail
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// colour is a terminal's code for a style.
type colour string

const (
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

func isTerminal(stream *os.File) bool {
	return term.IsTerminal(int(stream.Fd())) && os.Getenv("TERM") != "dumb"
}

// painter returns a function that colours text, if the stream is a terminal that wants it.
func painter(stream *os.File) func(colour, string) string {
	if !isTerminal(stream) || os.Getenv("NO_COLOR") != "" {
		return func(_ colour, text string) string { return text }
	}
	return func(c colour, text string) string { return "\x1b[" + string(c) + "m" + text + "\x1b[0m" }
}

func severityLabel(paint func(colour, string) string, severity sdk.Severity) string {
	switch severity {
	case sdk.Error:
		return paint(red, "Error:")
	case sdk.Warning:
		return paint(yellow, "Warning:")
	default:
		return paint(cyan, "Note:")
	}
}

// report prints diagnostics on stderr, each once.
func (c *cli) report(diagnostics sdk.Diagnostics) {
	paint := painter(c.terminal)
	seen := map[sdk.Diagnostic]bool{}
	var text strings.Builder
	for _, diagnostic := range diagnostics {
		if seen[diagnostic] {
			continue
		}
		seen[diagnostic] = true
		diagnostic.File = c.shortPath(diagnostic.File)
		fmt.Fprintln(&text, severityLabel(paint, diagnostic.Severity), printable.Text(diagnostic.Error()))
		if diagnostic.Remedy != "" {
			fmt.Fprintln(&text, " ", strings.ReplaceAll(printable.Text(diagnostic.Remedy), "\n", "\n  "))
		}
	}
	fmt.Fprint(c.stderr, text.String())
}

// conclude reports diagnostics, and fails the command if there is an error among them.
func (c *cli) conclude(diagnostics sdk.Diagnostics) error {
	c.report(diagnostics)
	if diagnostics.HasErrors() {
		return errFailed
	}
	return nil
}

// shortPath shows a path from the working folder if it is in the project, else from the home folder.
// Such a path has slashes on every system, as in a pipeline and in what git prints.
func (c *cli) shortPath(path string) string {
	if relpath.Within(c.root, path) && !c.global {
		here, _ := config.WorkingFolder() // without it, the path stays absolute
		if relative, _ := relpath.From(here, path); relative != "" && !strings.HasPrefix(relative, "../../..") {
			return relative
		}
	}
	if relative, inHome := relpath.From(c.env.Dirs.Home, path); inHome {
		return filepath.ToSlash(filepath.Join("~", relative))
	}
	return path
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func (c *cli) hintAtRun() { c.hint("Next: `%s` writes it to your clients.", c.commandLine("run")) }

func indent(text, margin string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString(margin + line)
	}
	return indented.String()
}
