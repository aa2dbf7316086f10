package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/mcp/holder"
	"github.com/mcpipe/mcpipe/internal/printable"
)

// runHolder is the whole of the background process that bridges start for shared servers.
func runHolder(ctx context.Context, dir, socket string) int {
	if holder.Run(ctx, dir, socket, version(), os.Stdout) != nil {
		return int(errFailed)
	}
	return 0
}

func newPsCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ps",
		Short:   "List the shared servers that are running",
		Example: `  mcpipe ps`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			held, err := app.Held(cmd.Context(), c.env)
			return c.show(held, err, func() { c.printHeld(held) })
		},
	}
	c.addJSONFlag(cmd)
	return cmd
}

const nothingHeld = "No shared server is running.\n"

func (c *cli) printHeld(held app.HeldServers) {
	if len(held.Servers) == 0 {
		c.printf(nothingHeld)
		return
	}
	rows := [][]string{{"NAME", "PID", "STATUS", "CLIENTS", "UP", "FOLDER"}}
	for _, server := range held.Servers {
		pid := "-"
		if server.PID != 0 {
			pid = strconv.Itoa(server.PID)
		}
		status := strings.ReplaceAll(server.Status, "_", " ")
		if server.Busy && server.PID != 0 {
			status = "busy"
		}
		up := time.Since(server.Since).Round(time.Second).String()
		rows = append(rows, []string{server.Name, pid, status, strconv.Itoa(server.Clients), up, c.shortPath(server.Dir)})
	}
	c.printf("%s\nHeld by process %d, mcpipe %s.\n", table(rows), held.Holder.PID, printable.Line(held.Holder.Version))
}

func newStopCommand(c *cli) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "stop [NAME]",
		Short: "End a shared server, or all of them",
		Long:  "End a shared server, or all of them. Its clients stay connected, and start it again when they need it.",
		Example: `  mcpipe stop db
  mcpipe stop --force`,
		Args:              takes(0, 1),
		ValidArgsFunction: firstOnly(c.completeNames(serverNames)),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			if len(args) > 0 && name == "" {
				return usagef("the name is empty; leave it out to stop every shared server")
			}
			picked, err := app.StopHeld(cmd.Context(), c.env, name, force)
			return c.show(picked, err, func() { c.printf("%s", stoppedLines(picked.Servers)) })
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "end it even if it has a call or a subscription open")
	c.addJSONFlag(cmd)
	return cmd
}

func stoppedLines(servers []holder.Server) string {
	if len(servers) == 0 {
		return nothingHeld
	}
	var text strings.Builder
	for _, server := range servers {
		if server.Stopped {
			fmt.Fprintf(&text, "Stopped %s, which had %s.\n", printable.Line(server.Name), plural(server.Clients, "client"))
		}
	}
	return text.String()
}
