package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/mcp/auth"
	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

const longestLine = 400

var errNoTools = errors.New("MCP server returned no tools")

// Failure says why a server does not work and what to do. All of its text is fit to print.
type Failure struct {
	Status Status
	// Summary is one of four fixed lines, which scripts may match.
	Summary string
	// Cause is set where the summary has no room for it.
	Cause  string
	Remedy string
	// Stderr holds the last lines that the server's process wrote there.
	Stderr []string
}

func (f *Failure) Error() string { return f.Summary }

// Details returns the lines that belong under the summary.
func (f *Failure) Details() []string {
	var lines []string
	if f.Cause != "" {
		lines = append(lines, "Cause: "+f.Cause)
	}
	if len(f.Stderr) > 0 {
		lines = append(lines, "The server's last lines on stderr:")
	}
	for _, line := range f.Stderr {
		lines = append(lines, "| "+line)
	}
	if f.Remedy != "" {
		lines = append(lines, f.Remedy)
	}
	return lines
}

// Explainer turns the errors of one server into words for its user.
type Explainer struct {
	Server sdk.Server
	// Timeout is the one that was in force.
	Timeout time.Duration
	Secrets *secret.Masker
}

// Explain describes an error of [mcpclient.Dial], or one of a session together with that session's output.
func (e Explainer) Explain(err error, output mcpclient.Output) *Failure {
	dial, whileDialing := errors.AsType[*mcpclient.DialError](err)
	if whileDialing {
		output = dial.Output
	}
	f := &Failure{Status: Failed, Remedy: e.remedy(err, output)}
	reason := err.Error()
	if login, ok := errors.AsType[*auth.LoginRequiredError](err); ok {
		f.Status = NeedsLogin
		reason = "HTTP 401 Unauthorized: " + login.Cause()
		if len(login.Scopes) > 0 {
			reason = login.Cause()
		}
	} else if status, ok := errors.AsType[*mcpclient.StatusError](err); ok && status.Code == http.StatusUnauthorized && e.canLogIn() {
		f.Status = NeedsLogin
	}
	refusal, _ := errors.AsType[sdk.Diagnostic](err)
	switch {
	case refusal.Code != "": // nothing was tried
		f.Summary = e.hide(refusal.Error())
	case errors.Is(err, errNoTools):
		f.Summary = errNoTools.Error()
	case errors.Is(err, context.DeadlineExceeded):
		f.Summary = fmt.Sprintf("MCP server did not respond within %dms", e.Timeout.Milliseconds())
	case whileDialing && dial.Reached:
		f.Summary = fmt.Sprintf("MCP server at %s did not complete initialization handshake", e.address())
		f.Cause = e.Line(reason)
	default:
		f.Summary = fmt.Sprintf("failed to connect to MCP server at %s: %s", e.address(), e.Line(reason))
	}
	if output.Stray != "" {
		f.Cause = strings.TrimPrefix(f.Cause+"; it wrote text that is not JSON on stdout: "+e.Line(output.Stray), "; ")
	}
	for _, line := range output.Stderr {
		f.Stderr = append(f.Stderr, e.Line(line))
	}
	f.Remedy = e.hide(f.Remedy)
	return f
}

// address is the URL or the command line, with references as they are written.
func (e Explainer) address() string {
	server := secret.Masked(e.Server)
	if server.Builtin != "" {
		return e.hide("builtin:" + server.Builtin)
	}
	words := []string{cmp.Or(server.URL.String(), server.Command.String())}
	for _, arg := range server.Args {
		words = append(words, arg.String())
	}
	return e.hide(strings.Join(words, " "))
}

// hide masks before and after stripping: a secret may hold control characters, or be split by them.
func (e Explainer) hide(text string) string {
	return e.Secrets.Hide(printable.Line(e.Secrets.Hide(text)))
}

// Line makes a server's text fit to print. It cuts last, since half a secret would not be recognised.
func (e Explainer) Line(text string) string {
	text = e.hide(text)
	if len(text) > longestLine {
		return strings.ToValidUTF8(text[:longestLine], "") + "..."
	}
	return text
}

// canLogIn reports whether a stored login would be used for the server.
func (e Explainer) canLogIn() bool {
	for name := range e.Server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return e.Server.HeadersHelper == nil && (e.Server.OAuth == nil || !e.Server.OAuth.Disabled)
}

const (
	wrongPath = "Check the URL: the path of an MCP endpoint often ends in /mcp or /sse."
	giveToken = `give it a token: --token-env VARIABLE beside --url, or headers = { Authorization = "Bearer ${env.VARIABLE}" } in its block.`
	seeLogs   = "Check the server's settings and its logs."
)

// remedy says what to do about an error.
func (e Explainer) remedy(err error, output mcpclient.Output) string {
	if unset, ok := errors.AsType[*resolve.UnsetError](err); ok {
		return fmt.Sprintf("Set %s in the environment, or in the server's env_file.", strings.Join(unset.Names, " and "))
	}
	if login, ok := errors.AsType[*auth.LoginRequiredError](err); ok {
		if login.MayWantToken {
			return fmt.Sprintf("Run `%s`. If the server has no login, %s", login.Command(), giveToken)
		}
		return fmt.Sprintf("Run `%s`.", login.Command())
	}
	if diagnostic, ok := errors.AsType[sdk.Diagnostic](err); ok && diagnostic.Remedy != "" {
		return diagnostic.Remedy
	}
	if wrong, ok := errors.AsType[*mcpclient.WrongTransportError](err); ok {
		return fmt.Sprintf("Set transport = %q for this server, or leave the transport out.", wrong.Actual)
	}
	if status, ok := errors.AsType[*mcpclient.StatusError](err); ok {
		return e.statusRemedy(status)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return ""
	case errors.Is(err, resolve.ErrNoEnvFile):
		return resolve.EnvFileRemedy
	case errors.Is(err, errNoTools):
		return "Check its arguments and credentials: many servers offer tools only once they are configured."
	case output.Stray != "":
		return "Stdout is for the protocol alone. Make the server log to stderr, and check that this command starts it in stdio mode."
	case errors.Is(err, context.DeadlineExceeded):
		return "If it is only slow, as on a first start that downloads it, allow more time with --timeout or the probe block's timeout."
	case errors.Is(err, mcpclient.ErrMessageTooLarge), errors.Is(err, mcpclient.ErrTooManyPages),
		errors.Is(err, mcpclient.ErrListingTooLarge), errors.Is(err, mcpclient.ErrRepeatedCursor):
		return "This is a fault in the server; report it to its maker."
	case len(e.Server.URL) > 0:
		return networkRemedy(err)
	}
	return processRemedy(err)
}

func (e Explainer) statusRemedy(status *mcpclient.StatusError) string {
	switch code := status.Code; {
	case code == http.StatusUnauthorized && e.canLogIn():
		return fmt.Sprintf("Run `%s`.", (&auth.LoginRequiredError{Name: e.Server.Name}).Command())
	case code == http.StatusUnauthorized && auth.PointsToLogin(status.Header):
		return "The server refused the credentials. Renew the token, or leave it out and run `mcpipe login`."
	case code == http.StatusUnauthorized:
		return "The server refused the credentials. Correct or renew the token."
	case code == http.StatusForbidden:
		return "The server denies access. Check the token's scopes and the account's permissions, and whether a proxy is in the way."
	case code == http.StatusTooManyRequests:
		return "The server limits requests; try again later."
	case code >= http.StatusInternalServerError && code != http.StatusNotImplemented: // a file server answers a POST so
		return "The server has a fault of its own; see its logs, or try again later."
	case code < http.StatusBadRequest:
		// The query of a redirect may hold a token.
		target, _, _ := strings.Cut(status.Header.Get("Location"), "?")
		return fmt.Sprintf("The server redirects to %s in a way that a client cannot follow. If that is the MCP endpoint, use it as the URL.", e.Line(target))
	}
	return wrongPath
}

func networkRemedy(err error) string {
	operation, failed := errors.AsType[*net.OpError](err)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "The server's TLS certificate is not trusted. Check the host name and the clock; for a private authority, add its certificate to the system's store, " +
			"or name its PEM file in NODE_EXTRA_CA_CERTS (beside the system's) or SSL_CERT_FILE (on Linux, in their place)."
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return "The server does not speak TLS on this port. Try http:// in place of https://."
	case strings.Contains(err.Error(), "tls: "):
		return "The TLS handshake failed. Check the port, and whether the server wants a client certificate or an older TLS version."
	case errors.As(err, new(*net.DNSError)):
		return "Check the host's name, and the network or VPN."
	case failed && operation.Op == "proxyconnect":
		return "The proxy cannot be reached. Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
	case failed && operation.Op == "dial":
		return "Check that the server is running, and that the host and port are right."
	case errors.Is(err, mcpclient.ErrNotMCP):
		return wrongPath
	}
	return seeLogs
}

func processRemedy(err error) string {
	lookup, whileLooking := errors.AsType[*exec.Error](err)
	switch {
	case errors.Is(err, mcpclient.ErrNoFolder):
		return "Create the folder, or correct the server's cwd."
	case whileLooking && errors.Is(err, exec.ErrNotFound) && strings.Contains(lookup.Name, " "):
		return fmt.Sprintf("%q is not on PATH. The command is the program alone; put the rest in args.", lookup.Name)
	case whileLooking && errors.Is(err, exec.ErrNotFound):
		return fmt.Sprintf("%s is not on PATH. Install it, or give its full path.", lookup.Name)
	case whileLooking && errors.Is(err, fs.ErrNotExist):
		return "There is no such program. Build or install it, or correct the path; a relative one starts at the server's cwd."
	case whileLooking && errors.Is(err, fs.ErrPermission):
		return "Make the program executable (chmod +x), or start it through its interpreter."
	case errors.As(err, new(*mcpclient.ExitError)):
		return "Run the command by hand to see why it ends."
	}
	return seeLogs
}
