package ui

import (
	"runtime"
	"slices"
	"strings"
)

// commandLine is the command that does what a call does. It is only shown, never run.
type commandLine struct {
	name        string
	args, flags []string
}

func command(name string, args ...string) commandLine { return commandLine{name: name, args: args} }

// with adds a flag if it applies.
func (c commandLine) with(applies bool, flag ...string) commandLine {
	if applies {
		c.flags = slices.Concat(c.flags, flag)
	}
	return c
}

// spell writes a command so that, pasted into a shell, each of its words stays one word and stays text.
func (p *Page) spell(c commandLine) string {
	words := slices.Concat([]string{"mcpipe", c.name}, c.args, c.flags, p.options.Flags)
	if slices.ContainsFunc(c.args, func(arg string) bool { return len(arg) > 1 && arg[0] == '-' }) {
		words = slices.Concat([]string{"mcpipe", c.name}, c.flags, p.options.Flags, []string{"--"}, c.args)
	}
	for i, word := range words {
		words[i] = quote(p.env.Secrets.Hide(word), runtime.GOOS) // a quoted secret may not be recognised
	}
	return strings.Join(words, " ")
}

// quote is for a POSIX shell, or on Windows for PowerShell.
func quote(word, system string) string {
	isSpecial := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-./:=", r)
	}
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, isSpecial) {
		return word
	}
	if system == "windows" { // PowerShell also ends a string at a typographic quote
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(word) + "'"
	}
	// Outside the quotes, a backslash means the same in fish as in the others.
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(word) + "'"
}
