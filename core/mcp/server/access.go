package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpipe/mcpipe/internal/loopback"
)

// ErrNeedsToken refuses an address that other machines could reach.
var ErrNeedsToken = errors.New("an address that is not loopback needs a bearer token")

// Listen opens "HOST:PORT", or ":PORT" or "PORT" on loopback.
func Listen(ctx context.Context, address, token string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	host = cmp.Or(host, "127.0.0.1")
	if token == "" && !loopback.IsHost(host) {
		return nil, ErrNeedsToken
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
}

// checkOrigin refuses web pages, including those that use DNS rebinding. If a token is
// required, such a page cannot have it, so any Host is allowed: a reverse proxy needs that.
func (s *httpServer) checkOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		page, err := url.Parse(origin)
		switch {
		case !loopback.IsHost((&url.URL{Host: r.Host}).Hostname()) && s.Token == "":
			refuse(w, http.StatusForbidden, "the Host header must name loopback")
		case slices.Contains(s.Origins, origin):
			allowCORS(origin, w, r, next)
		case origin != "" && (err != nil || !loopback.IsHost(page.Hostname())):
			refuse(w, http.StatusForbidden, "this Origin is not allowed")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// allowCORS lets the pages of an origin read the answers.
func allowCORS(origin string, w http.ResponseWriter, r *http.Request, next http.Handler) {
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", mcp.HeaderSessionID)
	w.Header().Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		next.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
}

func (s *httpServer) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return s.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) == 1
}

func (s *httpServer) authorized(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.hasToken(r) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="mcpipe"`)
			refuse(w, http.StatusUnauthorized, "the bearer token is missing or wrong")
			return
		}
		next(w, r)
	}
}
