package audit

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

func identityOf(entry Entry, home string) identity.Identity {
	return identity.Of(entry.Server, identity.Folders{Root: entry.Root, Home: home})
}

// checkPackages looks for what may be other code at the next start.
func (a *auditor) checkPackages(entry Entry, id identity.Identity) {
	for _, artifact := range id.Unpinned() {
		if !isProjectDependency(entry, id, artifact) {
			a.add(unpinnedPackage, entry, "runs "+artifact.String())
		}
	}
	for _, spec := range id.Sources {
		if isRemoteSource().MatchString(spec) && !hasHash().MatchString(spec) {
			a.add(urlPackage, entry, "runs "+withoutCredentials(spec))
		}
	}
}

// isRemoteSource knows a URL, git's forms of one, and npm's OWNER/REPOSITORY.
var isRemoteSource = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:https?|git|ssh)://|\b(?:github|gitlab|bitbucket|gist):|\bgit@|^\w[\w.-]*/[\w-]+(?:#|$)`)
})

var hasHash = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[@#/][0-9a-f]{40}(?:$|[#/.])|sha256=[0-9a-f]{64}`)
})

// withoutCredentials drops an address's user and query, even if they do not look like secrets.
func withoutCredentials(spec string) string {
	spec, _, _ = strings.Cut(spec, "?")
	scheme, rest, isURL := strings.Cut(spec, "://")
	if !isURL {
		return spec
	}
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
}

// isProjectDependency knows a package for which npx takes the project's own copy, whose version the project fixes.
func isProjectDependency(entry Entry, id identity.Identity, artifact identity.Artifact) bool {
	byNPX := slices.ContainsFunc(id.Via, func(runner identity.Artifact) bool { return runner.Name == "npx" })
	if !byNPX || artifact.Version != "" || entry.Root == "" {
		return false
	}
	manifest, _ := document.Read(filepath.Join(entry.Root, "package.json"), sdk.JSON) // without one, npx fetches the package
	return manifest.Get("dependencies", artifact.Name) != nil || manifest.Get("devDependencies", artifact.Name) != nil
}

// programOf is equal for two entries that run the same package, or the same command line, or that reach the same host.
func programOf(entry Entry) string {
	runs := identityOf(entry, "").Runs
	if len(runs) == 0 || runs[0].Kind == identity.Command {
		return strings.Join(commandWords(entry.Server), "\x00") + spell(entry.URL)
	}
	return string(runs[0].Kind) + ":" + runs[0].Name + runs[0].Address.Host + ":" + runs[0].Address.Port
}
