package ui

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

// policy lets the page load only its own files, and keeps its scripts from turning any text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard lets through only requests that have the token and come from no other page. It takes the token off their path.
func (p *Page) guard(next http.Handler) http.Handler {
	next = http.StripPrefix("/"+p.token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		given, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		is := func(secret string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1 }
		switch {
		case !namesLoopback(r.Host):
			http.Error(w, "The Host header must name loopback.", http.StatusForbidden)
		case isFromAnotherPage(r):
			http.Error(w, "Another origin may not use this page.", http.StatusForbidden)
		case is(p.token) && hasSlash:
			next.ServeHTTP(w, r)
		case is(p.token), is(p.ticket) && p.ticketUsed.CompareAndSwap(false, true):
			http.Redirect(w, r, "/"+p.token+"/", http.StatusSeeOther)
		default:
			http.Error(w, "This address does not have the token. Open the one that `mcpipe ui` printed when it started.", http.StatusForbidden)
		}
	})
}

// namesLoopback stops DNS rebinding. Any port will do, as a tunnel may have changed it.
func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "127.0.0.1" || name == "localhost"
}

// isFromAnotherPage still lets the user follow a link to the page, as from a terminal that runs in a browser.
func isFromAnotherPage(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return origin != "http://"+r.Host
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return site != "" && site != "same-origin" && !followsLink
}
