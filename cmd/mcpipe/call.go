package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

func newCallCommand(c *cli) *cobra.Command {
	var direct directFlags
	options := app.CallOptions{OnLoad: c.report}
	cmd := &cobra.Command{
		Use:   "call NAME TOOL [JSON]",
		Short: "Call one tool and print its result",
		Long:  "Call one tool and print its result. JSON is the object of arguments, or - to read it from stdin.\nWith --url, or a command after --, leave NAME out.",
		Example: `  mcpipe call db query '{"sql": "select 1"}'
  mcpipe call --url https://docs.example.com/mcp search '{"query": "pins"}'
  mcpipe call echo '{"message": "hi"}' -- npx -y @modelcontextprotocol/server-everything`,
		ValidArgsFunction: firstOnly(c.completeNames(serverNames)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options.Direct, args, err = direct.server(c, cmd, args)
			if err := cmp.Or(err, checkTimeout(cmd, options.Timeout)); err != nil {
				return err
			}
			return c.call(cmd.Context(), options, args)
		},
	}
	direct.add(cmd)
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 0, "the time for starting the server and the call (default: the server's timeout, else 1m)")
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) call(ctx context.Context, options app.CallOptions, args []string) (err error) {
	if options.Direct == nil && len(args) > 0 {
		options.Name = args[0]
		args = args[1:]
	}
	if len(args) < 1 || len(args) > 2 {
		return usagef("call takes a server, a tool, and optionally the arguments as one JSON object")
	}
	options.Tool = args[0]
	if len(args) == 2 {
		options.Arguments, err = c.readArguments(ctx, args[1])
	}
	if err == nil && options.Direct == nil {
		options.Path, err = c.pipelinePath()
	}
	if err != nil {
		return err
	}
	result, err := app.Call(ctx, c.env, options)
	if err != nil {
		return err
	}
	return c.printCallResult(result)
}

func (c *cli) readArguments(ctx context.Context, text string) (arguments app.ToolArguments, err error) {
	if text == "-" {
		text, err = interruptible(ctx, func() ([]byte, error) {
			return io.ReadAll(io.LimitReader(c.stdin, mcpclient.MaxMessageBytes+1))
		})
		if err != nil {
			return arguments, err
		}
	}
	return app.ParseToolArguments(text)
}

// callResult is as much of a tool's result as is shown to a person.
type callResult struct {
	Content []struct {
		Type, Text, MIMEType, URI string
		Resource                  struct{ URI, Text string }
	}
	StructuredContent json.RawMessage
	IsError           bool
}

func (c *cli) printCallResult(raw json.RawMessage) error {
	var result callResult
	malformed := json.Unmarshal(raw, &result) != nil
	var err error
	switch {
	case c.json:
		err = c.printJSON(struct {
			app.Envelope
			Result json.RawMessage `json:"result"`
		}{app.NewEnvelope(nil), raw})
	case malformed:
		err = c.printJSON(raw)
	case len(result.Content) == 0 && result.StructuredContent != nil:
		err = c.printJSON(result.StructuredContent)
	default:
		for _, block := range result.Content {
			text := cmp.Or(block.Text, block.Resource.Text)
			if text == "" && block.Type != "text" {
				text = "[" + strings.TrimSpace(block.Type+" "+cmp.Or(block.URI, block.Resource.URI, block.MIMEType)) + "]"
			}
			c.printf("%s\n", strings.TrimSuffix(printable.Strip(text), "\n"))
		}
	}
	if err == nil && result.IsError {
		return c.conclude(sdk.Diagnostics{{Severity: sdk.Error, Summary: "the tool reported an error"}})
	}
	return err
}
