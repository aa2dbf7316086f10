package auth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// defaultRedirect follows RFC 8252. With a fixed port it is what other MCP clients
// use, so that a client that was registered for one of them works here too.
func defaultRedirect(port int) string {
	if port == 0 {
		return "http://127.0.0.1/callback"
	}
	return fmt.Sprintf("http://localhost:%d/callback", port)
}

// usableRedirects picks the listed URIs that lead here. One with no port stands for any port.
func usableRedirects(listed []string, port int) []string {
	var exact, anyPort []string
	for _, uri := range listed {
		at, err := parseRedirect(uri)
		switch {
		case err != nil:
		case at.Port() == "":
			at.Host = net.JoinHostPort(at.Hostname(), strconv.Itoa(port))
			anyPort = append(anyPort, at.String())
		case port == 0, at.Port() == strconv.Itoa(port):
			exact = append(exact, uri)
		}
	}
	return append(exact, anyPort...)
}

// withOtherHost spells a default redirect URI's host the other way.
func withOtherHost(uri string) string {
	return strings.NewReplacer("//127.0.0.1", "//localhost", "//localhost", "//127.0.0.1").Replace(uri)
}

func parseRedirect(uri string) (*url.URL, error) {
	at, err := url.Parse(uri)
	if err != nil || at.Scheme != "http" || !isLoopback(at) {
		return nil, fmt.Errorf("the redirect URI must be an http URL on this machine, such as %s, not %q", defaultRedirect(8765), uri)
	}
	return at, nil
}

// callback is the loopback address that the browser comes back to.
type callback struct {
	uri       string
	listeners []net.Listener
}

// listen takes the first of the redirect URIs whose port is free.
func listen(uris ...string) (*callback, error) {
	var failure error
	for _, uri := range uris {
		at, err := parseRedirect(uri)
		if err != nil {
			return nil, err
		}
		host := at.Hostname()
		isName := strings.EqualFold(host, "localhost")
		if isName {
			host = "127.0.0.1"
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(host, cmp.Or(at.Port(), "0")))
		if err != nil {
			failure = fmt.Errorf("cannot listen for the browser's answer: %w; stop what uses the port, or choose another with --port", err)
			continue
		}
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		at.Host = net.JoinHostPort(at.Hostname(), port)
		c := &callback{uri: at.String(), listeners: []net.Listener{listener}}
		if isName { // a browser may try either address
			if second, err := net.Listen("tcp", net.JoinHostPort("::1", port)); err == nil {
				c.listeners = append(c.listeners, second)
			}
		}
		return c, nil
	}
	return nil, failure
}

func (c *callback) close() {
	for _, listener := range c.listeners {
		listener.Close()
	}
}

// wait returns the code from the first answer that has our state. An answer
// with another state is turned away, and does not end the login.
func (c *callback) wait(ctx context.Context, state string, server serverMetadata, pasted <-chan string) (string, error) {
	isOurs := func(answer url.Values) bool {
		return subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(state)) == 1
	}
	answers := make(chan url.Values, 1)
	web := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if !isOurs(answer) {
			showPage(w, http.StatusBadRequest, "This is not the login that mcpipe is waiting for.")
			return
		}
		if _, err := codeIn(answer, server); err != nil {
			showPage(w, http.StatusBadRequest, "The login failed. Your terminal says why.")
		} else {
			showPage(w, http.StatusOK, "You can close this tab and return to your terminal.")
		}
		select {
		case answers <- answer:
		default:
		}
	})}
	for _, listener := range c.listeners {
		go web.Serve(listener) //nolint:errcheck // it always ends in an error, when it is closed
	}
	defer web.Close()
	for {
		select {
		case answer := <-answers:
			return codeIn(answer, server)
		case line := <-pasted:
			if at, err := url.Parse(strings.TrimSpace(line)); err == nil && isOurs(at.Query()) {
				return codeIn(at.Query(), server)
			}
		case <-ctx.Done():
			return "", fmt.Errorf("the browser did not come back to %s: %w", c.uri, context.Cause(ctx))
		}
	}
}

// codeIn checks who answered (RFC 9207) before it believes either a code or an error.
func codeIn(answer url.Values, server serverMetadata) (string, error) {
	switch {
	case answer.Has("iss") && !server.answersAs(answer.Get("iss")):
		return "", fmt.Errorf("the answer came from issuer %.200q, not from %q", answer.Get("iss"), server.Issuer)
	case !answer.Has("iss") && server.SendsIssuer:
		return "", errors.New("the answer does not name its issuer, though the authorization server says that it always does")
	case answer.Has("error"):
		return "", fmt.Errorf("the authorization server answered %w", &oauthError{answer.Get("error"), answer.Get("error_description")})
	case answer.Get("code") == "":
		return "", errors.New("the authorization server's answer has no code")
	}
	return answer.Get("code"), nil
}

// showPage sends the whole page at once, since the server closes right after.
func showPage(w http.ResponseWriter, status int, message string) {
	page := `<!doctype html><meta name="color-scheme" content="light dark"><title>mcpipe</title>` +
		`<body style="font:1.2rem system-ui;text-align:center;margin-top:20vh"><h1>mcpipe</h1><p>` + message
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	fmt.Fprint(w, page)
	_ = http.NewResponseController(w).Flush() // the browser may be gone
}
