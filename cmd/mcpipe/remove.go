package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/config"
	"github.com/mcpipe/mcpipe/core/install"
	"github.com/mcpipe/mcpipe/core/state"
	"github.com/mcpipe/mcpipe/sdk"
)

func newRemoveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "remove NAME",
		Short:             "Take a server or source block out of the pipeline",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeServers,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			_, before, release, err := a.holdPipeline(cmd.Context())
			if err != nil {
				return err
			}
			defer release()
			after, err := install.Remove(before, name)
			if err != nil {
				return err
			}
			if err := install.Save(before, after, func(lock *state.Lock) { install.Forget(lock, after, name) }); err != nil {
				return err
			}
			var notes sdk.Diagnostics
			if at := slices.IndexFunc(after.Overrides, func(o config.Override) bool { return o.Name == name }); at >= 0 {
				notes = append(notes, sdk.Diagnostic{
					Severity: sdk.Note, File: after.Path, Line: after.Overrides[at].Line,
					Summary: fmt.Sprintf("the override of %q is still here", name), Remedy: "Delete it, unless a source gives a server of that name.",
				})
			}
			if a.report(notes); a.json {
				return a.printJSON(struct {
					envelope
					Removed string `json:"removed"`
				}{newEnvelope(notes), name})
			}
			a.printf("Removed %q from %s.\n", name, a.shortPath(after.Path))
			fmt.Fprintln(a.stderr, "Next: `mcpipe run` takes it out of your clients.")
			return nil
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}
