package identity

import (
	"path"
	"strings"

	"github.com/mcpipe/mcpipe/internal/runner"
)

// This file reads the command line of a shell or an interpreter.

const shells = "sh bash zsh dash ksh ash fish csh tcsh"

// codeFlags returns the flags with which an interpreter takes code in place of a file. It is empty for any other program.
func codeFlags(name string) string {
	switch family := strings.TrimRight(name, digits+"."); {
	case isOneOf(family, shells):
		return "-c --command"
	case isOneOf(family, "python pythonw py"):
		return "-c"
	case isOneOf(family, "node nodejs bun tsx"):
		return "-e --eval -p --print"
	case isOneOf(family, "ruby perl"):
		return "-e -E"
	case family == "php":
		return "-r"
	case family == "deno":
		return "eval"
	case isOneOf(family, "powershell pwsh"):
		return "-Command"
	}
	return ""
}

// script returns the file that an interpreter runs. It is empty if a flag stands before it, which may load other code.
func (r *reader) script(name string, args []string) string {
	if name == "uv" {
		return r.uvScript(args)
	}
	flags := codeFlags(name)
	if flags == "" {
		return ""
	}
	if flags == "-Command" {
		return r.powerShellScript(name, args)
	}
	for len(args) > 1 && (isOneOf(args[0], "-u -B -I --no-warnings --enable-source-maps") || name == "bun" && args[0] == "run") {
		args = args[1:] // these load nothing
	}
	for i, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		isBare := !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+")
		switch {
		case hasFlag(flag, flags):
			r.doubt(Shell, name+" is given a line to run")
			return ""
		case isOpen(flag) && (i == 0 || !isBare):
			r.Open = true
			return ""
		case isBare && i == 0 && strings.ContainsAny(arg, `./\`):
			return r.scriptIn(r.dir, arg)
		case flag == "-m", isBare && (i == 0 || !strings.HasPrefix(args[i-1], "-")):
			return "" // the rest is the program's own
		case isBare && isOneOf(path.Ext(arg), ".py .js .mjs .cjs .ts .sh .rb .php") && !loadsCode(args[i-1]):
			return ""
		}
	}
	return ""
}

func (r *reader) scriptIn(dir, name string) string {
	script := r.absolute(dir, name)
	r.Open = r.Open || isOpen(script)
	return script
}

// uvScript returns the file of `uv run FILE.py`. It is empty if there is a flag that may load unseen code.
func (r *reader) uvScript(args []string) string {
	known := runner.Flags{Switches: "-q --quiet --frozen --locked --no-sync --no-project --no-dev --offline --script", Options: "--directory -w --with"}
	uv := tool{kind: Pip}
	global, args := uv.takeFlags(known, args)
	if len(args) == 0 || args[0] != "run" {
		return ""
	}
	own, args := uv.takeFlags(known, args[1:])
	if len(args) == 0 || strings.HasPrefix(args[0], "-") || path.Ext(args[0]) != ".py" || strings.Contains(args[0], "://") {
		return ""
	}
	dir := r.dir
	for _, s := range append(global, own...) {
		if s.flag == "--directory" {
			dir = r.absolute(r.dir, s.value)
		}
	}
	r.checkVariables(Pip, "uv")
	return r.scriptIn(dir, args[0])
}

// hasFlag also finds a one-letter flag among others, as in -lc.
func hasFlag(word, flags string) bool {
	letters, isShort := strings.CutPrefix(word, "-")
	if !isShort || strings.HasPrefix(letters, "-") {
		return isOneOf(word, flags)
	}
	for _, letter := range letters {
		if isOneOf("-"+string(letter), flags) {
			return true
		}
		if !strings.ContainsRune(alphanumeric, letter) {
			break
		}
	}
	return false
}

// powerShellScript trusts only -File: PowerShell takes any other word for a command, and any start of a flag for that flag.
func (r *reader) powerShellScript(name string, args []string) string {
	for i := 0; i+1 < len(args); i++ {
		flag := strings.ToLower(args[i])
		if isOneOf(flag, "-file -f") {
			return r.scriptIn(r.dir, args[i+1])
		}
		if flag == "-executionpolicy" {
			i++
		} else if !isOneOf(flag, "-noprofile -nologo -noninteractive") {
			break
		}
	}
	r.doubt(Shell, name+" is given a line to run")
	return ""
}

// findFetched adds the packages that `uv run --with NAME` and `deno run npm:NAME` fetch.
func (r *reader) findFetched(name string, args []string) {
	for i, arg := range args {
		if spec, isPackage := strings.CutPrefix(arg, "npm:"); isPackage && name == "deno" {
			r.addPackage(NPM, spec)
		}
		list, isList := strings.CutPrefix(arg, "--with=")
		if i > 0 && isOneOf(args[i-1], "-w --with") {
			list = arg
			isList = true
		}
		if isList && name == "uv" {
			for _, spec := range splitRequirements(list) {
				r.addPackage(Pip, spec)
			}
		}
	}
}
