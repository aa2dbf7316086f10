// Package managed is what an administrator's files on this machine let a client start.
// The clients read their own formats into it, and the core asks it.
//
// It is no part of the plugin protocol, since a pipeline chooses its plugins and their replies are cached:
// either would let a user switch the lists off.
package managed

import (
	"slices"
	"strings"
)

// Client is one that obeys managed files.
type Client struct {
	// Name is the type of its targets.
	Name, Title string
	// Read returns nil if the machine has no such files. The user's and the project's own settings may add to them.
	Read func(home, project string) (*Lists, error)
	// Item spells what an administrator adds to allow a server.
	Item func(Server) string
}

// Server is what a client compares with its lists. Its references are filled in.
type Server struct {
	Name string
	// Command holds the program and its arguments. A remote server has a URL.
	Command []string
	URL     string
}

// Place is a line of a managed file.
type Place struct {
	File string
	Line int
}

// Rule is an item of a list.
type Rule struct {
	Place
	Matches func(Server) bool
	// Command holds the words of a rule about a command line. Loose says that it also matches other arguments.
	Command []string
	Loose   bool
}

// List is an allow-list. An empty one allows nothing.
type List struct {
	Place
	Rules []Rule
}

// Definition is a server that the administrator gives to every user. It beats any other of its name.
type Definition struct {
	Place
	Server
	// Exempt says that no allow-list applies to it.
	Exempt bool
}

// Lists is all that one client's managed files say.
type Lists struct {
	// Folder holds the files.
	Folder string
	// A server must pass each of Allow, and none of Deny.
	Allow   []List
	Deny    []Rule
	Defined []Definition
	// Exclusive, if set, is the file because of which only the defined servers load.
	Exclusive string
}

// Outcome is what a client does with a server.
type Outcome int

// The outcomes.
const (
	Allowed Outcome = iota
	Denied
	NotListed
	// NotDefined is the outcome under [Lists.Exclusive].
	NotDefined
	// Replaced means that the administrator's definition of the name runs in its place.
	Replaced
)

// Verdict is an outcome, with the place that decided it.
type Verdict struct {
	Outcome
	Place
}

// Judge says what the client does with an entry.
func (l *Lists) Judge(server Server) Verdict {
	if at := slices.IndexFunc(l.Deny, func(rule Rule) bool { return rule.Matches(server) }); at >= 0 {
		return Verdict{Denied, l.Deny[at].Place}
	}
	defined, isDefined := l.Definition(server.Name)
	switch {
	case isDefined && (defined.URL != server.URL || !slices.Equal(defined.Command, server.Command)):
		return Verdict{Replaced, defined.Place}
	case isDefined && defined.Exempt:
		return Verdict{}
	case !isDefined && l.Exclusive != "":
		return Verdict{NotDefined, Place{File: l.Exclusive}}
	}
	for _, list := range l.Allow {
		if !slices.ContainsFunc(list.Rules, func(rule Rule) bool { return rule.Matches(server) }) {
			return Verdict{NotListed, list.Place}
		}
	}
	return Verdict{}
}

// Definition returns the administrator's server of a name.
func (l *Lists) Definition(name string) (Definition, bool) {
	at := slices.IndexFunc(l.Defined, func(d Definition) bool { return d.Name == name })
	if at < 0 {
		return Definition{}, false
	}
	return l.Defined[at], true
}

// Runs reports whether a command line may start a program with an argument. The program may be behind a runner.
func Runs(command []string, program, argument string) bool {
	return mentions(command, program) && slices.Contains(command, argument)
}

func mentions(command []string, program string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return strings.Contains(strings.ToLower(word), program) })
}

// MayRun reports whether the client may start a program with an argument, from an entry that is usually called name.
func (l *Lists) MayRun(name, program, argument string) bool {
	if slices.ContainsFunc(l.Defined, func(d Definition) bool { return Runs(d.Command, program, argument) }) {
		return true
	}
	admits := func(rule Rule) bool {
		if rule.Command == nil {
			return rule.Matches(Server{Name: name, Command: []string{program, argument}})
		}
		return Runs(rule.Command, program, argument) || rule.Loose && mentions(rule.Command, program)
	}
	return l.Exclusive == "" && !slices.ContainsFunc(l.Allow, func(list List) bool { return !slices.ContainsFunc(list.Rules, admits) })
}
