package auth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// Transport adds the resource's token to the requests that it is meant for, and renews it
// before it expires and when it is refused. It sees logins that other processes make, and
// never opens a browser: it fails with a [*LoginRequiredError] instead. A request that has
// an Authorization header, or that a redirect sent elsewhere, passes untouched.
// A nil base means [http.DefaultTransport].
func (s *Store) Transport(resource Resource, base http.RoundTripper) http.RoundTripper {
	base = cmp.Or(base, http.DefaultTransport)
	t, err := resource.parse()
	if err != nil || t.OAuth.Disabled || t.Headers.Get("Authorization") != "" {
		return base // which reports a bad URL in its own words
	}
	return &transport{store: s, target: t, slot: s.slotOf(t), base: base}
}

// Authorize is [Store.Transport] in the form that the MCP client takes.
func (s *Store) Authorize(server sdk.Server, endpoint resolve.Endpoint, base http.RoundTripper) http.RoundTripper {
	return s.Transport(ResourceOf(server, endpoint), base)
}

type transport struct {
	store  *Store
	target target
	slot   *slot
	base   http.RoundTripper
}

// refusal is an answer that a better token might change.
type refusal struct {
	challenge
	// token is the one that was sent, if any.
	token      string
	lacksScope bool
}

// A request may be sent four times: with the token at hand, a newer stored one, a renewed one, and one with more scopes.
const mostAttempts = 4

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Authorization") != "" || !t.target.covers(request.URL) {
		return t.base.RoundTrip(request)
	}
	ctx := request.Context()
	v, err := t.slot.current(ctx, t.target)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	improved := map[bool]bool{} // once for each kind of refusal
	for attempt := 1; ; attempt++ {
		response, refused, err := t.send(request, v.login.token(), attempt > 1)
		if refused == nil {
			return response, err
		}
		if attempt < mostAttempts {
			v, err = t.slot.advance(ctx, func(ctx context.Context, next *view) error {
				err := t.slot.reload(ctx, next)
				if err != nil || next.login.token() != refused.token || improved[refused.lacksScope] {
					return err
				}
				improved[refused.lacksScope] = true
				return t.upgradeToken(ctx, next, refused)
			})
			if err != nil {
				return nil, err
			}
		}
		if token := v.login.token(); token == "" || token == refused.token {
			return nil, t.giveUp(ctx, v, refused)
		}
	}
}

// send returns either the response, or what it refused.
func (t *transport) send(original *http.Request, token string, again bool) (*http.Response, *refusal, error) {
	request := original
	if token != "" {
		request = original.Clone(original.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if again && request.Body != nil && request.Body != http.NoBody {
		if request.GetBody == nil {
			return nil, nil, fmt.Errorf("the token for %s was renewed, but the request cannot be sent twice", t.target.canonical())
		}
		body, err := request.GetBody()
		if err != nil {
			return nil, nil, err
		}
		request.Body = body
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	lacksScope := response.StatusCode == http.StatusForbidden && parseChallenge(response.Header).code == "insufficient_scope"
	if !lacksScope && response.StatusCode != http.StatusUnauthorized && (t.target.Refused == nil || !t.target.Refused(response)) {
		return response, nil, nil
	}
	response.Body.Close()
	return nil, &refusal{challenge: parseChallenge(response.Header), token: token, lacksScope: lacksScope}, nil
}

// upgradeToken gets a better token than the refused one, where that needs no user.
func (t *transport) upgradeToken(ctx context.Context, v *view, refused *refusal) error {
	switch {
	case v.login == nil && t.target.Unattended():
		first, err := t.store.loginUnattended(ctx, t.target, refused.challenge)
		if err != nil {
			return err
		}
		v.login = &first
	case !v.login.renewable():
	case !refused.lacksScope:
		return t.slot.renew(ctx, t.target, v, refused.token, nil)
	case v.login.Grant == grantClientCredentials && len(t.target.OAuth.Scopes) == 0 && !containsAll(v.login.Scopes, refused.scopes):
		return t.slot.renew(ctx, t.target, v, refused.token, refused.scopes)
	}
	return nil
}

// giveUp explains a refusal that stands. It notes the scopes that were missed, for the next login to ask for.
func (t *transport) giveUp(ctx context.Context, v *view, refused *refusal) error {
	required := t.target.loginRequired("")
	switch {
	case v.unreadable != nil:
		required.Reason = v.unreadable.Error()
	case refused.lacksScope:
		required.Reason = "the login does not allow this"
		required.Scopes = refused.scopes
		if len(refused.scopes) > 0 {
			required.Reason += " (it takes the scopes " + strings.Join(refused.scopes, ", ") + ")"
		}
		if configured := t.target.OAuth.Scopes; len(configured) > 0 && !containsAll(configured, refused.scopes) {
			required.Reason += "; add them to the scopes in the server's oauth block"
		}
		err := t.slot.amend(ctx, func(l *login) bool {
			known := len(l.WantedScopes)
			l.WantedScopes = joinScopes(l.WantedScopes, refused.scopes)
			return len(l.WantedScopes) > known
		})
		if err != nil {
			return err
		}
	case v.login != nil && v.login.token() == "":
		required.Reason = "the login has expired or was revoked"
	case v.login != nil:
		required.Reason = "the server no longer accepts the login"
		if time.Since(v.login.Obtained) < time.Minute {
			required.Reason += ", though its token is new (it may need other scopes, or an audience in params)"
		}
	default:
		required.MayWantToken = t.target.Refused == nil && refused.metadataURL == "" && t.target.ClientID == ""
	}
	if t.target.Unattended() { // no login would help
		return fmt.Errorf("the server refuses the token that the client credentials gave: %s", required.Cause())
	}
	return required
}

func containsAll(have, want []string) bool {
	return !slices.ContainsFunc(want, func(scope string) bool { return !slices.Contains(have, scope) })
}
