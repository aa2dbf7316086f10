package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// version is what Go stamped the build with: a tag, or a commit's pseudo-version.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "devel"
}

func newVersionCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print mcpipe's version",
		Example: `  mcpipe version`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			versions := struct {
				app.Envelope
				Mcpipe         string `json:"mcpipe"`
				PluginProtocol int    `json:"plugin_protocol"`
			}{app.NewEnvelope(nil), c.env.Version, pluginv1.ProtocolVersion}
			return c.printResult(versions, func() { c.printf("mcpipe %s (plugin protocol %d)\n", versions.Mcpipe, versions.PluginProtocol) })
		},
	}
	c.addJSONFlag(cmd)
	return cmd
}
