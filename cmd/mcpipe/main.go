// Command mcpipe loads MCP servers from every source and writes every AI client's file.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/mcp/holder"
	_ "github.com/mcpipe/mcpipe/internal/lazygc"
)

func main() {
	if host.ServeBuiltin(os.Args[1:], builtinPlugins) {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if len(os.Args) == 4 && os.Args[1] == holder.Command {
		os.Exit(runHolder(ctx, os.Args[2], os.Args[3]))
	}
	cobra.EnableCommandSorting = false // the help lists commands in the order in which they are used
	cobra.MousetrapHelpText = ""       // or each start on Windows lists every process, to see whether Explorer is its parent
	os.Exit(execute(ctx, os.Args[1:], newCLI(os.Stdin, os.Stdout, os.Stderr)))
}

func newRootCommand(c *cli) *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpipe",
		Short: "Keep one list of MCP servers, and write it to every AI client",
		Long: "mcpipe keeps your MCP servers in one list, pipeline.hcl, and writes every AI client's file from it.\n" +
			"Exit codes: 0 done, 1 failed, 2 wrong usage, 3 drift or findings.",
		Example: `  mcpipe audit   # look for leaked secrets and risky servers
  mcpipe init    # import the servers that this project's clients have
  mcpipe plan    # show what would change
  mcpipe run     # write it
  mcpipe doctor  # find out why a server fails in a client`,
		Version:           c.env.Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return c.setUp() },
	}
	flags := root.PersistentFlags()
	flags.VarP(fileFlag{c}, "file", "f", "the pipeline `FILE` (default: the nearest pipeline.hcl at or above this folder)")
	flags.BoolVarP(&c.global, "global", "g", false, "your own pipeline, $XDG_CONFIG_HOME/mcpipe/pipeline.hcl")
	flags.StringVar(&c.logLevel, "log-level", "warn", "how much to log: `LEVEL` is trace, debug, info, warn, error or off")
	flags.StringVar(&c.env.Profile.Name, "profile", "", "use the profile `NAME` (default: $MCPIPE_PROFILE, else the one that \"mcpipe use\" chose)")
	flags.BoolVar(&c.env.Offline, "offline", false, "let no source use the network")
	flags.BoolVar(&c.env.NoCache, "no-cache", false, "ask every plugin anew, and remember nothing")
	addGroup(root, "Write the clients' files",
		newInitCommand(c),
		newPlanCommand(c),
		newRunCommand(c),
		c.withFormatFlag(newCheckCommand(c)),
		newUndoCommand(c),
		newEjectCommand(c),
	)
	addGroup(root, "Change the servers",
		newSearchCommand(c),
		newAddCommand(c),
		newRemoveCommand(c),
		newUpdateCommand(c),
		newImportCommand(c),
		newSwitchCommand(c, "enable", "Switch servers on, then run", true),
		newSwitchCommand(c, "disable", "Switch servers off, then run", false),
		newUseCommand(c),
		newFmtCommand(c),
	)
	addGroup(root, "Look and test",
		newUICommand(c),
		newStatusCommand(c),
		newListCommand(c),
		newExplainCommand(c),
		newProbeCommand(c),
		newCallCommand(c),
		newDoctorCommand(c),
		newAuditCommand(c),
		newStatsCommand(c),
	)
	addGroup(root, "Keep logins and secrets",
		newLoginCommand(c),
		newLogoutCommand(c),
		newSecretCommand(c),
	)
	addGroup(root, "Run servers",
		newConnectCommand(c),
		newServeCommand(c),
		newPsCommand(c),
		newStopCommand(c),
	)
	other := addGroup(root, "Other",
		newPluginCommand(c),
		newVersionCommand(c),
	)
	root.SetHelpCommandGroupID(other)
	root.SetCompletionCommandGroupID(other)
	c.completeFlags(root)
	markFailures(root)
	return root
}

// addGroup adds commands under one heading of the help, and returns the group's ID.
func addGroup(root *cobra.Command, task string, commands ...*cobra.Command) string {
	root.AddGroup(&cobra.Group{ID: task, Title: task + ":"})
	for _, command := range commands {
		command.GroupID = task
	}
	root.AddCommand(commands...)
	return task
}

// execute runs a command line, and turns its error into a message and an exit code.
func execute(ctx context.Context, args []string, c *cli) int {
	defer c.stderr.Close()
	defer func() { app.SettleLogins(c.env) }()
	root := newRootCommand(c)
	root.SetArgs(args)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case isUsage(err):
		return int(c.reportUsage(command, args, err))
	default:
		return int(c.reportFailure(ctx, err))
	}
}
