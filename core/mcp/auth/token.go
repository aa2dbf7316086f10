package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	grantCode              = "authorization_code"
	grantRefresh           = "refresh_token"
	grantClientCredentials = "client_credentials"
	grantJWTBearer         = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	grantExchange          = "urn:ietf:params:oauth:grant-type:token-exchange"
)

// scopeOffline asks for a refresh token.
const scopeOffline = "offline_access"

// A token is renewed this long before it expires, or half-way through a shorter life.
const renewalMargin = time.Minute

// login is all that is known for one resource at one issuer. Once shared, it is never changed.
type login struct {
	Issuer             string `json:"issuer"`
	TokenEndpoint      string `json:"token_endpoint"`
	RevocationEndpoint string `json:"revocation_endpoint,omitempty"`
	// Indicator is the resource parameter, or "" to send none.
	Indicator string `json:"resource"`
	Grant     string `json:"grant"`
	Client    client `json:"client"`
	// Scopes were asked for or granted. WantedScopes are those that the server has found lacking since.
	Scopes       []string `json:"scopes,omitempty"`
	WantedScopes []string `json:"wanted_scopes,omitempty"`
	// Params go with each request for a client's own token.
	Params map[string]string `json:"params,omitempty"`

	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Obtained     time.Time `json:"obtained,omitzero"`
	Expiry       time.Time `json:"expiry,omitzero"`
}

func newLogin(found discovery, grant string, c client) login {
	return login{
		Issuer: found.server.Issuer, TokenEndpoint: found.server.TokenEndpoint, RevocationEndpoint: found.server.RevocationEndpoint,
		Indicator: found.indicator, Grant: grant, Client: c, Scopes: found.scopes,
	}
}

// format is the oldest format that holds the login. A release that knows only format 1
// would send an empty resource parameter, and drop Params.
func (l *login) format() int {
	if l.Indicator == "" || len(l.Params) > 0 {
		return 2
	}
	return 1
}

func (l *login) token() string {
	if l == nil {
		return ""
	}
	return l.AccessToken
}

func (l *login) renewable() bool {
	return l != nil && (l.RefreshToken != "" || l.Grant == grantClientCredentials)
}

func (l *login) due(now time.Time) bool {
	return !l.Expiry.IsZero() && now.After(l.Expiry.Add(-min(renewalMargin, l.Expiry.Sub(l.Obtained)/2)))
}

// clientFor fills in a secret that the pipeline gives, and that is therefore not stored.
func (l *login) clientFor(t target) client {
	c := l.Client
	if t.ClientSecret != "" && (c.ID == t.ClientID || c.ID == t.OAuth.ClientMetadataURL) {
		c.Secret = t.ClientSecret
	}
	return c
}

// authenticate adds the client's proof to a form, unless that goes in the Authorization header.
func (c client) authenticate(form url.Values, issuer string) (inHeader bool, err error) {
	switch {
	case c.Secret == "", c.Method == methodNone:
	case c.Method == methodPost:
		form.Set("client_secret", c.Secret)
	case c.Method == methodJWT:
		assertion, err := c.assertion(issuer)
		if err != nil {
			return false, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	default:
		return true, nil
	}
	form.Set("client_id", c.ID)
	return false, nil
}

// requestToken asks the token endpoint, and returns the login with its answer.
func (s *Store) requestToken(ctx context.Context, l login, c client, grant string, form url.Values) (login, error) {
	form.Set("grant_type", grant)
	for name, value := range l.Params {
		form.Set(name, value)
	}
	if l.Indicator != "" {
		form.Set("resource", l.Indicator)
	}
	if grant != grantCode && grant != grantRefresh && len(l.Scopes) > 0 {
		form.Set("scope", strings.Join(l.Scopes, " "))
	}
	inHeader, err := c.authenticate(form, l.Issuer)
	if err != nil {
		return l, err
	}
	s.secrets.Add(c.Secret)
	s.secrets.Add(form.Get("client_assertion"))
	// This config serves every grant: unlike oauth2.Config, it can send `resource` with a refresh.
	config := clientcredentials.Config{TokenURL: l.TokenEndpoint, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if inHeader {
		config.ClientID = c.ID
		config.ClientSecret = c.Secret
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, s.web))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The library's own message would quote the whole body.
		if refusal.ErrorCode == "" {
			return l, fmt.Errorf("the token endpoint answered with status %d", refusal.Response.StatusCode)
		}
		return l, fmt.Errorf("the token endpoint answered %w", &oauthError{refusal.ErrorCode, s.secrets.Hide(refusal.ErrorDescription)})
	} else if err != nil {
		return l, fmt.Errorf("cannot get a token: %w", err)
	}
	// Round(0) drops the monotonic clock, which stands still while a laptop sleeps.
	l.Obtained = time.Now().UTC().Round(0)
	l.Expiry = token.Expiry.UTC().Round(0)
	l.AccessToken = token.AccessToken
	l.RefreshToken = token.RefreshToken
	if granted, _ := token.Extra("scope").(string); granted != "" {
		l.Scopes = joinScopes([]string{granted})
	}
	s.hide(&l)
	return l, nil
}

// refresh uses the refresh token. It names the scopes only when it must: Entra ID may want them, and others refuse them.
func (s *Store) refresh(ctx context.Context, l login, c client) (login, error) {
	renewed, err := s.requestToken(ctx, l, c, grantRefresh, url.Values{"refresh_token": {l.RefreshToken}})
	if refusalCode(err) != "invalid_request" || len(l.Scopes) == 0 {
		return renewed, err
	}
	scope := strings.Join(withoutNamedScopes(l.Scopes), " ")
	return s.requestToken(ctx, l, c, grantRefresh, url.Values{"refresh_token": {l.RefreshToken}, "scope": {scope}})
}

func isPrivateKey(secret string) bool { return strings.Contains(secret, "PRIVATE KEY-----") }

// assertion signs the JWT by which a client proves itself to an issuer (RFC 7523).
func (c client) assertion(issuer string) (string, error) {
	key, algorithms, err := parsePrivateKey([]byte(c.Secret))
	if err != nil {
		return "", err
	}
	chosen := slices.IndexFunc(algorithms, func(name string) bool { return len(c.Algorithms) == 0 || slices.Contains(c.Algorithms, name) })
	if chosen < 0 {
		return "", fmt.Errorf("the private key signs with %s, but the authorization server takes only %q", algorithms[0], c.Algorithms)
	}
	now := time.Now()
	return jwt.NewWithClaims(jwt.GetSigningMethod(algorithms[chosen]), jwt.MapClaims{
		"iss": c.ID, "sub": c.ID, "aud": issuer, "jti": rand.Text(),
		"iat": now.Unix(), "exp": now.Add(5 * time.Minute).Unix(),
	}).SignedString(key)
}

// parsePrivateKey also returns the algorithms that the key can sign with, the usual one first.
func parsePrivateKey(pem []byte) (any, []string, error) {
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		if name, ok := map[int]string{256: "ES256", 384: "ES384", 521: "ES512"}[key.Params().BitSize]; ok {
			return key, []string{name}, nil
		}
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return key, []string{"RS256", "PS256", "RS384", "PS384", "RS512", "PS512"}, nil
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return key, []string{"EdDSA"}, nil
	}
	return nil, nil, errors.New("the client's private key cannot be read; it must be an RSA, ECDSA or Ed25519 key in PEM form, with its line ends and no passphrase")
}
