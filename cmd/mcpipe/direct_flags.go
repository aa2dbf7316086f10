package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/sdk"
)

// directFlags describe a server on the command line, for use without a pipeline.
type directFlags struct{ app.Direct }

func (f *directFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.URL, "url", "", "the server's `URL`, in place of a pipeline")
	flags.StringVar(&f.Token, "token", "", "with --url: a bearer `TOKEN`")
	flags.StringVar(&f.TokenEnv, "token-env", "", "with --url: the `VARIABLE` that holds a bearer token")
	flags.StringArrayVar(&f.Headers, "header", nil, "with --url: a header, as `NAME:VALUE` (may be repeated)")
	flags.StringVar(&f.Transport, "transport", "", "with --url: http or sse (default: detect it)")
	flags.StringArrayVar(&f.Env, "env", nil, "with -- COMMAND: a variable, as `NAME=VALUE` (may be repeated)")
	cmd.MarkFlagsMutuallyExclusive("token", "token-env")
}

// server returns the server that the command line describes, or nil, and the arguments before any "--".
func (f *directFlags) server(c *cli, cmd *cobra.Command, args []string) (*sdk.Server, []string, error) {
	dash := cmd.ArgsLenAtDash()
	given := cmd.Flags().Changed
	for _, name := range []string{"token", "token-env", "header", "transport"} {
		if given(name) && !given("url") {
			return nil, nil, usagef("--%s goes with --url", name)
		}
		if given(name) && cmd.Flag(name).Value.String() == "" {
			return nil, nil, usagef("--%s is empty", name)
		}
	}
	switch {
	case given("env") && dash < 0:
		return nil, nil, usagef("--env goes with a command after --")
	case given("url") && dash >= 0:
		return nil, nil, usagef("give --url or a command after --, not both")
	case given("url"):
		c.env.Secrets.Add(f.Token)
		server, err := f.Remote()
		return server, args, err
	case dash >= 0:
		server, err := f.Process(args[dash:])
		return server, args[:dash], err
	}
	return nil, args, nil
}
