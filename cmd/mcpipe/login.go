package main

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/mcp/auth"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

func newLoginCommand(c *cli) *cobra.Command {
	var flags loginFlags
	cmd := &cobra.Command{
		Use:   "login NAME|URL [PART...]",
		Short: "Log in to a server by OAuth",
		Long: "Log in to a server of the pipeline, or to any URL. probe, call, connect and serve then use and renew the token.\n" +
			"A built-in server may have several parts, such as Storybooks: login takes each that is private, or those that you name.",
		Example: "  mcpipe login docs\n  mcpipe login https://docs.example.com/mcp --no-browser\n  mcpipe login storybook design-system",
		Args:    takes(1, math.MaxInt), ValidArgsFunction: firstOnly(c.completeNames(serverNames)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.read(); err != nil {
				return err
			}
			flags.options.Pasted = sync.OnceValue(c.readLines)
			count, err := c.eachLogin(cmd.Context(), app.LoginQuery{Name: args[0], Parts: args[1:]}, func(login auth.Login) error {
				return c.logIn(cmd.Context(), login, flags)
			})
			if err == nil && count == 0 {
				c.printf("%s has nothing to log in to.\n", printable.Text(args[0]))
			}
			return err
		},
	}
	flags.add(cmd)
	return cmd
}

// eachLogin calls do for each login that a query stands for. It reports a failure, and goes on with the next.
func (c *cli) eachLogin(ctx context.Context, query app.LoginQuery, do func(auth.Login) error) (count int, err error) {
	if query.NeedsPipeline() {
		query.Path, err = c.pipelinePath()
		if err != nil {
			return 0, err
		}
	}
	logins, err := app.FindLogins(ctx, c.env, query)
	if err != nil {
		return 0, err
	}
	for _, login := range logins {
		failed := do(login)
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if failed != nil {
			err = c.conclude(sdk.Diagnostics{sdk.Failure(failed)})
		}
	}
	return len(logins), err
}

func (c *cli) logIn(ctx context.Context, login auth.Login, flags loginFlags) error {
	title := printable.Text(login.Title())
	flags.options.Flow.Visit = func(address string) error {
		lead := "To log in to " + title + ", open this address in a browser:"
		if !flags.noBrowser {
			if err := auth.OpenBrowser(address); err == nil {
				lead = "Opening a browser to log in to " + title + ". If none appears, open this address:"
			} else {
				lead = fmt.Sprintf("No browser could be opened (%v).\n%s", err, lead)
			}
		}
		_, err := fmt.Fprintf(c.stderr, "%s\n\n  %s\n\nIf the browser is on another machine, paste here the address that it ends on.\n", lead, printable.Text(address))
		return err
	}
	grant, needed, err := app.LogIn(ctx, c.env, login, flags.options)
	switch {
	case err != nil:
		return err
	case !needed:
		c.printf("%s needs no login.\n", title)
	case grant.File == "":
		c.printf("The client credentials of %s work. They need no login, so no token was stored.\n", title)
	default:
		c.printf("Logged in to %s.\n%s", title, indent(table(c.grantRows(grant)), "  "))
	}
	c.report(grant.Notes)
	return nil
}

func (c *cli) grantRows(grant auth.Grant) [][]string {
	rows := [][]string{{"issuer", grant.Issuer}}
	if len(grant.Scopes) > 0 {
		rows = append(rows, []string{"scopes", strings.Join(grant.Scopes, " ")})
	}
	if grant.InKeyring {
		return append(rows, []string{"kept in", "the keyring"})
	}
	return append(rows, []string{"kept in", c.shortPath(grant.File)})
}

// readLines passes on what the user pastes. A read cannot be cancelled, so it ends only with the input or the process.
func (c *cli) readLines() <-chan string {
	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(c.stdin); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
}

func newLogoutCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:               "logout NAME|URL [PART...]",
		Short:             "Delete a server's tokens, and have them revoked",
		Example:           `  mcpipe logout docs`,
		Args:              takes(1, math.MaxInt),
		ValidArgsFunction: firstOnly(c.completeNames(serverNames)),
		RunE: func(cmd *cobra.Command, args []string) error {
			anyFound := false
			query := app.LoginQuery{Name: args[0], Parts: args[1:], ForLogout: true}
			_, err := c.eachLogin(cmd.Context(), query, func(login auth.Login) error {
				found, warnings, err := app.LogOut(cmd.Context(), c.env, login)
				if found {
					anyFound = true
					c.printf("Logged out of %s.\n", printable.Text(login.Title()))
					c.report(warnings)
				}
				return err
			})
			if err == nil && !anyFound {
				c.printf("There is no login for %s.\n", printable.Text(args[0]))
			}
			return err
		},
	}
}
