package mcpregistry

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/sdk"
)

// launch builds the command line of npx, bunx or uvx: the flags, the package, then its arguments.
func (p pkg) launch(b *builder, mirrorFlag string) {
	command := p.command(b)
	line := p.sortArguments()
	flags := b.arguments(line.flags)
	mirror := p.mirrorFlag(mirrorFlag)
	switch {
	case command == "npx" && indexOf(flags, "-y", "--yes") < 0:
		flags = append(Words("-y"), flags...)
	case command == "bunx":
		// bunx never asks, and takes its registry from the environment.
		flags = slices.DeleteFunc(flags, func(flag sdk.Value) bool { return flag.String() == "-y" || flag.String() == "--yes" })
		if mirror != nil {
			b.Server.Env["NPM_CONFIG_REGISTRY"] = sdk.Text(p.mirror())
			mirror = nil
		}
	}
	spec := p.spec()
	if extras := pythonExtras().FindString(line.named); extras != "" {
		spec = strings.Replace(spec, p.identifier, p.bareName(p.identifier)+extras, 1)
	}
	rest := slices.Concat(line.trailing, line.args)
	program := Words(spec)
	switch {
	case slices.ContainsFunc(line.flags, p.isFromFlag):
		if at := indexOf(flags, p.identifier); at > 0 {
			flags[at] = sdk.Text(spec)
		}
		program = nil
		if len(rest) == 0 || rest[0].flag() != "" {
			program = Words(p.identifier)
		}
	case p.runsModule(line):
		program = Words("--from", spec, "python")
	}
	p.checkLaunch(b, line, len(program) == 1)
	b.Server.Command = sdk.Text(command)
	b.Server.Args = slices.Concat(flags, mirror, program, b.behindPackage(command, line))
}

var pythonExtras = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[\w,.-]+\]`) })

// runsModule reports whether the arguments are those of `python -m MODULE`.
func (p pkg) runsModule(line commandLine) bool {
	if len(line.trailing) > 0 {
		return p.kind == "pypi" && line.trailing[0].flag() == "-m"
	}
	return strings.HasPrefix(p.runtimeHint, "python") && len(line.args) > 0 && line.args[0].flag() == "-m"
}

// checkLaunch warns of the mistakes that publishers make, and that nothing can mend.
func (p pkg) checkLaunch(b *builder, line commandLine, runsDefaultProgram bool) {
	if p.kind == "pypi" && p.version != "" && p.version != Latest && !strings.ContainsAny(p.version, "0123456789") {
		b.warn(fmt.Sprintf("%q is not a version", p.version))
	}
	if slices.ContainsFunc(p.runtimeArgs, func(f field) bool { return f.flag() == "--rm" }) {
		b.warn("its arguments are for Docker, and its package is not an image")
	}
	if len(line.args) > 1 && line.args[0].text() == "run" && slices.Contains([]string{"bun", "npm"}, p.runtimeHint) {
		b.warn("its arguments name a script of the package's own checkout")
	}
	if runsDefaultProgram && len(line.trailing) > 0 && strings.HasSuffix(line.trailing[0].text(), "-server") {
		b.warn(fmt.Sprintf("%q is passed as an argument, and may be meant as a program inside the package", line.trailing[0].text()))
	}
}

// behindPackage returns the words that the server itself gets.
func (b *builder) behindPackage(command string, line commandLine) []sdk.Value {
	strays := b.arguments(line.strays)
	if len(strays) > 0 {
		b.warn(fmt.Sprintf("mcpipe does not know %q as a flag of %s, and passes it to the server", strays[0], command))
	}
	return slices.Concat(strays, b.arguments(line.trailing), b.arguments(line.args))
}

func (p pkg) dnx(b *builder) {
	isRepeat := func(f field) bool {
		return p.isNamedBy(f) || p.isRunnerWord(f) || f.flag() == "--yes" || f.flag() == "-y"
	}
	flags := b.arguments(slices.DeleteFunc(numbered(p.runtimeArgs), isRepeat))
	b.Server.Command = sdk.Text(p.command(b))
	b.Server.Args = slices.Concat(flags, Words(p.spec(), "--yes"), p.mirrorFlag("--source"))
	own := numbered(p.args)
	if args := b.arguments(own[p.endOfRunnerWords(own):]); len(args) > 0 {
		b.Server.Args = slices.Concat(b.Server.Args, Words("--"), args)
	}
}

func (p pkg) docker(b *builder) {
	command := p.command(b)
	line := p.sortArguments()
	args := Words("run", "-i", "--rm")
	for _, f := range line.flags {
		name, template, assigns := strings.Cut(f.text(), "=")
		isVariable := f.named && (f.name == "-e" || f.name == "--env") && variableName().MatchString(name)
		switch {
		case isVariable && !assigns:
			if _, set := b.Server.Env[name]; !set && !slices.Contains(b.Server.Forward, name) {
				b.Server.Forward = append(b.Server.Forward, name)
			}
		case isVariable && f.value != nil && len(declareWholeSlot(f).slots) > 0:
			// Docker gets only the variable's name, so that no secret shows in the process list.
			f.name = name
			f.value = &template
			b.environment(f)
		default:
			if strings.HasPrefix(f.text(), "~") {
				b.warn(fmt.Sprintf("Docker does not expand the ~ in %q", f.text()))
			}
			args = append(args, b.argument(f)...)
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(b.Server.Env)), b.Server.Forward) {
		args = append(args, Words("-e", name)...)
	}
	if line.named == "" && len(line.trailing) > 0 {
		b.warn(fmt.Sprintf("Docker would take the runtime argument %q for the image, so mcpipe passes it to the server", line.trailing[0].text()))
	}
	b.Server.Command = sdk.Text(command)
	b.Server.Args = slices.Concat(args, Words(p.spec()), b.behindPackage(command, line))
}

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })
