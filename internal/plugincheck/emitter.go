package plugincheck

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

func emitterChecks() []check {
	return []check{
		{"entries", (*session).checkEntries},
		{"determinism", (*session).checkEmitRepeats},
		{"odd names and text", (*session).checkOddServers},
		{"gaps", (*session).checkGaps},
		{"errors", (*session).checkBadTargets},
		{"references", (*session).checkEmittedReferences},
	}
}

// marker is the command of the servers in the checks, by which they are found in any kind of file.
const marker = "check-command"

func stdio(name string, args ...sdk.Value) sdk.Server {
	return sdk.Server{Name: name, Transport: sdk.Stdio, Command: sdk.Text(marker), Args: args}
}

func remote(name string, transport sdk.Transport, header sdk.Value) sdk.Server {
	return sdk.Server{Name: name, Transport: transport, URL: sdk.Text("https://example.com/check-url"), Headers: map[string]sdk.Value{"X-Check": header}}
}

// tryEmit calls the emitter, and does not treat an error among its diagnostics as a failure.
func (s *session) tryEmit(ctx context.Context, servers ...sdk.Server) (result sdk.EmitResult, err error) {
	slices.SortFunc(servers, func(a, b sdk.Server) int { return strings.Compare(a.Name, b.Name) })
	err = s.call(func() (sdk.Diagnostics, error) {
		result, err = s.Emit(ctx, sdk.EmitRequest{Settings: s.Settings, Servers: servers})
		return result.Diagnostics, err
	})
	s.checkShape(result, servers)
	return result, err
}

func (s *session) emit(ctx context.Context, servers ...sdk.Server) (sdk.EmitResult, error) {
	result, err := s.tryEmit(ctx, servers...)
	if failure := firstError(result.Diagnostics); failure != nil {
		return result, fmt.Errorf("it failed in scope %q: %w", s.Settings.Scope, failure)
	}
	return result, err
}

// expect emits one server, and wants each word in the output unless there is a gap.
func (s *session) expect(ctx context.Context, what string, server sdk.Server, words ...string) (sdk.EmitResult, error) {
	result, err := s.emit(ctx, server)
	if err == nil && len(result.Gaps) == 0 && slices.ContainsFunc(words, func(word string) bool { return !mentions(result, word) }) {
		s.fault("%s was lost: write it, or return a gap", what)
	}
	return result, err
}

func (s *session) checkEntries(ctx context.Context) error {
	empty, err := s.emit(ctx)
	if err != nil {
		return err
	}
	if len(empty.Documents)+len(empty.Files) == 0 {
		s.fault("with no servers it names no file")
	}
	server := stdio("plain", sdk.Text("check-argument"))
	enabled, err := s.expect(ctx, "a command or its argument", server, marker, "check-argument")
	if err != nil {
		return err
	}
	if len(enabled.Gaps) > 0 {
		s.fault("a plain command has the gap %q, so no server could be bridged", enabled.Gaps[0].Reason)
	}
	server.Disabled = true
	disabled, err := s.emit(ctx, server)
	if mentions(disabled, marker) && written(disabled) == written(enabled) {
		s.fault("a disabled server is written like an enabled one: leave it out, or turn it off")
	}
	return err
}

func (s *session) checkEmitRepeats(ctx context.Context) error {
	values := map[string]sdk.Value{}
	var servers []sdk.Server
	for i := range 10 {
		values[fmt.Sprint("NAME", i)] = sdk.Variable(fmt.Sprint("NAME", i))
		local := stdio(fmt.Sprint("local", i))
		hosted := remote(fmt.Sprint("far", i), sdk.HTTP, nil)
		local.Env = maps.Clone(values)
		hosted.Headers = maps.Clone(values)
		servers = append(servers, local, hosted)
	}
	return checkRepeatable(s, func() (sdk.EmitResult, error) { return s.emit(ctx, servers...) })
}

func (s *session) checkOddServers(ctx context.Context) error {
	var servers []sdk.Server
	for i, name := range []string{"a.b", "a b", "a-b", "a_b", "Synapse.org", "io.github/é", "日本", `"quoted"`, "__proto__", "1"} {
		servers = append(servers, stdio(name, sdk.Text(fmt.Sprint("check-number-", i))))
	}
	result, err := s.tryEmit(ctx, servers...)
	if err != nil {
		return err
	}
	for _, server := range servers {
		if !mentions(result, server.Args[0].String()) && len(result.Diagnostics) == 0 {
			s.fault("the server named %q was dropped without a word", server.Name)
		}
	}
	result, err = s.emit(ctx, stdio("odd", sdk.Text(oddText)))
	if texts, readable := stringsIn(result); err == nil && readable && len(result.Gaps) == 0 && !slices.Contains(texts, oddText) {
		s.fault("an argument with quotes, a backslash, a line break and accents did not arrive as it was")
	}
	return err
}

func (s *session) checkGaps(ctx context.Context) error {
	for _, feature := range []struct {
		what, word string
		change     func(*sdk.Server)
	}{
		{"an env value", "check-value", func(s *sdk.Server) { s.Env = map[string]sdk.Value{"NAME": sdk.Text("check-value")} }},
		{"cwd", "check-folder", func(s *sdk.Server) { s.Cwd = sdk.Text("/check-folder") }},
		{"env_file", "check-file", func(s *sdk.Server) { s.EnvFile = sdk.Text("/check-file") }},
		{"the tools list", "check-tool", func(s *sdk.Server) { s.Tools = []string{"check-tool"} }},
		{"exclude_tools", "check-tool", func(s *sdk.Server) { s.ExcludeTools = []string{"check-tool"} }},
		{"an HTTP server or its header", "check-header", func(s *sdk.Server) { *s = remote(s.Name, sdk.HTTP, sdk.Text("check-header")) }},
		{"an SSE server", "check-url", func(s *sdk.Server) { *s = remote(s.Name, sdk.SSE, sdk.Text("1")) }},
		{"a built-in server", "check-builtin", func(s *sdk.Server) { *s = sdk.Server{Name: s.Name, Transport: sdk.Builtin, Builtin: "check-builtin"} }},
	} {
		server := stdio("feature")
		feature.change(&server)
		result, err := s.expect(ctx, feature.what, server, feature.word)
		if err != nil {
			return err
		}
		marked := slices.ContainsFunc(result.Gaps, func(gap sdk.Gap) bool { return gap.LosesToolFilter })
		if feature.word == "check-tool" && len(result.Gaps) > 0 && !marked {
			s.fault("the gap for %s must say that it loses the tool filter", feature.what)
		}
	}
	return nil
}

// checkBadTargets wants no crash when the client's file is broken.
func (s *session) checkBadTargets(ctx context.Context) error {
	result, err := s.emit(ctx, stdio("plain"))
	for _, path := range s.paths(result) {
		if err == nil && s.inScratch(path) {
			err = withJunk(path, func() error { _, err := s.tryEmit(ctx, stdio("plain")); return err })
		}
	}
	return err
}

func (s *session) checkEmittedReferences(ctx context.Context) error {
	s.Settings.Env = maps.Collect(maps.All(s.Settings.Env))
	s.Settings.Env[canaryName] = canaryValue
	variable := sdk.Variable(canaryName)
	inEnv := stdio("variable")
	inEnv.Env = map[string]sdk.Value{"NAME": variable}
	for _, reference := range []struct {
		what   string
		server sdk.Server
		word   string
	}{
		{"a variable in an argument", stdio("variable", variable), canaryName},
		{"a variable in env", inEnv, canaryName},
		{"a variable in a header", remote("variable", sdk.HTTP, sdk.Join(sdk.Text("Bearer "), variable)), canaryName},
		{"a variable's default", stdio("default", sdk.VariableOr(canaryName, "check-default")), "check-default"},
		{"a secret command", stdio("secret", sdk.SecretCommand("check-vault", "read")), "check-vault"},
		{"a path in the project", stdio("root", sdk.Join(sdk.ProjectRoot(), sdk.Text("/check-data"))), "check-data"},
	} {
		result, err := s.expect(ctx, reference.what, reference.server, reference.word)
		if err != nil {
			return err
		}
		if mentions(result, canaryValue) {
			s.fault("%s was written as its value: write a reference, or return a gap", reference.what)
		}
		if len(result.Gaps) == 0 && mentions(result, "${secret_command(") {
			s.fault("a secret command was written as a pipeline file spells it: return a gap")
		}
		root, _ := json.Marshal(s.Settings.ProjectRoot)
		if len(result.Gaps) == 0 && s.Settings.Scope == sdk.ScopeProject && mentions(result, strings.Trim(string(root), `"`)) {
			s.fault("a project's file got a path of this machine: write the client's variable for the project, or return a gap")
		}
	}
	return nil
}

// checkShape holds every result of an emitter to the rules of the protocol.
func (s *session) checkShape(result sdk.EmitResult, servers []sdk.Server) {
	wantKnown := func(what, name string) {
		if !slices.ContainsFunc(servers, func(server sdk.Server) bool { return server.Name == name }) {
			s.fault("%s names the server %q, which is not in the request", what, name)
		}
	}
	for _, path := range s.paths(result) {
		outside := s.Settings.Scope == sdk.ScopeProject && path != s.Settings.Path && !relpath.Within(s.Settings.ProjectRoot, path)
		if outside || path == s.Settings.ProjectRoot {
			s.fault("the path %s is not a file inside the project", path)
		}
	}
	for _, file := range result.Documents {
		s.checkDocument(file)
		for _, entry := range file.Entries {
			wantKnown("an entry", entry.Server)
		}
	}
	for _, file := range result.Files {
		if filepath.Ext(file.Path) == ".json" && !json.Valid(file.Content) {
			s.fault("%s is not valid JSON", filepath.Base(file.Path))
		}
	}
	for _, gap := range result.Gaps {
		wantKnown("a gap", gap.Server)
		if gap.Reason == "" {
			s.fault("a gap gives no reason")
		}
	}
	for _, caveat := range result.Caveats {
		wantKnown("a caveat", caveat.Server)
		if _, err := regexp.Compile(caveat.Pattern); err != nil {
			s.fault("a caveat's pattern is wrong: %v", err)
		}
	}
}

func (s *session) checkDocument(file sdk.Document) {
	name := filepath.Base(file.Path)
	if !slices.Contains([]sdk.Format{sdk.JSON, sdk.TOML, sdk.YAML}, file.Format) {
		s.fault("%s has the format %q, which is not json, toml or yaml", name, file.Format)
	} else if _, err := document.Parse(name, []byte(file.Seed), file.Format); err != nil {
		s.fault("the seed does not parse: %v", err)
	}
	keys := map[string]bool{}
	for _, entry := range file.Entries {
		key := fmt.Sprintf("%q", append(slices.Clone(entry.Key.Parent), entry.Key.Name))
		if keys[key] || entry.Key.Name == "" {
			s.fault("the key %s in %s is empty or used twice", key, name)
		}
		keys[key] = true
		var fields map[string]json.RawMessage
		if json.Unmarshal(entry.Value, &fields) != nil || fields == nil {
			s.fault("the value at %s in %s is not a JSON object", key, name)
		}
	}
}

func (s *session) paths(result sdk.EmitResult) []string {
	var paths []string
	add := func(path string) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Settings.ProjectRoot, path)
		}
		paths = append(paths, path)
	}
	for _, file := range result.Documents {
		add(file.Path)
	}
	for _, file := range result.Files {
		add(file.Path)
	}
	return paths
}

// written is all the text that a result would put in files.
func written(result sdk.EmitResult) string {
	var text strings.Builder
	for _, file := range result.Documents {
		for _, entry := range file.Entries {
			fmt.Fprintln(&text, entry.Key, string(entry.Value))
		}
	}
	for _, file := range result.Files {
		text.Write(file.Content)
	}
	return text.String()
}

func mentions(result sdk.EmitResult, word string) bool {
	return strings.Contains(written(result), word)
}

// stringsIn decodes a result's JSON. It is not readable when some file has another syntax.
func stringsIn(result sdk.EmitResult) (texts []string, readable bool) {
	readable = !slices.ContainsFunc(result.Files, func(file sdk.GeneratedFile) bool { return !json.Valid(file.Content) })
	collect := func(data []byte) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if text, ok := token.(string); ok {
				texts = append(texts, text)
			}
		}
	}
	for _, file := range result.Documents {
		for _, entry := range file.Entries {
			collect(entry.Value)
		}
	}
	for _, file := range result.Files {
		collect(file.Content)
	}
	return texts, readable
}
