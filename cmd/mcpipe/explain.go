package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/printable"
)

func newExplainCommand(c *cli) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:               "explain NAME",
		Short:             "Show where a server came from, and what each target gets",
		Example:           `  mcpipe explain db`,
		Args:              takes(1, 1),
		ValidArgsFunction: firstOnly(c.completeNames(serverNames)),
		RunE: c.onPipeline(&path, func(ctx context.Context, args []string) error {
			explanation, err := app.Explain(ctx, c.env, path, args[0])
			return c.show(explanation, err, func() { c.printf("%s", c.explanationText(explanation)) })
		}),
	}
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) explanationText(e app.Explanation) string {
	paint := painter(c.stdout)
	s := e.Server
	var text strings.Builder
	section := func(title string, rows [][]string) {
		fmt.Fprintf(&text, "%s\n%s\n", paint(bold, printable.Text(title)), indent(table(rows), "  "))
	}
	rows := [][]string{{string(s.Transport), s.Endpoint()}}
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	addEach := func(label, separator string, values map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			rows = append(rows, []string{label, key + separator + values[key]})
		}
	}
	add("description", s.Description)
	add("cwd", s.Cwd)
	addEach("env", "=", s.Env)
	add("env_file", s.EnvFile)
	addEach("header", ": ", s.Headers)
	add("headers_helper", s.HeadersHelper)
	add("timeout", s.Timeout)
	add("start", s.Start)
	add("idle_timeout", s.IdleTimeout)
	if s.Shared {
		add("shared", "true")
	}
	if s.Tools != nil {
		add("tools", fmt.Sprintf("%q", s.Tools))
	}
	add("exclude_tools", strings.Join(s.ExcludeTools, ", "))
	if !s.Enabled {
		add("enabled", "false")
	}
	section(s.Name, rows)

	rows = nil
	for _, replaced := range e.Replaced {
		rows = append(rows, []string{"replaced", sourceLabel(replaced.Source), replaced.Source.Place(), replaced.Endpoint()})
	}
	rows = append(rows, []string{"wins", sourceLabel(s.Source), s.Source.Place()})
	addEach("", ": ", s.Source.Details)
	for _, override := range s.Overrides {
		rows = append(rows, []string{"override", override.Layer, override.Place(), override.Field})
	}
	section("Definitions", rows)

	if e.Plugin != nil {
		rows = nil
		add("skills", strings.Join(e.Plugin.Skills, ", "))
		add("not carried", e.Plugin.Left())
		section("Also in the plugin "+e.Plugin.Name, rows)
	}

	gets := map[string]string{"native": "a native entry", "bridge": "a bridge", "gateway": "it through the gateway", "nothing": "nothing"}
	for _, target := range e.Targets {
		heading := target.Name + " gets " + gets[target.Gets]
		if target.File != "" {
			heading += " in " + c.shortPath(target.File)
		}
		if target.Personal {
			heading += ", with your choices"
		}
		fmt.Fprintln(&text, paint(bold, printable.Text(heading)))
		for _, reason := range target.Reasons {
			fmt.Fprintln(&text, "  why:", printable.Text(reason))
		}
		if target.Missed != "" {
			fmt.Fprintln(&text, "  your choice does not arrive: the server is", printable.Text(target.Missed))
		}
		if target.Rendered != "" {
			text.WriteString(indent(printable.Text(target.Rendered)+"\n", "  "))
		}
	}
	return text.String()
}

// sourceLabel names a definition's layer, and its source unless that is a server block.
func sourceLabel(source app.SourceView) string {
	switch config.OwnSource {
	case source.Layer:
		return source.Name
	case source.Name:
		return source.Layer
	}
	return source.Layer + "/" + source.Name
}
