package emit

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// desktopPath is all that macOS gives an app that was started from the Dock.
const desktopPath = "PATH=/usr/bin:/bin:/usr/sbin:/sbin"

// fitSystem returns a server as the client can start it, or else the reason why it cannot.
func (j *job) fitSystem(server sdk.Server) (_ sdk.Server, gap string) {
	switch {
	case server.Transport != sdk.Stdio || server.Disabled:
	case j.lacksShellPath() && len(server.Env["PATH"]) == 0 && needsShellPath(server.Command.String()):
		return server, "the app does not get the shell's PATH, on which its program is found"
	case !j.Description.Launch.NoBatchFiles:
	case j.isPortable():
		return server, j.teamGap(server)
	case j.isBatchFileHere(server):
		return wrapInCmd(server)
	}
	return server, ""
}

// teamGap is for a project's file. It goes by the pipeline alone, so that every system writes the same.
func (j *job) teamGap(server sdk.Server) string {
	hasWindows := slices.Contains(j.run.Pipeline.Systems, config.Windows) || normalize.WasUnwrapped(server)
	if hasWindows && MayBeBatchFile(server.Command.String()) {
		return "on Windows its program may be a batch file, which the client cannot start"
	}
	if j.isBatchFileHere(server) {
		j.report(sdk.Warning, server.Name, fmt.Sprintf("the program of server %q is a batch file, which the client may not start", server.Name),
			`Add team { systems = ["windows"] } to the pipeline, which bridges it.`)
	}
	return ""
}

// MayBeBatchFile tells from a command's text whether it may be a batch file on Windows, as all that npm installs is.
func MayBeBatchFile(command string) bool {
	executables := []string{
		"bash", "bun", "cargo", "cmd", "deno", "docker", "dotnet", "gh", "git", "go", "java", "mcpipe", "node", "php", "pipx", "podman",
		"powershell", "pwsh", "py", "python", "python3", "ruby", "sh", "ssh", "uv", "uvx", "wsl",
	}
	return !strings.EqualFold(filepath.Ext(command), ".exe") && !slices.Contains(executables, normalize.ProgramName(command))
}

func (j *job) isBatchFileHere(server sdk.Server) bool {
	if runtime.GOOS != "windows" {
		return false
	}
	program, err := process.LookPath(server.Command.String(), j.Settings.ProjectRoot, ownPath())
	return err == nil && process.IsBatchFile(program)
}

func ownPath() []string { return []string{"PATH=" + depend.Getenv("PATH")} }

// wrapInCmd puts `cmd /c` before a command line, unless cmd.exe could find syntax in it.
func wrapInCmd(server sdk.Server) (_ sdk.Server, gap string) {
	isUnsafe := func(word sdk.Value) bool {
		text, isLiteral := word.Literal()
		return !isLiteral || strings.ContainsAny(text, "\"%&<>^|!\r\n")
	}
	if strings.ContainsAny(server.Command.String(), " /(),;=") || isUnsafe(server.Command) || slices.ContainsFunc(server.Args, isUnsafe) {
		return server, "its program is a batch file, and cmd /c could change its arguments"
	}
	server.Args = slices.Concat([]sdk.Value{sdk.Text("/c"), server.Command}, server.Args)
	server.Command = sdk.Text("cmd")
	return server, ""
}

// lacksShellPath reports whether the file is this user's own, for an app that does not ask the shell.
// On Windows, apps and shells get the same PATH.
func (j *job) lacksShellPath() bool {
	return runtime.GOOS != "windows" && !j.isPortable() && j.Description.Launch.Environment == sdk.FromDesktop
}

// passShellPath has a desktop app's bridge ask the shell at each start. A recorded PATH would break when nvm changes its folder.
func (j *job) passShellPath(bridge *sdk.Server, server sdk.Server) {
	if !j.lacksShellPath() {
		return
	}
	programs := []string{server.Command.String()}
	for _, part := range server.References() {
		if part.Kind == sdk.PartSecretCommand && !isStoredSecret(part) {
			programs = append(programs, part.Command[0])
		}
	}
	if server.HeadersHelper != nil || slices.ContainsFunc(programs, needsShellPath) {
		bridge.Env[process.PathVariable] = sdk.Text(process.FromShell)
	}
}

// needsShellPath reports whether a program, or the interpreter that it asks env for, is not the one that a desktop app would find.
func needsShellPath(command string) bool {
	onlyHere := func(name string) bool {
		here, err := process.LookPath(name, "", ownPath())
		there, _ := process.LookPath(name, "", []string{desktopPath})
		return name != "" && err == nil && (there == "" || safefile.Real(here) != safefile.Real(there))
	}
	return onlyHere(command) || filepath.IsAbs(command) && onlyHere(process.Interpreter(command))
}

// backslashesAfterFolders respells the path that follows a folder of this machine. What follows that path stays, as in "${home}/db:/data".
func backslashesAfterFolders(value sdk.Value) sdk.Value {
	value = slices.Clone(value)
	for i := 1; i < len(value); i++ {
		text := value[i].Text
		if !isPath(value[i-1]) || value[i].Kind != sdk.PartText || !strings.HasPrefix(text, "/") {
			continue
		}
		path, _, _ := strings.Cut(text, " /")
		if end := strings.IndexAny(path, `:;,=?*"|<>`); end >= 0 {
			path = path[:end]
		}
		value[i].Text = strings.ReplaceAll(path, "/", `\`) + text[len(path):]
	}
	return value
}
