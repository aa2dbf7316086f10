package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/loopback"
	"github.com/mcpipe/mcpipe/internal/trust"
)

const (
	requestTimeout  = 30 * time.Second
	largestDocument = 1 << 20
	mostRedirects   = 5
)

// errAbsent is an answer that holds no document, after which the next place is tried.
var errAbsent = errors.New("no document")

// newWebClient makes the client for all OAuth traffic. Only a plain GET may be
// redirected to another origin: all else carries credentials or configured headers.
func newWebClient() *http.Client {
	return &http.Client{
		Transport: trust.Lazy(),
		Timeout:   requestTimeout,
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0]
			isPlain := first.Method == http.MethodGet && len(first.Header) == 1 // only Accept
			if len(via) > mostRedirects || origin(next.URL) != origin(first.URL) && (!isPlain || next.URL.Scheme != "https") {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// send makes a request whose body, if it has one, is JSON.
func (s *Store) send(ctx context.Context, method, address string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	if request.Header.Get("Accept") == "" {
		request.Header.Set("Accept", "application/json")
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return s.web.Do(request)
}

// fetchDocument reads the JSON document at an address.
func fetchDocument[T any](ctx context.Context, s *Store, address string, header http.Header) (T, error) {
	var document T
	response, err := s.send(ctx, http.MethodGet, address, header, nil)
	if err != nil {
		return document, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return document, fmt.Errorf("%q answered with status %d", address, response.StatusCode)
	}
	// Many sites answer every unknown path with their front page.
	if response.StatusCode != http.StatusOK || decodeBody(response, &document) != nil {
		return document, errAbsent
	}
	return document, nil
}

func decodeBody(response *http.Response, into any) error {
	return json.NewDecoder(io.LimitReader(response.Body, largestDocument)).Decode(into)
}

// origin spells scheme, host and port in one way.
func origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	if port := u.Port(); u.Scheme == "https" && port == "443" || u.Scheme == "http" && port == "80" {
		host = strings.TrimSuffix(host, ":"+port)
	}
	return u.Scheme + "://" + host
}

// isBelow reports whether a URL is the parent, or lies in it by whole path segments.
func isBelow(child, parent *url.URL) bool {
	segments := strings.FieldsFunc(child.Path, func(r rune) bool { return r == '/' || r == '\\' })
	return origin(child) == origin(parent) && !slices.Contains(segments, "..") &&
		strings.HasPrefix(child.Path+"/", strings.TrimRight(parent.Path, "/")+"/")
}

func isLoopback(u *url.URL) bool { return loopback.IsHost(u.Hostname()) }

// secureURL applies the https rule. Plain http may lead only to this machine, and only
// if mayBeLocal: a server elsewhere has no business sending us to a local port.
func secureURL(what, address string, mayBeLocal bool) (*url.URL, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "":
		return nil, fmt.Errorf("the %s is not a URL: %q", what, address)
	case parsed.Scheme == "https", parsed.Scheme == "http" && mayBeLocal && isLoopback(parsed):
		return parsed, nil
	}
	return nil, fmt.Errorf("the %s must use https: %q", what, address)
}
