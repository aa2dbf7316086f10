package identity

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file reads a command line: a wrapper, or a program that is known only by its name.

const maxWrappers = 8

// programName makes "npx" of both /usr/bin/npx and C:\bin\NPX.cmd.
func programName(command string) string { return withoutExtension(normalize.ProgramName(command)) }

// withoutExtension drops an extension that Windows would add by itself.
func withoutExtension(program string) string {
	extension := path.Ext(program)
	if isOneOf(strings.ToLower(extension), ".exe .cmd .bat") {
		return strings.TrimSuffix(program, extension)
	}
	return program
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func isPath(word string) bool { return strings.ContainsAny(word, `/\`) }

// absolute starts a path of any system at dir, and spells it with slashes.
func (f Folders) absolute(dir, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return f.absolute(f.Home, rest)
	}
	if !normalize.IsRooted(name) {
		name = strings.ReplaceAll(dir, `\`, "/") + "/" + name
	}
	if isOpen(name) {
		return hole
	}
	if strings.HasPrefix(name, "//") {
		return "/" + path.Clean(name) // a Windows share
	}
	if strings.IndexByte(name, ':') == 1 {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	return path.Clean(name)
}

func (r *reader) command(line []string) {
	r.depth++
	if len(line) == 0 || line[0] == "" || r.depth > maxWrappers {
		r.doubt(Malformed, "it names no program")
		return
	}
	program := Artifact{Kind: Command, Name: withoutExtension(line[0])}
	if isPath(line[0]) {
		program.Name = r.absolute(r.dir, program.Name)
	}
	if isOpen(program.Name) {
		r.Open = true
		return
	}
	name := programName(line[0])
	args := line[1:]
	if first, _, isLine := strings.Cut(line[0], " "); isLine && (!isPath(first) || startsOthers(programName(first))) {
		r.doubt(Shell, "its command is a whole command line")
	}
	if !r.seeThrough(name, args) {
		program.Script = r.script(name, args)
		if isOneOf(name, "node nodejs tsx") && loadsCode(r.env["NODE_OPTIONS"]) {
			program.Script = "" // as if the options stood before it
		}
		r.Runs = append(r.Runs, program)
		r.findFetched(name, args)
		r.findInner(args)
		return
	}
	// A file of the project is not the real runner just because it has that name.
	if strings.HasPrefix(program.Name, r.absolute(r.Root, "")+"/") && r.Root != r.Home {
		r.Runs = append(r.Runs, program)
	} else {
		r.Via = append(r.Via, program)
	}
}

// wrappers only ever start something else.
const wrappers = "env cmd mcp-remote npx pnpx bunx uvx dnx"

// startsOthers reports whether a program's name says nothing of the code that it runs.
func startsOthers(name string) bool {
	_, isRunner := runnerNamed(name)
	return isRunner || isOneOf(name, wrappers) || codeFlags(name) != "" || isOneOf(name, "sudo xargs exec eval")
}

// seeThrough reads what a wrapper or a runner starts, and reports whether the program is one.
func (r *reader) seeThrough(name string, args []string) bool {
	switch name {
	case "env":
		r.readEnv(args)
	case "cmd":
		r.readCmd(args)
	case "mcp-remote":
		r.readRemote(args)
	case "mcpipe":
		return r.readBridge(args)
	default:
		tool, isRunner := runnerNamed(name)
		return isRunner && r.readRunner(tool, args)
	}
	return true
}

func (r *reader) readEnv(args []string) {
	for len(args) > 0 {
		name, value, assigns := strings.Cut(args[0], "=")
		switch {
		case isOpen(name):
			r.Open = true
			return
		case isOneOf(name, "-u --unset") && !assigns && len(args) > 1:
			args = args[1:]
		case isOneOf(name, "- -- -i --ignore-environment --unset"):
		case strings.HasPrefix(name, "-"):
			r.doubt(Flag, "env has a flag that may change what it runs")
			return
		case assigns:
			r.env[name] = value
		default:
			r.command(args)
			return
		}
		args = args[1:]
	}
	r.command(nil)
}

func (r *reader) readCmd(args []string) {
	wrapper := sdk.Server{Command: sdk.Text("cmd")}
	for _, arg := range args {
		wrapper.Args = append(wrapper.Args, sdk.Text(arg))
	}
	var line []string
	for _, word := range normalize.WrappedLine(wrapper) {
		line = append(line, word.String())
	}
	if line == nil || strings.ContainsAny(strings.Join(line, " "), "&|<>^\r\n") || strings.ContainsAny(line[0], `"()@,;`) && !normalize.IsRooted(line[0]) {
		r.doubt(Shell, "cmd is given a line to run")
		return
	}
	r.command(line)
}

// readRemote finds the URL as mcp-remote does: it is the first word that is not about a header.
func (r *reader) readRemote(args []string) {
	for len(args) > 2 && isOneOf(args[0], "--header --header-file") {
		args = args[2:]
	}
	if len(args) == 0 {
		r.doubt(Malformed, "mcp-remote is given no URL")
		return
	}
	r.address(args[0])
}

// readBridge reports whether these are the arguments of mcpipe's own bridge or gateway.
func (r *reader) readBridge(args []string) bool {
	if !slices.Contains(args, "connect") && !slices.Contains(args, "serve") {
		return false
	}
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		if isOneOf(args[i], "--pipeline -f") {
			r.Pipeline = args[i+1]
		}
	}
	r.doubt(OtherPipeline, "it starts mcpipe with another pipeline")
	return true
}

// findInner adds a package that a program, a package or an image is told to start, as in `op run -- npx NAME`.
func (r *reader) findInner(args []string) {
	for i, arg := range args {
		if isOpen(arg) || !startsOthers(programName(arg)) || i+1 == len(args) {
			continue
		}
		// The word may as well be an argument of the server's own, so only a clear finding counts.
		inner := reader{Folders: r.Folders, dir: r.dir, env: r.env, depth: r.depth}
		inner.command(args[i:])
		found := slices.DeleteFunc(inner.Runs, func(a Artifact) bool { return a.Kind == Command })
		// Almost any word after these two is a doubt, but cmd is a common folder, and `--shell pwsh` a common setting.
		isNamedShell := programName(arg) == "cmd" || codeFlags(programName(arg)) == "-Command" && i > 0 && strings.HasPrefix(args[i-1], "-")
		hidesCode := inner.Doubt != nil && inner.Doubt.Cause != Flag && inner.Doubt.Cause != Malformed && !isNamedShell
		hasOpenPackage := inner.Open && len(inner.Via) > 0
		followsDashes := i > 0 && args[i-1] == "--"
		if len(found) == 0 && !hidesCode && !hasOpenPackage && !followsDashes {
			return
		}
		r.Runs = append(r.Runs, found...)
		r.Via = append(r.Via, inner.Via...)
		r.Open = r.Open || inner.Open
		if inner.Doubt != nil {
			r.doubt(inner.Doubt.Cause, inner.Doubt.Reason)
		}
		return
	}
}
