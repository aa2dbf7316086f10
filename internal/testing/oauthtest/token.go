package oauthtest

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

// authenticate returns the client that made a request, or "" if its proof is wrong.
func (s *Server) authenticate(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	password, _ = url.QueryUnescape(password)
	id := cmp.Or(user, r.PostFormValue("client_id"))
	switch id {
	case SecretClientID:
		if cmp.Or(password, r.PostFormValue("client_secret")) != ClientSecret {
			return ""
		}
	case KeyClientID:
		if _, err := jwt.Parse(r.PostFormValue("client_assertion"), func(*jwt.Token) (any, error) { return s.options.ClientKey, nil },
			jwt.WithAudience(s.URL), jwt.WithIssuer(id), jwt.WithSubject(id), jwt.WithExpirationRequired()); err != nil {
			return ""
		}
	}
	return id
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	form := r.PostFormValue
	kind, client := form("grant_type"), s.authenticate(r)
	s.counts[kind]++
	if client == "" {
		refuse(w, "invalid_client")
		return
	}
	var g *grant
	switch kind {
	case "authorization_code":
		g = s.codes[form("code")]
		if g != nil {
			delete(s.codes, form("code"))
			g.ended = g.challenge != oauth2.S256ChallengeFromVerifier(form("code_verifier")) || g.redirect != form("redirect_uri")
		}
	case "refresh_token":
		g = s.refresh[form("refresh_token")]
		if g != nil && g.refreshToken != form("refresh_token") {
			g.ended = true
		}
	case "client_credentials":
		g = &grant{client: client, resource: form("resource"), scopes: strings.Fields(form("scope")), ended: client != SecretClientID && client != KeyClientID}
	}
	switch {
	case g == nil, g.ended, g.client != client:
		refuse(w, "invalid_grant")
	case g.resource == "", g.resource != form("resource"):
		refuse(w, "invalid_target")
	default:
		token := s.newSecret("access")
		s.access[token] = accessToken{g, time.Now().Add(s.lifetime())}
		answer := map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": int(s.lifetime().Seconds()), "scope": strings.Join(g.scopes, " ")}
		if kind != "client_credentials" {
			g.refreshToken = s.newSecret("refresh")
			s.refresh[g.refreshToken], answer["refresh_token"] = g, g.refreshToken
		}
		reply(w, http.StatusOK, answer)
	}
}

func (s *Server) revoke(w http.ResponseWriter, r *http.Request) {
	s.counts["revoke"]++
	token := r.PostFormValue("token")
	if g := cmp.Or(s.refresh[token], s.access[token].grant); g == nil || g.client != s.authenticate(r) {
		refuse(w, "invalid_client")
	} else {
		g.ended = true
	}
}
