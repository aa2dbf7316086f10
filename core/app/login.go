package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/mcp/auth"
	"github.com/mcpipe/mcpipe/sdk"
)

// LoginOptions say how to log in.
type LoginOptions struct {
	// Flow is passed on to the store. [LogIn] fills in its Pasted and KeepSecret.
	Flow auth.LoginOptions
	// ClientID, ClientSecret and OAuth replace the server's own settings, where they are set.
	ClientID, ClientSecret string
	OAuth                  sdk.OAuth
	// Timeout must be more than zero.
	Timeout time.Duration
	// Pasted, if set, gives the addresses that the user pastes. It is called only for a login that has a user.
	Pasted func() <-chan string
}

// LogIn gets a token and stores it. needed is false if the server asks for no login.
func LogIn(ctx context.Context, env Env, login auth.Login, options LoginOptions) (grant auth.Grant, needed bool, err error) {
	env.Secrets.Add(options.ClientSecret)
	ctx, cancel := context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("the time limit of %s has passed", options.Timeout))
	defer cancel()
	if login.Needed != nil {
		private, err := login.Needed(ctx)
		if err != nil || !private {
			return grant, false, loginError("cannot log in to", login, err)
		}
	}
	flow := options.Flow
	flow.KeepSecret = options.ClientSecret != ""
	hasUser := !flow.ClientCredentials && flow.Provider == nil && !login.Resource.Unattended()
	if hasUser && options.Pasted != nil {
		flow.Pasted = options.Pasted()
	}
	grant, err = env.Logins.Login(ctx, options.applyTo(login.Resource), flow)
	if errors.Is(err, auth.ErrNotNeeded) {
		if login.Needed == nil {
			return grant, false, nil
		}
		err = errors.New("it is private, but offers no OAuth login")
	}
	return grant, true, loginError("cannot log in to", login, err)
}

func (o LoginOptions) applyTo(resource auth.Resource) auth.Resource {
	if o.OAuth.ClientMetadataURL != "" || o.ClientID != "" && o.ClientID != resource.ClientID {
		resource.ClientID = o.ClientID
		resource.ClientSecret = "" // it belongs to another client
	}
	resource.ClientSecret = cmp.Or(o.ClientSecret, resource.ClientSecret)
	oauth := &resource.OAuth
	configured := oauth.Params
	oauth.ClientMetadataURL = cmp.Or(o.OAuth.ClientMetadataURL, oauth.ClientMetadataURL)
	oauth.ServerMetadataURL = cmp.Or(o.OAuth.ServerMetadataURL, oauth.ServerMetadataURL)
	oauth.CallbackPort = cmp.Or(o.OAuth.CallbackPort, oauth.CallbackPort)
	oauth.Issuer = cmp.Or(o.OAuth.Issuer, oauth.Issuer)
	oauth.NoResource = o.OAuth.NoResource || oauth.NoResource
	if len(o.OAuth.Scopes) > 0 {
		oauth.Scopes = o.OAuth.Scopes
	}
	oauth.Params = map[string]string{}
	maps.Copy(oauth.Params, configured)
	maps.Copy(oauth.Params, o.OAuth.Params)
	return resource
}

// LogOut deletes a login's tokens and has them revoked. found is false if there were none.
func LogOut(ctx context.Context, env Env, login auth.Login) (found bool, warnings sdk.Diagnostics, err error) {
	result, err := env.Logins.Logout(ctx, login.Resource)
	if err != nil {
		return false, nil, loginError("cannot log out of", login, err)
	}
	if result.Unrevoked != nil {
		warnings = append(warnings, sdk.Diagnostic{
			Severity: sdk.Warning,
			Summary:  fmt.Sprintf("the tokens could not be revoked: %v", result.Unrevoked),
			Remedy:   "mcpipe no longer uses them. To end them before they expire, remove mcpipe in your account's settings.",
		})
	}
	return result.Found, warnings, nil
}

// loginError says which login an error is about, unless it is about a file. It returns nil for nil.
func loginError(lead string, login auth.Login, err error) error {
	if err == nil {
		return nil
	}
	failure := sdk.Failure(err)
	if failure.File == "" {
		failure.Summary = fmt.Sprintf("%s %s: %s", lead, login.Title(), failure.Summary)
	}
	return failure
}

// SettleLogins waits a little for token renewals that are under way. Call it before the process ends.
func SettleLogins(env Env) {
	if env.Logins == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	env.Logins.Settle(ctx)
}

// ReadClientSecret reads a secret or private key from a file, as an editor saves it.
func ReadClientSecret(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the client secret: %w", err)
	}
	if value := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("%s is empty, and should hold the client secret", path)
}
