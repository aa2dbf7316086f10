// Package identity tells what a server really runs, and matches that against patterns.
// It reads a definition's text alone, so every machine gets the same answer.
// It is not part of the Go API that mcpipe offers.
package identity

import (
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// Kind is a kind of artifact. All but URL are also the prefixes of patterns.
type Kind string

// The kinds.
const (
	NPM     Kind = "npm"
	Pip     Kind = "pip"
	NuGet   Kind = "nuget"
	Docker  Kind = "docker"
	Command Kind = "command"
	Builtin Kind = "builtin"
	URL     Kind = "url"
)

func (k Kind) hasVersions() bool { return k == NPM || k == Pip || k == NuGet || k == Docker }

// Artifact is a package, an image, a program, a built-in server or an address.
type Artifact struct {
	Kind Kind
	// Name is spelled in one way: an image has its registry, and a program's path is absolute, with slashes.
	Name string
	// Version is a version, a range or a tag, as it was written. An image may have a Digest too.
	Version, Digest string
	// Pinned says that the version is an exact one.
	Pinned bool
	// Script is the absolute path of the file that an interpreter is given.
	Script  string
	Address Address
}

// String spells the artifact as a pattern would. An address may hold a secret in its path.
func (a Artifact) String() string {
	text := string(a.Kind) + ":" + a.Name
	switch {
	case a.Kind == URL:
		text = a.Address.String()
	case a.Version != "" && a.Kind == Docker:
		text += ":" + a.Version
	case a.Version != "" && strings.ContainsAny(a.Version[:1], "<>!~") && a.Kind == Pip:
		text += a.Version
	case a.Version != "":
		text += "@" + a.Version
	}
	if a.Digest != "" {
		text += "@" + a.Digest
	}
	return strings.ReplaceAll(text, hole, "…")
}

// Cause is a kind of reason why it cannot be told what a server runs.
type Cause string

// The causes.
const (
	// Shell is a line for a shell, or code for an interpreter.
	Shell Cause = "shell"
	// Source is a package from git, an archive or a folder, or an alias.
	Source Cause = "source"
	// Registry is a flag or a variable that changes where packages come from.
	Registry Cause = "registry"
	// Program is a program other than the package's own.
	Program Cause = "program"
	// Flag is one that mcpipe does not know, so that the next word may or may not be its value.
	Flag Cause = "flag"
	// Malformed is a missing package, or an address that clients read in different ways.
	Malformed Cause = "malformed"
	// OtherPipeline is a bridge or a gateway, whose pipeline decides.
	OtherPipeline Cause = "pipeline"
)

// Doubt says why it cannot be told what a server runs.
type Doubt struct {
	Cause Cause
	// Reason is a clause such as "sh is given a line to run". It quotes no value.
	Reason string
}

// Identity is what a server runs.
type Identity struct {
	// Runs holds the server itself, and then whatever else is started or installed with it.
	Runs []Artifact
	// Via holds the runners and wrappers that were seen through.
	Via []Artifact
	// Doubt is set if the lists may lack something, whatever values the references have.
	Doubt *Doubt
	// Open says that a reference's value decides what runs.
	Open bool
	// Pipeline is the ID or path by which a bridge or a gateway names its pipeline.
	Pipeline string
	// Sources are the packages that cause a doubt of [Source], as they were written. They may hold secrets.
	Sources []string
	// ContainerFlags are those of `docker run` itself, each a flag and its value.
	ContainerFlags [][2]string
}

// Unpinned returns the packages and images that have no exact version, and get none from a reference.
func (id Identity) Unpinned() []Artifact {
	return slices.DeleteFunc(slices.Concat(id.Runs, id.Via), func(a Artifact) bool {
		return a.Pinned || !a.Kind.hasVersions() || isOpen(a.Version+a.Digest)
	})
}

// Folders are the absolute paths that project_root and home stand for.
type Folders struct{ Root, Home string }

// hole stands in a word for a reference. No real argument can hold it.
const hole = "\x00"

func isOpen(word string) bool { return strings.Contains(word, hole) }

func (f Folders) word(value sdk.Value) string {
	var word strings.Builder
	for _, part := range value {
		switch part.Kind {
		case sdk.PartText, sdk.PartLocalPath:
			word.WriteString(strings.ReplaceAll(part.Text, hole, "\uFFFD"))
		case sdk.PartProjectRoot:
			word.WriteString(f.Root)
		case sdk.PartHome:
			word.WriteString(f.Home)
		default:
			word.WriteString(hole)
		}
	}
	return word.String()
}

// Of tells what a server runs. The server need not be normalized.
func Of(server sdk.Server, folders Folders) Identity {
	if server.Builtin != "" {
		return Identity{Runs: []Artifact{{Kind: Builtin, Name: server.Builtin}}}
	}
	r := reader{Folders: folders, env: map[string]string{}}
	r.dir = r.absolute(folders.Root, folders.word(server.Cwd))
	for name, value := range server.Env {
		r.env[name] = folders.word(value)
	}
	if len(server.Command) > 0 {
		line := []string{folders.word(server.Command)}
		for _, arg := range server.Args {
			line = append(line, folders.word(arg))
		}
		r.command(line)
	}
	// Of an entry that has both, clients use either.
	if len(server.URL) > 0 || len(server.Command) == 0 {
		r.address(folders.word(server.URL))
	}
	return r.Identity
}

// reader gathers the identity of one server.
type reader struct {
	Identity
	Folders
	// dir is where the process starts, and env holds the variables that its definition sets.
	dir string
	env map[string]string
	// depth counts the wrappers seen so far.
	depth int
}

// doubt keeps the first reason.
func (r *reader) doubt(cause Cause, reason string) {
	if r.Doubt == nil {
		r.Doubt = &Doubt{Cause: cause, Reason: reason}
	}
}
