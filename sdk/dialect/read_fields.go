package dialect

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

func (r *Reading) readConnection() {
	c := r.codec
	declared := r.takeText(cmp.Or(r.Keys.Type, "type")) // people copy a type from other clients' files
	urlKey := c.urlKey(sdk.HTTP)
	if r.Get(urlKey) == nil {
		urlKey = c.urlKey(sdk.SSE)
	}
	hasURLKey := r.Get(urlKey) != nil
	url := r.takeText(urlKey)
	command := r.commandLine()
	switch {
	case len(command) > 0:
		if url != "" {
			r.Warn("it has both a command and a url; the command wins", "Remove one of them.")
			r.diagnostics[len(r.diagnostics)-1].Code = sdk.AmbiguousEntry
			r.Take(r.Keys.Headers)
		}
		r.readStdio(r.splitCommand(command))
	case url != "":
		r.Server.Transport = cmp.Or(r.Server.Transport, r.remoteTransport(declared, urlKey))
		r.readRemote(url)
	case hasURLKey:
		r.Skip("its url is empty")
	default:
		r.Skip("it has neither a command nor a url")
	}
}

// commandLine gives the program and its arguments, or nothing.
func (r *Reading) commandLine() []string {
	keys := r.Keys
	var line []string
	if node := r.Get(keys.Command); node != nil && node.Kind == document.Array {
		line = r.takeTexts(keys.Command)
	} else {
		line = []string{r.takeText(keys.Command)}
	}
	line = append(line, r.takeTexts(keys.Args)...)
	if len(line) == 0 || line[0] == "" {
		return nil
	}
	return line
}

func (r *Reading) readStdio(command []string) {
	keys, server := r.Keys, &r.Server
	server.Transport = sdk.Stdio
	server.Command = r.parse(sdk.FieldCommand, command[0])
	for _, arg := range command[1:] {
		server.Args = append(server.Args, r.parse(sdk.FieldArgs, arg))
	}
	server.Env = r.takeValues(sdk.FieldEnv, keys.Env)
	for _, name := range r.takeTexts(keys.Forward) {
		if server.Env == nil {
			server.Env = map[string]sdk.Value{}
		}
		if _, set := server.Env[name]; !set {
			server.Env[name] = sdk.Variable(name)
		}
	}
	server.Cwd = r.takePath(sdk.FieldCwd, keys.Cwd)
	server.EnvFile = r.takePath(sdk.FieldEnvFile, keys.EnvFile)
	r.dropIfEmpty(keys.Headers)
}

// takePath anchors a relative path at the workspace, where that is not the project root.
func (r *Reading) takePath(field sdk.Field, key string) sdk.Value {
	value := r.parse(field, r.takeText(key))
	if r.Config.Workspace != r.Config.Settings.ProjectRoot && isRelative(value) {
		return sdk.Join(sdk.LocalPath(r.Config.Workspace), sdk.Text("/"), value)
	}
	return value
}

// isRelative knows both Unix and Windows paths, since teammates share a project's files.
func isRelative(path sdk.Value) bool {
	if len(path) == 0 || path[0].Kind != sdk.PartText {
		return false
	}
	text := path[0].Text
	return !strings.ContainsAny(text[:1], `/\~`) && strings.IndexByte(text, ':') != 1
}

func (r *Reading) dropIfEmpty(key string) {
	if isEmpty(r.Get(key)) {
		r.Take(key)
	}
}

// remoteTransport is empty if the entry does not tell HTTP from SSE.
func (r *Reading) remoteTransport(declared, urlKey string) sdk.Transport {
	var fitting []sdk.Transport
	for _, transport := range []sdk.Transport{sdk.HTTP, sdk.SSE} {
		if form, speaks := r.codec.Transports[transport]; speaks && form.Type == declared && r.codec.urlKey(transport) == urlKey {
			fitting = append(fitting, transport)
		}
	}
	tellsApart := declared != "" || r.codec.speaks(sdk.HTTP) && r.codec.speaks(sdk.SSE)
	if tellsApart && len(fitting) == 1 {
		return fitting[0]
	}
	switch strings.ToLower(declared) {
	case "http", "streamablehttp", "streamable-http", "streamable_http":
		return sdk.HTTP
	case "sse":
		return sdk.SSE
	case "", "remote", "stdio", "local":
	default:
		if len(fitting) == 0 {
			r.Skip(fmt.Sprintf("mcpipe does not speak its transport %q", declared))
		}
	}
	return ""
}

func (r *Reading) readRemote(url string) {
	keys, server := r.Keys, &r.Server
	server.URL = r.parse(sdk.FieldURL, url)
	server.Headers = r.takeValues(sdk.FieldHeaders, keys.Headers)
	helper := r.takeText(keys.HeadersHelper)
	if helper != "" {
		server.HeadersHelper = &sdk.HeadersHelper{Command: r.parse(sdk.FieldHeadersHelper, helper)}
	}
	r.readOAuth(keys.OAuth)
	r.dropIfEmpty(keys.Env)
}

func (r *Reading) readOAuth(keys OAuthKeys) {
	oauth := sdk.OAuth{
		ClientID:          r.parse(sdk.FieldOAuth, r.takeText(keys.ClientID)),
		ClientSecret:      r.parse(sdk.FieldOAuth, r.takeText(keys.ClientSecret)),
		ServerMetadataURL: r.takeText(keys.ServerMetadataURL),
	}
	scopesKey := cmp.Or(keys.Scopes, keys.ScopeText)
	oauth.Scopes = append(oauth.Scopes, strings.Fields(r.takeKind(scopesKey, document.String).String())...)
	oauth.Scopes = append(oauth.Scopes, r.takeTexts(scopesKey)...)
	if port, err := strconv.ParseUint(r.Get(keys.CallbackPort).String(), 10, 16); err == nil {
		oauth.CallbackPort = int(port)
		r.Take(keys.CallbackPort)
	}
	oauth.Disabled = r.takeKind(keys.Off, document.Bool).String() == "false"
	if !reflect.ValueOf(oauth).IsZero() {
		r.Server.OAuth = new(oauth)
	}
}

// readTimeout takes the timeout only if the client would honour it.
func (r *Reading) readTimeout() {
	key, limits := r.Keys.Timeout, r.codec.Timeouts
	if r.Get(key) == nil {
		return
	}
	number, err := strconv.ParseFloat(r.Get(key).String(), 64)
	nanoseconds := math.Round(number * float64(limits.Unit))
	if err == nil && nanoseconds > 0 && nanoseconds < math.MaxInt64 && nanoseconds >= float64(limits.Min) {
		r.Server.Timeout = time.Duration(nanoseconds)
		r.Take(key)
	}
}
