package mcpregistry

import (
	"cmp"
	"slices"
	"strings"
)

// Publishers often spell out a whole command line, a word to an argument, in either list of arguments.

// commandLine is a package's arguments, sorted by where they belong.
type commandLine struct {
	// flags are the runner's, each with its value.
	flags []field
	// strays are runtime arguments that the runner does not know, which go behind the package.
	strays []field
	// trailing are the runtime arguments from the first bare word on, without the package's name.
	trailing []field
	args     []field
	// named is the package as a runtime argument spells it, if one does.
	named string
}

func (p pkg) sortArguments() commandLine {
	r := launcherFor(p.kind)
	runtimeArgs := numbered(p.runtimeArgs)
	line := commandLine{args: numbered(p.args)}
	if end := p.endOfRunnerWords(line.args); !slices.ContainsFunc(runtimeArgs, p.isFromFlag) {
		runtimeArgs = slices.Concat(runtimeArgs, line.args[:end])
		line.args = line.args[end:]
	}
	for _, f := range r.pairFlags(runtimeArgs) {
		flag, _, _ := strings.Cut(f.flag(), "=")
		behind := line.named != "" || len(line.trailing) > 0
		switch {
		case p.isNamedBy(f) && len(line.trailing) == 0 && !slices.ContainsFunc(line.flags, p.isFromFlag):
			line.named = f.text()
		case behind && (p.kind != "oci" || line.named != "" || !r.IsOption(flag)):
			line.trailing = append(line.trailing, f)
		case p.isRunnerWord(f):
		case flag == "":
			line.trailing = append(line.trailing, f)
		case r.IsSwitch(flag) || r.IsOption(flag):
			line.flags = append(line.flags, f)
		case len(line.strays) == 0 && p.kind == "pypi" && flag == "-m":
			line.trailing = append(line.trailing, f)
		default:
			line.strays = append(line.strays, f)
		}
	}
	return line
}

// numbered notes each argument's place in its own list, which names the setting of one that has no other name.
func numbered(fields []field) []field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].position = i
	}
	return fields
}

// endOfRunnerWords counts the package arguments that repeat the runner's part of the line, up to the package's name.
func (p pkg) endOfRunnerWords(args []field) int {
	r := launcherFor(p.kind)
	at := slices.IndexFunc(args, p.isNamedBy)
	if at < 0 {
		return 0
	}
	for _, f := range r.pairFlags(args[:at]) {
		if !p.isRunnerWord(f) && !r.IsSwitch(f.flag()) && (p.kind != "oci" || !r.IsOption(f.flag())) {
			return 0
		}
	}
	return at + 1
}

// pairFlags makes one argument of an option and the word that is its value, and two of a switch and a word given as its value.
func (r launcher) pairFlags(fields []field) []field {
	var paired []field
	for i := 0; i < len(fields); i++ {
		f := fields[i]
		flag := f.flag()
		switch hasValue := f.named && (f.text() != "" || f.hint != ""); {
		case r.IsOption(flag) && !hasValue && i+1 < len(fields) && fields[i+1].flag() == "":
			i++
			value := fields[i]
			value.hint = cmp.Or(value.hint, value.name)
			value.name = flag
			value.named = true
			value.paired = true
			paired = append(paired, value)
		case r.IsSwitch(flag) && f.named && f.text() == "":
			f.boolean = true
			paired = append(paired, f)
		case r.IsSwitch(flag) && f.named && f.text() == "false":
		case r.IsSwitch(flag) && f.named:
			paired = append(paired, field{value: &flag})
			if f.text() != "true" {
				paired = append(paired, field{value: new(f.text()), slots: f.slots, required: f.required})
			}
		default:
			paired = append(paired, f)
		}
	}
	return paired
}

// flag returns an argument's flag with its dashes, or "" for a bare word.
func (f field) flag() string {
	switch {
	case f.named && !strings.HasPrefix(f.name, "-"):
		return "--" + f.name
	case f.named:
		return f.name
	case strings.HasPrefix(f.text(), "-"):
		return f.text()
	}
	return ""
}

func (f field) text() string { return *cmp.Or(f.value, f.fallback, new("")) }

// isRunnerWord reports whether an argument is one that mcpipe writes itself, or one that would keep Docker from passing stdio on.
func (p pkg) isRunnerWord(f field) bool {
	word := f.text()
	if f.named {
		word = f.name
	}
	if p.kind == "oci" {
		return slices.Contains(strings.Fields("docker run -i --interactive --rm -t --tty -it -ti -d --detach"), word)
	}
	return word == launcherFor(p.kind).command
}

// isFromFlag reports whether a flag names the package, so that the first word is a program inside it.
func (p pkg) isFromFlag(f field) bool {
	flag, _, _ := strings.Cut(f.flag(), "=")
	return flag == "--from" || flag == "--package" || flag == "-p" && p.kind == "npm"
}

// isNamedBy reports whether an argument is the package, with any version or none.
func (p pkg) isNamedBy(f field) bool {
	return f.flag() == "" && f.text() != "" && p.bareName(f.text()) == p.bareName(p.identifier)
}

// bareName leaves out a version, extras, and an image's registry.
func (p pkg) bareName(spec string) string {
	if p.kind != "oci" {
		// A scope's @ comes first.
		if end := strings.IndexAny(spec[1:], "@[="); end >= 0 {
			return spec[:end+1]
		}
		return spec
	}
	spec, _, _ = strings.Cut(spec, "@")
	if tag := strings.LastIndexByte(spec, ':'); tag > strings.LastIndexByte(spec, '/') {
		spec = spec[:tag]
	}
	if host, rest, ok := strings.Cut(spec, "/"); ok && strings.ContainsAny(host, ".:") {
		return rest
	}
	return spec
}
