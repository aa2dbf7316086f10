package identity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/runner"
)

// This file reads the command line of a program that fetches and starts a package.

// tool describes such a program. Its lists of flags stand between spaces.
type tool struct {
	name string
	kind Kind
	// verbs are the subcommands that start a package. It is nil if the program does nothing else.
	verbs [][]string
	// flags stand after the verb, and global ones before it.
	flags, global runner.Flags
	// from names the package, so that the first word is a program in it. with names one more package.
	from, with string
	// redirects change where packages come from, and replaces change the code that runs.
	redirects, replaces string
	// readsOn says that the program takes its own flags after the package too, up to "--".
	readsOn bool
}

func runnerNamed(name string) (tool, bool) {
	npx := tool{
		name: name, kind: NPM, flags: runner.NPX(), global: runner.NPX(),
		from: "-p --package", redirects: "--registry --userconfig --prefix", replaces: "-c --call --node-options",
	}
	uvx := tool{
		name: name, kind: Pip, flags: runner.UVX(), global: runner.UVX(), from: "--from", with: "-w --with",
		redirects: "--index --default-index -i --index-url --extra-index-url -f --find-links -c --constraints --overrides",
		replaces:  "--with-editable --with-requirements",
	}
	dnx := tool{
		name: name, kind: NuGet, readsOn: true, redirects: "--source --add-source --configfile",
		flags: runner.Flags{
			Switches: "-y --yes --prerelease --interactive --allow-roll-forward --no-http-cache --ignore-failed-sources --disable-parallel",
			Options:  "--version --source --add-source --configfile -v --verbosity",
		},
	}
	switch name {
	case "npx", "pnpx", "bunx":
		return npx, true
	case "npm":
		npx.verbs = [][]string{{"exec"}, {"x"}}
		npx.from = "--package" // to npm itself, -p is a switch
		npx.flags.Options = strings.TrimPrefix(npx.flags.Options, "-p ")
		npx.readsOn = true
		return npx, true
	case "pnpm", "yarn":
		npx.verbs = [][]string{{"dlx"}}
		return npx, true
	case "bun":
		npx.verbs = [][]string{{"x"}}
		return npx, true
	case "uvx":
		return uvx, true
	case "uv":
		uvx.verbs = [][]string{{"tool", "run"}}
		return uvx, true
	case "pipx":
		flags := runner.Flags{
			Switches: "-q --quiet -v --verbose --no-cache --global --system-site-packages --fetch-missing-python",
			Options:  "--spec --with --python -i --index-url --pip-args",
		}
		return tool{
			name: name, kind: Pip, verbs: [][]string{{"run"}}, flags: flags, global: flags,
			from: "--spec", with: "--with", redirects: "-i --index-url --pip-args",
		}, true
	case "dnx":
		return dnx, true
	case "dotnet":
		dnx.verbs = [][]string{{"dnx"}, {"tool", "exec"}, {"tool", "execute"}}
		return dnx, true
	case "docker", "podman", "nerdctl":
		return tool{
			name: name, kind: Docker, verbs: [][]string{{"run"}, {"container", "run"}}, flags: runner.Docker(), replaces: "--entrypoint",
			global: runner.Flags{Switches: "-D --debug --tls --tlsverify --remote", Options: "-c --context -H --host --config -l --log-level --connection"},
		}, true
	}
	return tool{}, false
}

// setting is a flag with its value.
type setting struct{ flag, value string }

// takeFlags reads the known flags at the start of a line. The rest begins with a bare word, "--" or an unknown flag.
func (t tool) takeFlags(known runner.Flags, args []string) (settings []setting, rest []string) {
	for len(args) > 0 {
		flag, value, hasValue := strings.Cut(args[0], "=")
		if t.kind != NPM && t.kind != NuGet && !known.IsSwitch(flag) && !known.IsOption(flag) {
			flag, value, hasValue = splitShort(known, args[0])
		}
		switch {
		case known.IsSwitch(flag), known.IsOption(flag) && hasValue:
			args = args[1:]
		case known.IsOption(flag) && len(args) > 1:
			value = args[1]
			args = args[2:]
		default:
			return settings, args
		}
		settings = append(settings, setting{flag, value})
	}
	return settings, nil
}

// splitShort returns the last flag of a group such as -it, -ie or -p80:80.
func splitShort(known runner.Flags, word string) (flag, value string, hasValue bool) {
	if !strings.HasPrefix(word, "-") {
		return "", "", false
	}
	for i := 1; i < len(word); i++ {
		flag = "-" + word[i:i+1]
		if !known.IsSwitch(flag) {
			return flag, word[i+1:], i+1 < len(word)
		}
	}
	return flag, "", false
}

// afterVerb returns what follows the subcommand that starts a package, if the line begins with one.
func (t tool) afterVerb(args []string) (rest []string, found bool) {
	for _, verb := range t.verbs {
		if len(args) >= len(verb) && slices.Equal(args[:len(verb)], verb) {
			return args[len(verb):], true
		}
	}
	return nil, false
}

// readRunner reports whether the line starts a package. One such as `docker compose up` does not.
func (r *reader) readRunner(t tool, args []string) bool {
	var settings []setting
	if t.verbs != nil {
		settings, args = t.takeFlags(t.global, args)
		rest, found := t.afterVerb(args)
		if !found {
			return r.mayHideVerb(t, args)
		}
		args = rest
	}
	own, args := t.takeFlags(t.flags, args)
	settings = append(settings, own...)
	for _, s := range own {
		if t.kind == Docker {
			r.ContainerFlags = append(r.ContainerFlags, [2]string{s.flag, s.value})
		}
	}
	ended := len(args) > 0 && args[0] == "--"
	if ended {
		args = args[1:]
	}
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		r.unknownFlag(t, args[0])
		return true
	}
	if len(args) > 0 && t.readsOn && !ended {
		later, rest := r.takeLaterFlags(t, args[1:])
		settings = append(settings, later...)
		args = append(args[:1:1], rest...)
	}
	r.checkSettings(t, settings)
	r.checkVariables(t.kind, t.name)
	if len(args) == 0 {
		r.doubt(Malformed, t.name+" is given no package")
		return true
	}
	r.addPackages(t, settings, args[0], args[1:])
	return true
}

// mayHideVerb reports whether a reference or an unknown flag stands where the subcommand should.
func (r *reader) mayHideVerb(t tool, args []string) bool {
	if len(args) > 0 && isOpen(args[0]) {
		r.Open = true
		return true
	}
	for i := range args {
		if _, found := t.afterVerb(args[i:]); found && strings.HasPrefix(args[0], "-") {
			r.unknownFlag(t, args[0])
			return true
		}
	}
	return false
}

// takeLaterFlags sorts the words after the package into the runner's flags and the server's arguments.
func (r *reader) takeLaterFlags(t tool, args []string) (settings []setting, rest []string) {
	for len(args) > 0 {
		var more []setting
		more, args = t.takeFlags(t.flags, args)
		settings = append(settings, more...)
		switch {
		case len(args) == 0:
			return settings, rest
		case args[0] == "--":
			return settings, append(rest, args[1:]...)
		case t.kind == NPM && strings.HasPrefix(args[0], "-"):
			r.unknownFlag(t, args[0]) // npm takes any flag for a setting of its own
		case strings.HasPrefix(strings.TrimLeft(args[0], "-"), hole):
			r.Open = true
		}
		rest = append(rest, args[0])
		args = args[1:]
	}
	return settings, rest
}

func (r *reader) unknownFlag(t tool, word string) {
	flag, _, _ := strings.Cut(word, "=")
	if !strings.HasPrefix(flag, "--") {
		flag = flag[:min(len(flag), 2)] // a value may follow the letter
	}
	switch {
	case isOpen(flag):
		r.Open = true
	case strings.Contains(flag, "registry"):
		r.doubt(Registry, fmt.Sprintf("%q changes where %s gets packages", flag, t.name))
	default:
		r.doubt(Flag, fmt.Sprintf("mcpipe does not know %q as a flag of %s", flag, t.name))
	}
}

// checkSettings doubts the flags after which a package's name no longer says what runs.
func (r *reader) checkSettings(t tool, settings []setting) {
	for _, s := range settings {
		switch {
		case isOneOf(s.flag, t.redirects):
			r.doubt(Registry, fmt.Sprintf("%s changes where %s gets packages", s.flag, t.name))
		case s.flag == "--node-options" && !loadsCode(s.value):
		case isOneOf(s.flag, t.replaces):
			r.doubt(Program, fmt.Sprintf("%s has %s run other code than the package's", s.flag, t.name))
		}
	}
}

// checkVariables is [reader.checkSettings] for the variables that a definition gives a runner.
func (r *reader) checkVariables(kind Kind, program string) {
	for _, name := range slices.Sorted(maps.Keys(r.env)) {
		lower := strings.ToLower(name)
		switch {
		case r.env[name] == "":
		case isRedirect(kind, lower):
			r.doubt(Registry, fmt.Sprintf("the variable %s changes where %s gets packages", name, program))
		case kind != NPM:
		case isOneOf(lower, "npm_config_package npm_config_call npm_config_script_shell"),
			isOneOf(lower, "node_options npm_config_node_options") && loadsCode(r.env[name]):
			r.doubt(Program, fmt.Sprintf("the variable %s has %s run other code than the package's", name, program))
		}
	}
}

func isRedirect(kind Kind, variable string) bool {
	switch kind {
	case NPM:
		isSetting := strings.Contains(variable, "_config_") || strings.HasPrefix(variable, "yarn_")
		return isSetting && (strings.HasSuffix(variable, "registry") || strings.HasSuffix(variable, "registry_server")) ||
			isOneOf(variable, "npm_config_userconfig npm_config_globalconfig")
	case Pip:
		return isOneOf(variable, `uv_index uv_default_index uv_index_url uv_extra_index_url uv_find_links uv_override uv_constraint uv_config_file
			pip_index_url pip_extra_index_url pip_find_links pip_constraint pip_config_file`)
	}
	return false
}

// loadsCode reports whether options for Node name a module to run first.
func loadsCode(options string) bool {
	return slices.ContainsFunc(strings.Fields(options), func(word string) bool {
		flag, _, _ := strings.Cut(strings.Trim(word, `"`), "=")
		return isOneOf(flag, "-r --require --import --loader --experimental-loader")
	})
}

// addPackages takes the runner's first bare word, which is the package unless a flag names that.
func (r *reader) addPackages(t tool, settings []setting, word string, args []string) {
	var specs, others []string
	installed := false
	for _, s := range settings {
		switch {
		case isOneOf(s.flag, t.from):
			specs = append(specs, s.value)
		case isOneOf(s.flag, t.with):
			others = append(others, splitRequirements(s.value)...)
		case s.flag == "--version":
			word += "@" + s.value
		case isOneOf(s.flag, "--no --no-install"):
			installed = s.value == ""
		case isOneOf(s.flag, "-y --yes"):
			installed = false
		}
	}
	first := len(r.Runs)
	if specs == nil {
		r.addPackage(t.kind, word)
	}
	for _, spec := range specs {
		r.addPackage(t.kind, spec)
	}
	if len(r.Runs) > first && specs != nil {
		r.checkProgram(t, r.Runs[first:], word)
	}
	for _, spec := range others {
		r.addPackage(t.kind, spec)
	}
	if t.kind != NPM || len(r.Runs) != first+1 {
		r.findInner(args)
		return
	}
	// What npx may not install has the version that the project's own manifest gives it.
	r.Runs[first].Pinned = r.Runs[first].Pinned || installed && r.Runs[first].Version == ""
	proxy := r.Runs[first]
	switch {
	case proxy.Name == "mcp-remote":
		r.Runs = r.Runs[:first]
		r.readRemote(args)
		r.Via = append(r.Via, proxy)
	case proxy.Name == "@mcpipe/mcpipe" && r.readBridge(args):
		r.Runs = r.Runs[:first]
		r.Via = append(r.Via, proxy)
	default:
		r.findInner(args)
	}
}

// checkProgram doubts a program that is not named after one of the packages. A runner would look for it on PATH too.
func (r *reader) checkProgram(t tool, packages []Artifact, program string) {
	if isOpen(program) {
		r.Open = true
		return
	}
	name := pythonName(program)
	isNamesake := func(a Artifact) bool {
		own := pythonName(a.Name[strings.LastIndexByte(a.Name, '/')+1:])
		return strings.HasPrefix(name+"-", own+"-") || strings.HasPrefix(own, name+"-") || strings.HasSuffix(name, "-"+own)
	}
	if !consistsOf(program, nameCharacters) || startsOthers(programName(program)) && program != "mcp-remote" || !slices.ContainsFunc(packages, isNamesake) {
		r.doubt(Program, t.name+" runs a program that is not named after its package")
	}
}
