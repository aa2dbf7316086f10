package identity

import (
	"slices"
	"strings"
)

// This file reads the name and the version of a package or an image, in a command line and in a pattern.

const (
	digits         = "0123456789"
	alphanumeric   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits
	nameCharacters = alphanumeric + "._-"
)

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

func (r *reader) addPackage(kind Kind, spec string) {
	a := splitSpec(kind, spec)
	// In a version, a reference may still bring an alias or a URL.
	r.Open = r.Open || isOpen(spec)
	switch {
	case isOpen(a.Name), kind == Docker && isOpen(spec) && !isPath(a.Name): // what looks like a tag may be a registry's port
	case kind == Docker && !isName(kind, a.Name):
		r.doubt(Malformed, "its image has no valid name")
	case !isName(kind, a.Name) || isArchive(a.Name) || !isVersion(a.Version):
		r.doubt(Source, "its package comes from git, a URL or a file, or is an alias")
		r.Sources = append(r.Sources, strings.ReplaceAll(spec, hole, "…"))
	default:
		a.Name = plainName(kind, a.Name)
		a.Pinned = isExact(a)
		r.Runs = append(r.Runs, a)
	}
}

// splitSpec checks nothing.
func splitSpec(kind Kind, spec string) Artifact {
	a := Artifact{Kind: kind, Name: spec}
	switch kind {
	case Docker:
		a.Name, a.Digest, _ = strings.Cut(spec, "@")
		if colon := strings.LastIndexByte(a.Name, ':'); colon > strings.LastIndexByte(a.Name, '/') {
			a.Version = a.Name[colon+1:]
			a.Name = a.Name[:colon]
		}
	case Pip:
		end := strings.IndexAny(spec, "[@=<>!~ ")
		if end < 0 {
			break
		}
		rest := strings.TrimSpace(spec[end:])
		if _, afterExtras, closed := strings.Cut(rest, "]"); closed && strings.HasPrefix(rest, "[") {
			rest = afterExtras
		}
		a.Name = spec[:end]
		a.Version = strings.TrimLeft(rest, "@= ")
	default:
		// A scope's @ comes first.
		if at := strings.IndexByte(spec[min(1, len(spec)):], '@'); at >= 0 {
			a.Name = spec[:at+1]
			a.Version = spec[at+2:]
		}
	}
	return a
}

// splitRequirements splits a list such as "a>=1,<2,b[x,y]" at the commas between packages.
func splitRequirements(list string) (specs []string) {
	for piece := range strings.SplitSeq(list, ",") {
		piece = strings.TrimSpace(piece)
		last := len(specs) - 1
		if last >= 0 && (strings.IndexAny(piece, "<>=!~") == 0 || strings.Count(specs[last], "[") > strings.Count(specs[last], "]")) {
			specs[last] += "," + piece
		} else {
			specs = append(specs, piece)
		}
	}
	return specs
}

func isName(kind Kind, name string) bool {
	segments := strings.Split(name, "/")
	switch {
	case kind == NPM && len(segments) == 2 && strings.HasPrefix(name, "@"):
		segments[0] = segments[0][1:]
	case kind == Docker && len(segments) > 1:
		segments[0] = strings.Replace(segments[0], ":", "", 1) // before a port
	case len(segments) > 1:
		return false
	}
	return !slices.ContainsFunc(segments, func(segment string) bool {
		return !consistsOf(segment, nameCharacters) || segment[0] == '.' || segment[0] == '-'
	})
}

func isArchive(name string) bool {
	return slices.ContainsFunc(strings.Fields(".tgz .tar .tar.gz .tar.bz2 .whl .zip .nupkg"), func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(name), extension)
	})
}

// isVersion takes a version, a range or a tag, and nothing that names another place.
func isVersion(text string) bool {
	return text == "" || consistsOf(text, nameCharacters+"+!^~*<>=|, "+hole) && text[0] != '.' && !isArchive(text)
}

// plainName gives the one spelling of a name that a registry takes in several.
func plainName(kind Kind, name string) string {
	switch kind {
	case Pip:
		return pythonName(name)
	case NuGet:
		return strings.ToLower(name)
	case Docker:
		return imageName(strings.ToLower(name))
	}
	return name
}

func pythonName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

func imageName(name string) string {
	registry, repository, found := strings.Cut(name, "/")
	if !found || !strings.ContainsAny(registry, ".:") && registry != "localhost" && registry != "*" {
		registry = "docker.io"
		repository = name
	}
	if isOneOf(registry, "index.docker.io registry-1.docker.io registry.hub.docker.com") {
		registry = "docker.io"
	}
	if registry == "docker.io" && !strings.Contains(repository, "/") && repository != "*" {
		repository = "library/" + repository
	}
	return strings.TrimSuffix(registry, ":443") + "/" + repository
}

// releaseOf drops what does not tell releases apart: to their registries, 1.2, 1.02.0 and 1.2.0+build are the same.
func releaseOf(version string) string {
	version, _, _ = strings.Cut(strings.ToLower(strings.TrimLeft(version, "=v")), "+")
	numbers := strings.Split(version, ".")
	for i, number := range numbers {
		numbers[i] = strings.TrimLeft(number, "0")
	}
	return strings.TrimRight(strings.Join(numbers, "."), ".")
}

// isExact reports whether a version can mean only one release. An image's tag counts if it looks like a version.
func isExact(a Artifact) bool {
	version := strings.TrimLeft(a.Version, "=v")
	if a.Digest != "" {
		return !isOpen(a.Digest)
	}
	if !consistsOf(version, nameCharacters+"+!") {
		return false
	}
	release, _, _ := strings.Cut(strings.ReplaceAll(version, "+", "-"), "-")
	numbers := strings.Split(release, ".")
	allNumbers := !slices.ContainsFunc(numbers, func(number string) bool { return !consistsOf(number, digits) })
	switch a.Kind {
	case NPM:
		return allNumbers && len(numbers) == 3 // "1.2" is a range
	case Docker:
		return allNumbers && len(numbers) > 1
	}
	return consistsOf(version[:1], digits)
}
