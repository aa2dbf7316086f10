package normalize

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// unwrappedDetail is the key in [sdk.Origin.Details] of a server that was written for Windows alone.
const unwrappedDetail = "unwrapped from"

// Imported is [Server] for a definition from a client's file. `cmd /c npx` and
// `npx.cmd` become `npx`, which means the same on every system.
func Imported(server sdk.Server, project Project) (sdk.Server, sdk.Diagnostics, error) {
	return Server(unwrap(server).MapValues(project.anchorLocalPaths))
}

// WasUnwrapped reports whether [Imported] found a server in its form for Windows.
func WasUnwrapped(server sdk.Server) bool { return server.Origin.Details[unwrappedDetail] != "" }

func unwrap(server sdk.Server) sdk.Server {
	var wrapper string
	if line := WrappedLine(server); line != nil {
		wrapper = "cmd /c"
		server.Command, server.Args = line[0], line[1:]
	}
	program, _ := server.Command.Literal()
	if name, found := strings.CutSuffix(strings.ToLower(program), ".cmd"); found && slices.Contains([]string{"npm", "npx", "pnpm", "pnpx", "yarn"}, name) {
		wrapper = strings.TrimSpace(wrapper + " " + program)
		server.Command = sdk.Text(name)
	}
	if wrapper == "" {
		return server
	}
	details := map[string]string{unwrappedDetail: wrapper}
	maps.Copy(details, server.Origin.Details)
	server.Origin.Details = details
	return server
}

// WrappedLine returns what `cmd /c` starts. It is nil if that is more than a program and its arguments.
func WrappedLine(server sdk.Server) []sdk.Value {
	if ProgramName(server.Command.String()) != "cmd" {
		return nil
	}
	isOption := func(arg sdk.Value) bool {
		return slices.Contains([]string{"/d", "/q", "/s"}, strings.ToLower(arg.String()))
	}
	line := server.Args
	for len(line) > 0 && isOption(line[0]) {
		line = line[1:]
	}
	if len(line) < 2 || !strings.EqualFold(line[0].String(), "/c") {
		return nil
	}
	line = line[1:]
	// One string is split by cmd.exe, unless it is a path.
	if text, isLiteral := line[0].Literal(); isLiteral && len(line) == 1 && strings.Contains(text, " ") {
		if strings.ContainsAny(text, `"&|<>^`) || strings.ContainsAny(strings.SplitN(text, " ", 2)[0], `/\`) {
			return nil
		}
		line = nil
		for word := range strings.FieldsSeq(text) {
			line = append(line, sdk.Text(word))
		}
	}
	shellSyntax := regexp.MustCompile(`^\d?[&|<>]|&&|\|\||\^[&|<>^]|%[A-Za-z_]\w+%|^".*"$`)
	if len(line) == 0 || slices.ContainsFunc(line, func(word sdk.Value) bool { return shellSyntax.MatchString(word.String()) }) {
		return nil
	}
	if slices.Contains([]string{"", "call", "cd", "echo", "for", "if", "set", "start", "type"}, strings.ToLower(line[0].String())) {
		return nil // these exist only inside cmd.exe
	}
	return line
}

// ProgramName takes a command of any system, and returns it in lower case without its folder and ".exe".
func ProgramName(command string) string {
	return strings.TrimSuffix(strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:]), ".exe")
}

// IsRooted reports whether a path starts at the top of a drive, on any system.
func IsRooted(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\`) || strings.IndexByte(path, ':') == 1
}

// withSlashes respells a path that is not rooted, as every system takes slashes.
func withSlashes(path sdk.Value) sdk.Value {
	if len(path) == 0 || path[0].Kind != sdk.PartText {
		return slashesAfterFolders(path)
	}
	if IsRooted(path[0].Text) {
		return path
	}
	path = slices.Clone(path)
	for i, part := range path {
		if part.Kind == sdk.PartText {
			path[i].Text = strings.ReplaceAll(part.Text, `\`, "/")
		}
	}
	return path
}

// slashesAfterFolders respells the path that follows the project's or the home folder, in a value that need not be a path.
func slashesAfterFolders(value sdk.Value) sdk.Value {
	for i := 1; i < len(value); i++ {
		followsFolder := value[i-1].Kind == sdk.PartProjectRoot || value[i-1].Kind == sdk.PartHome
		if followsFolder && value[i].Kind == sdk.PartText && strings.HasPrefix(value[i].Text, `\`) && !strings.Contains(value[i].Text, `"`) {
			value = slices.Clone(value)
			value[i].Text = strings.ReplaceAll(value[i].Text, `\`, "/")
		}
	}
	return value
}
