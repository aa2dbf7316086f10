package identity

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/internal/wildcard"
)

// Pattern is one rule of an allow-list or a deny-list. In each of its parts, * stands for any text.
type Pattern struct {
	// Text is the pattern as it was written.
	Text string
	Kind Kind
	// Name is spelled as an [Artifact]'s is. Version and Digest are empty if any will do.
	Name, Version, Digest string
	// Address has an empty Path if any will do.
	Address Address
}

// ParsePattern reads a pattern. Relative paths start at folders.Root. The error is a sentence or two for the user.
func ParsePattern(text string, folders Folders) (Pattern, error) {
	p := Pattern{Text: text}
	prefix, rest, _ := strings.Cut(text, ":")
	var problem string
	switch kind := Kind(prefix); {
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) || text != strings.TrimSpace(text):
		problem = "It has an invisible character, or a space at one end."
	case strings.EqualFold(prefix, "http") || strings.EqualFold(prefix, "https"):
		problem = p.parseURL()
	case kind.hasVersions():
		problem = p.parsePackage(kind, rest)
	case kind == Command:
		problem = p.parseCommand(rest, folders)
	case kind == Builtin:
		p.Kind = kind
		p.Name = rest
		if !consistsOf(rest, nameCharacters+"*") {
			problem = "Write the name of a built-in server, as in builtin:storybook."
		}
	case rest != "" && consistsOf(prefix, alphanumeric):
		problem = "Its kind is unknown. " + suggest.Remedy(prefix, strings.Fields("npm pip nuget docker command builtin https http"))
	default:
		problem = "Begin it with npm:, pip:, nuget:, docker:, command:, builtin: or https://."
	}
	if problem != "" {
		return Pattern{}, errors.New(problem)
	}
	return p, nil
}

// Each parser below returns what is wrong, or "".

func (p *Pattern) parseURL() string {
	if strings.ContainsAny(p.Text, "?# ") {
		return "A pattern has no query, fragment or space: only scheme, host, port and path are compared."
	}
	scheme, rest, _ := strings.Cut(p.Text, "://")
	authority, location, _ := strings.Cut(rest, "/")
	if strings.Contains(authority, "@") {
		return "A pattern has no user or password. Write the host alone."
	}
	authority, anyPort := strings.CutSuffix(authority, ":*")
	address, err := parseAddress(scheme + "://" + authority + "/" + location)
	if err != nil {
		return "It " + err.Error() + "."
	}
	if strings.HasSuffix(address.Host, "*") && address.Host != "*" {
		return "A host that ends in * would match any domain. For every path, write a slash before the *."
	}
	if strings.HasPrefix(address.Host, ".") || strings.Contains(address.Host, "..") {
		return "Its host has an empty label. For every subdomain, write *.example.com."
	}
	if anyPort {
		address.Port = "*"
	}
	p.Kind = URL
	p.Address = address
	return ""
}

func (p *Pattern) parsePackage(kind Kind, spec string) string {
	a := splitSpec(kind, spec)
	example := map[Kind]string{NPM: "@acme/*", Pip: "acme-*", NuGet: "Acme.*", Docker: "ghcr.io/acme/*"}[kind]
	isScopeAlone := kind == NPM && strings.HasPrefix(a.Name, "@") && !strings.Contains(a.Name, "/")
	if !isName(kind, strings.ReplaceAll(a.Name, "*", "x")) || isArchive(a.Name) || isScopeAlone {
		return fmt.Sprintf("Write a package's name, in which only * is special, as in %s:%s.", kind, example)
	}
	if kind == Pip && strings.Contains(spec, "[") {
		return "Leave out the extras: a rule holds for the whole package."
	}
	hasVersion := a.Name != spec
	if hasVersion && !consistsOf(a.Version+strings.TrimPrefix(a.Digest, "sha256:"), nameCharacters+"+*") {
		return "Its version must be an exact one, or have a *, as in 1.2.*. Ranges are not understood."
	}
	if a.Digest != "" && !strings.HasPrefix(a.Digest, "sha256:") && a.Digest != "*" {
		return "An image's tag follows a colon, and its digest follows @sha256:."
	}
	if kind == Docker && strings.Contains(a.Name, ".") && !strings.Contains(a.Name, "/") {
		return fmt.Sprintf("For every image of a registry, write docker:%s/*.", strings.TrimSuffix(a.Name, "*"))
	}
	if isPartial := !strings.Contains(a.Version, "*") && !isExact(a); a.Version != "" && kind != Docker && isPartial {
		return "Its version must be an exact one, or have a *, as in 1.2.*. Ranges and tags are not understood."
	}
	*p = Pattern{Text: p.Text, Kind: kind, Name: a.Name, Version: a.Version, Digest: a.Digest}
	if a.Name != "*" {
		p.Name = plainName(kind, a.Name)
	}
	return ""
}

func (p *Pattern) parseCommand(program string, folders Folders) string {
	first, _, hasSpace := strings.Cut(program, " ")
	if program == "" || hasSpace && (!isPath(first) || strings.Contains(program, " -")) {
		return "Write a program's name or path without arguments, as in command:./tools/*."
	}
	if strings.ContainsAny(program, "?[]{}") && !isPath(program) || strings.HasSuffix(program, "/") {
		return "Write a program's name or path, in which only * is special, as in command:./tools/*."
	}
	p.Kind = Command
	p.Name = withoutExtension(program)
	if isPath(program) && !strings.HasPrefix(program, "*") {
		p.Name = folders.absolute(folders.Root, p.Name)
	}
	return ""
}

// IsWrapper reports whether the pattern names a program that is always seen through. It can be denied, but allows nothing.
func (p Pattern) IsWrapper() bool { return p.Kind == Command && isOneOf(p.Name, wrappers) }

// Match says whether a pattern fits an artifact.
type Match int

// The answers, weakest first.
const (
	No Match = iota
	// Maybe is the answer where a reference's value decides.
	Maybe
	Yes
)

func matchIf(fits bool) Match {
	if fits {
		return Yes
	}
	return No
}

// Allows matches narrowly: the scheme, the port and the case must be the same, and a version must be exact.
func (p Pattern) Allows(a Artifact) Match {
	switch {
	case p.Kind != a.Kind:
		return No
	case p.Kind == URL:
		fits := p.Address.Scheme == a.Address.Scheme && wildcard.Match(p.Address.Host, a.Address.Host) && wildcard.Match(p.Address.Port, a.Address.Port)
		return min(matchIf(fits), matchPath(p.Address.Path, a.Address.Path))
	case p.Kind == Command:
		return matchIf(p.fitsProgram(a.Name) || a.Script != "" && p.fitsProgram(a.Script))
	case !p.fitsName(a.Name):
		return No
	case p.TakesAnyVersion():
		return Yes
	case isOpen(a.Version + a.Digest):
		return Maybe
	}
	return matchIf(p.fitsVersion(a) && (a.Pinned || p.Version == a.Version))
}

// Denies matches widely: in any case, by either scheme, on any port unless one is named, and wherever a program lies.
// A version that is not exact may turn out to be the denied one.
func (p Pattern) Denies(a Artifact) Match {
	p.Name = strings.ToLower(p.Name)
	name := strings.ToLower(a.Name)
	switch {
	case p.Kind != a.Kind:
		return No
	case p.Kind == URL:
		// To deny plain http is not to deny https.
		fitsScheme := p.Address.Scheme == "https" || a.Address.Scheme == "http"
		fits := fitsScheme && wildcard.Match(p.Address.Host, a.Address.Host) && (p.Address.Port == "" || wildcard.Match(p.Address.Port, a.Address.Port))
		return min(matchIf(fits), matchPath(strings.ToLower(p.Address.Path), strings.ToLower(a.Address.Path)))
	case p.Kind == Command:
		return matchIf(p.fitsProgram(name) || p.fitsProgram(path.Base(name)) || a.Script != "" && p.fitsProgram(strings.ToLower(a.Script)))
	case !p.fitsName(name):
		return No
	case p.TakesAnyVersion():
		return Yes
	case isOpen(a.Version + a.Digest):
		return Maybe
	}
	hasNoVersion := p.Version != "" && a.Version == ""
	isRespelled := p.Kind != Docker && releaseOf(p.Version) == releaseOf(a.Version)
	return matchIf(!a.Pinned || hasNoVersion || isRespelled || p.fitsVersion(a))
}

// TakesAnyVersion reports whether the pattern goes by the name alone.
func (p Pattern) TakesAnyVersion() bool {
	return p.Digest == "" && (p.Version == "" || p.Version == "*")
}

func (p Pattern) fitsVersion(a Artifact) bool {
	if p.Digest != "" {
		return a.Digest != "" && wildcard.Match(p.Digest, a.Digest)
	}
	return wildcard.Match(strings.TrimLeft(p.Version, "=v"), strings.TrimLeft(a.Version, "=v"))
}

// fitsName keeps a * in an image's registry out of its path.
func (p Pattern) fitsName(name string) bool {
	if p.Kind != Docker || p.Name == "*" {
		return wildcard.Match(p.Name, name)
	}
	wantedRegistry, wanted, _ := strings.Cut(p.Name, "/")
	registry, repository, _ := strings.Cut(name, "/")
	return wildcard.Match(wantedRegistry, registry) && wildcard.Match(wanted, repository)
}

// fitsProgram keeps a bare name, which is looked for on PATH, apart from a path.
func (p Pattern) fitsProgram(program string) bool {
	return p.Name == "*" || isPath(p.Name) == isPath(program) && wildcard.Match(p.Name, program)
}

// matchPath takes /mcp/* to mean /mcp too.
func matchPath(pattern, location string) Match {
	switch {
	case pattern == "" || pattern == "/*":
		return Yes
	case isOpen(location):
		return Maybe // it may bring "..", so not even its start is sure
	}
	return matchIf(wildcard.Match(pattern, location) || wildcard.Match(pattern, location+"/"))
}
