package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/loopback"
	"github.com/mcpipe/mcpipe/internal/trust"
	"github.com/mcpipe/mcpipe/sdk/track"
)

const (
	attempts     = 3
	firstPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
)

// Request is one download.
type Request struct {
	URL    string
	Header http.Header
	// Limit is the most bytes to take, a whole number of MiB.
	Limit int64
	// Timeout covers all attempts.
	Timeout time.Duration
}

// StatusError is an answer other than 200.
type StatusError struct {
	Code int
	// Body is the start of the answer, which may give a reason.
	Body  []byte
	host  string
	pause time.Duration
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.host, e.Code, http.StatusText(e.Code))
}

// Get downloads a URL, and tries again after a lost connection, a 429 or a 5xx.
// Its errors name the host alone, since the rest of a URL may hold a secret.
func Get(ctx context.Context, request Request) ([]byte, error) {
	track.Uncacheable()
	address, err := url.Parse(request.URL)
	if err != nil {
		return nil, errors.New("the URL does not parse")
	}
	if err := checkScheme(address); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		body, err := getOnce(ctx, request)
		pause := firstPause << (attempt - 1)
		status, answered := errors.AsType[*StatusError](err)
		_, permanent := errors.AsType[permanentError](err)
		switch {
		case err == nil:
			return body, nil
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return nil, fmt.Errorf("%s did not answer within %s", address.Host, request.Timeout)
		case permanent, answered && status.Code != http.StatusTooManyRequests && status.Code < http.StatusInternalServerError:
			return nil, err
		case answered:
			pause = max(pause, status.pause)
		default:
			err = fmt.Errorf("cannot reach %s: %w", address.Host, err)
		}
		if attempt == attempts || pause > longestPause {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// permanentError is a failure that another attempt would repeat.
type permanentError string

func (r permanentError) Error() string { return string(r) }

func getOnce(ctx context.Context, request Request) ([]byte, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, request.URL, nil)
	if err != nil {
		return nil, err
	}
	if request.Header != nil {
		get.Header = request.Header.Clone()
	}
	get.Header.Set("User-Agent", "mcpipe")
	response, err := (&http.Client{Transport: trust.Transport(), CheckRedirect: checkRedirect}).Do(get)
	if err != nil {
		return nil, errors.Unwrap(err) // drops the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status is the error
		return nil, &StatusError{Code: response.StatusCode, Body: body, host: get.URL.Host, pause: retryAfter(response.Header.Get("Retry-After"))}
	}
	tooLarge := permanentError(fmt.Sprintf("what %s sent is over the limit of %d MiB", get.URL.Host, request.Limit>>20))
	if response.ContentLength > request.Limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, request.Limit+1))
	if int64(len(body)) > request.Limit {
		return nil, tooLarge
	}
	return body, err
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return permanentError(via[0].URL.Host + " redirects without end")
	}
	if next.URL.Host != via[0].URL.Host {
		next.Header.Del("Authorization") // net/http would keep it for another port or a subdomain
	}
	return checkScheme(next.URL)
}

// checkScheme requires https except on this machine, because what is fetched decides which programs run.
func checkScheme(address *url.URL) error {
	if address.Scheme == "https" || address.Scheme == "http" && loopback.IsHost(address.Hostname()) {
		return nil
	}
	return permanentError(fmt.Sprintf("cannot fetch %s: the URL must begin with https:// (http:// is for this machine only)", Public(address.String())))
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}

// Public is a URL without the parts that may hold a secret.
func Public(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		address, _, _ = strings.Cut(WithoutUser(address), "?") // such as git@host:path, or a password with a slash
		return address
	}
	parsed.User = nil
	parsed.RawQuery = ""
	parsed.Fragment = ""
	return parsed.String()
}

// WithoutUser takes the user and the password out of each URL in a text. The user is often a token.
func WithoutUser(text string) string {
	return regexp.MustCompile(`://\S*@`).ReplaceAllString(text, "://")
}
