package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/secret/vault"
	"github.com/mcpipe/mcpipe/internal/syntax"
)

func newSecretCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secret",
		Short: `Keep values in the system's keyring, for secret("NAME")`,
		Example: `  mcpipe secret set docs-token
  mcpipe secret list`,
		// cobra's own message would quote the argument, which may be a value.
		Args: cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("write `mcpipe secret set|list|remove [NAME]`") },
	}
	cmd.AddCommand(newSecretSetCommand(c), newSecretListCommand(c), newSecretRemoveCommand(c))
	for _, child := range cmd.Commands() {
		c.addJSONFlag(child)
	}
	return cmd
}

func newSecretSetCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "set NAME",
		Short: "Store a value, from a hidden prompt or from stdin",
		Example: `  mcpipe secret set docs-token
  mcpipe secret set docs-token < token.txt`,
		ValidArgsFunction: firstOnly(c.completeSecrets),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usagef("a secret's value is never an argument: type it at the prompt, or pipe it in")
			}
			if err := takes(1, 1)(cmd, args); err != nil {
				return err
			}
			return app.CheckSecretName(args[0])
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			value, err := c.readSecret(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			stored, err := app.SetSecret(cmd.Context(), c.env, args[0], value)
			return c.show(stored, err, func() {
				c.printf("Stored %s in %s.\n", args[0], c.placeOf(stored.Secrets[0]))
				c.hint("A pipeline refers to it as secret(%q).", args[0])
			})
		},
	}
}

func (c *cli) placeOf(stored vault.Secret) string {
	if stored.Store == vault.InKeyring {
		return "the keyring"
	}
	return c.shortPath(stored.File)
}

// readSecret reads stdin less its last line break, or a line from the terminal without showing it.
func (c *cli) readSecret(ctx context.Context, name string) (string, error) {
	stdin := int(c.stdin.Fd())
	if !term.IsTerminal(stdin) {
		text, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(c.stdin, 4*vault.MaxSize)) })
		if err != nil {
			return "", err
		}
		// PowerShell pipes text with a byte order mark, or as UTF-16.
		if source, err := syntax.Decode("stdin", []byte(text)); err == nil {
			text = string(source.Text)
		}
		return strings.TrimRight(text, "\r\n"), nil
	}
	shown, err := term.GetState(stdin)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(stdin, shown) }() // after an interrupt, the echo is still off
	fmt.Fprintf(c.terminal, "Value of %s (hidden): ", name)
	defer fmt.Fprintln(c.terminal)
	return interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(stdin) })
}

func newSecretListCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Name the stored secrets",
		Example: `  mcpipe secret list`,
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			stored, err := app.ListSecrets(c.env)
			return c.show(stored, err, func() {
				if len(stored.Secrets) == 0 {
					c.hint("No secret is stored. `mcpipe secret set NAME` stores one.")
					return
				}
				rows := [][]string{{"NAME", "KEPT IN"}}
				for _, one := range stored.Secrets {
					rows = append(rows, []string{one.Name, c.placeOf(one)})
				}
				c.printf("%s", table(rows))
			})
		},
	}
}

func newSecretRemoveCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:               "remove NAME",
		Short:             "Delete a stored secret",
		Example:           `  mcpipe secret remove docs-token`,
		ValidArgsFunction: firstOnly(c.completeSecrets),
		Args:              takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			removed, err := app.RemoveSecret(cmd.Context(), c.env, args[0])
			return c.show(removed, err, func() { c.printf("Removed the secret %s.\n", removed.Name) })
		},
	}
}
