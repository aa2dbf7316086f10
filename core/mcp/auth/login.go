package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/mcpipe/mcpipe/internal/keyring"
	"github.com/mcpipe/mcpipe/sdk"
)

// LoginOptions say how to log in. Only Visit is needed.
type LoginOptions struct {
	// Visit takes the user to the authorization page, as [OpenBrowser] does. It may block.
	Visit func(address string) error
	// Pasted gives addresses that the user copied from a browser on another machine.
	Pasted <-chan string
	// RedirectURI is sent as it is, in place of the one that mcpipe would choose.
	RedirectURI string
	// ClientCredentials logs in as the client itself, with no user.
	ClientCredentials bool
	// Provider logs in with an ID token from the user's organisation, with no browser.
	Provider *IdentityProvider
	// KeepSecret stores the resource's client secret, for when later commands will not be given it.
	KeepSecret bool
}

// IdentityProvider vouches for a user to the authorization server (cross-app access).
type IdentityProvider struct {
	Issuer string
	// ClientID is the client at the provider that IDToken was issued to.
	ClientID string
	IDToken  string
}

// Grant describes a login that succeeded.
type Grant struct {
	Issuer string
	Scopes []string
	// File holds the tokens, unless InKeyring. It is empty when nothing needed keeping.
	File      string
	InKeyring bool
	// Notes are for the user.
	Notes sdk.Diagnostics
}

// Login gets a token and stores it, in place of the resource's earlier one. If it fails, that one stays.
func (s *Store) Login(ctx context.Context, resource Resource, options LoginOptions) (Grant, error) {
	t, err := resource.parse()
	switch {
	case err != nil:
		return Grant{}, err
	case t.OAuth.Disabled:
		return Grant{}, errors.New("its settings turn OAuth off")
	case t.Headers.Get("Authorization") != "":
		return Grant{}, errors.New("it has an Authorization header, which mcpipe sends in place of any login; remove the header first")
	}
	file := s.fileOf(t, keyring.UnlockTimeout)
	previous, _, err := file.read(ctx)
	if err != nil && !errors.Is(err, errKeyring) {
		return Grant{}, err
	}
	t.expectedIssuer, err = s.expectedIssuer(t, previous)
	if err != nil {
		return Grant{}, err
	}
	found, err := s.discoverByRequest(ctx, t)
	if err != nil {
		return Grant{}, err
	}
	// Step-up: keep what was granted, and add what the server missed. Configured scopes are a ceiling.
	if previous != nil && previous.Issuer == found.server.Issuer && len(t.OAuth.Scopes) == 0 {
		found.scopes = joinScopes(withoutNamedScopes(joinScopes(found.scopes, previous.Scopes)), previous.WantedScopes)
	}

	var next login
	switch {
	case options.Provider != nil:
		next, err = s.loginByProvider(ctx, t, found, *options.Provider)
	case options.ClientCredentials, t.Unattended():
		next, err = s.loginAsClient(ctx, t, found)
	default:
		next, err = s.loginInBrowser(ctx, t, found, previous, options)
		err = withAdvice(err, found)
	}
	if err != nil {
		return Grant{}, err
	}
	grant := Grant{Issuer: next.Issuer, Scopes: next.Scopes}
	if next.Grant == grantCode {
		grant.Notes = browserNotes(found.server, next)
	}
	if err := s.bind(ctx, t, next.Issuer); err != nil {
		grant.Notes = append(grant.Notes, sdk.Diagnostic{Severity: sdk.Warning, Summary: "cannot record the issuer: " + err.Error()})
	}
	if t.Unattended() {
		return grant, nil
	}
	if next.Client.Secret == t.ClientSecret && !options.KeepSecret {
		next.Client.Secret = ""
	}
	err = file.locked(ctx, func() error {
		written, err := file.write(ctx, &next)
		grant.File = file.path
		grant.InKeyring = written.Keyring != nil
		return err
	})
	s.slotOf(t).forget()
	return grant, err
}

func (s *Store) loginInBrowser(ctx context.Context, t target, found discovery, previous *login, options LoginOptions) (login, error) {
	server := found.server
	switch {
	case server.AuthorizationEndpoint == "":
		return login{}, errors.New("the authorization server has no login page; use client credentials")
	case len(server.ChallengeMethods) == 0 && t.ClientID != "":
		// Entra ID and Cognito do S256 and do not list it. Whoever registered the client chose this server.
	case len(server.ChallengeMethods) == 0:
		return login{}, errors.New("the authorization server does not offer PKCE in its metadata (code_challenge_methods_supported); " +
			"if it does S256 all the same, as Entra ID and Cognito do, " + clientIDAdvice)
	case !slices.Contains(server.ChallengeMethods, "S256"):
		return login{}, errors.New("the authorization server does not offer PKCE with S256 (code_challenge_methods_supported), without which a login is not safe")
	}
	// Some servers give a refresh token only for this scope. Alone, it would displace their default scopes.
	if len(t.OAuth.Scopes) == 0 && len(found.scopes) > 0 && slices.Contains(server.Scopes, scopeOffline) {
		found.scopes = joinScopes(found.scopes, []string{scopeOffline})
	}
	c, redirect, err := s.identify(ctx, t, server, previous, options.RedirectURI)
	if err != nil {
		return login{}, err
	}
	defer redirect.close()

	state := rand.Text()
	verifier := oauth2.GenerateVerifier()
	config := oauth2.Config{ClientID: c.ID, RedirectURL: redirect.uri, Scopes: found.scopes, Endpoint: oauth2.Endpoint{AuthURL: server.AuthorizationEndpoint}}
	params := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, value := range authorizationParams(server, t.OAuth.Params) {
		params = append(params, oauth2.SetAuthURLParam(name, value))
	}
	if found.indicator != "" {
		params = append(params, oauth2.SetAuthURLParam("resource", found.indicator))
	}
	address := config.AuthCodeURL(state, params...)
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if err := options.Visit(address); err != nil {
			stop(err)
		}
	}()
	code, err := redirect.wait(waiting, state, server, options.Pasted)
	if err != nil {
		s.dropRegistration(ctx, t, c)
		return login{}, err
	}
	s.secrets.Add(code)
	next, err := s.requestToken(ctx, newLogin(found, grantCode, c), c, grantCode,
		url.Values{"code": {code}, "code_verifier": {verifier}, "redirect_uri": {redirect.uri}})
	if err != nil {
		s.dropRegistration(ctx, t, c)
	}
	return next, err
}

// dropRegistration makes the next login register anew. A server that has forgotten
// a client says so only in the browser, so any failure with it may mean that.
func (s *Store) dropRegistration(ctx context.Context, t target, c client) {
	if c.RedirectURI == "" {
		return
	}
	// The login's own failure is the one to report.
	_ = s.slotOf(t).amend(context.WithoutCancel(ctx), func(l *login) bool {
		l.Client.RedirectURI = ""
		return l.Client.ID == c.ID
	})
}

func (s *Store) loginAsClient(ctx context.Context, t target, found discovery) (login, error) {
	if t.ClientID == "" || t.ClientSecret == "" {
		return login{}, errors.New("client credentials need both a client id and a client secret or private key")
	}
	c := newClient(t.ClientID, t.ClientSecret, found.server)
	l := newLogin(found, grantClientCredentials, c)
	l.Params = t.OAuth.Params
	l, err := s.requestToken(ctx, l, c, grantClientCredentials, url.Values{})
	return l, withAdvice(err, found)
}

// loginUnattended gets a process's first token by client credentials, after the server refused a request.
func (s *Store) loginUnattended(ctx context.Context, t target, asked challenge) (login, error) {
	var err error
	t.expectedIssuer, err = s.expectedIssuer(t, nil)
	if err != nil {
		return login{}, err
	}
	found, err := s.discover(ctx, t, &asked)
	if err != nil {
		return login{}, err
	}
	first, err := s.loginAsClient(ctx, t, found)
	if err != nil {
		return login{}, fmt.Errorf("cannot log in with client credentials: %w", err)
	}
	_ = s.bind(ctx, t, first.Issuer) // a job in CI may have no folder to write to
	return first, nil
}

// loginByProvider trades the ID token for a grant (RFC 8693), and the grant for a token (RFC 7523).
func (s *Store) loginByProvider(ctx context.Context, t target, found discovery, provider IdentityProvider) (login, error) {
	if t.ClientID == "" {
		return login{}, errors.New("a login through an identity provider needs the client id that the authorization server knows")
	}
	s.secrets.Add(provider.IDToken)
	providerServer, err := s.serverOf(ctx, provider.Issuer, strings.HasPrefix(provider.Issuer, "http:"))
	if err != nil {
		return login{}, fmt.Errorf("at the identity provider: %w", err)
	}
	exchange := found
	exchange.server = providerServer
	atProvider := newClient(provider.ClientID, "", exchange.server)
	providerGrant, err := s.requestToken(ctx, newLogin(exchange, grantExchange, atProvider), atProvider, grantExchange, url.Values{
		"subject_token": {provider.IDToken}, "subject_token_type": {"urn:ietf:params:oauth:token-type:id_token"},
		"requested_token_type": {"urn:ietf:params:oauth:token-type:id-jag"}, "audience": {found.server.Issuer},
	})
	if err != nil {
		return login{}, fmt.Errorf("at the identity provider: %w", err)
	}
	c := newClient(t.ClientID, t.ClientSecret, found.server)
	return s.requestToken(ctx, newLogin(found, grantJWTBearer, c), c, grantJWTBearer, url.Values{"assertion": {providerGrant.AccessToken}})
}
