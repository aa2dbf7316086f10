package storybook

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/composition"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// ref is an enabled entry of Storybook's refs.
type ref struct{ id, title, url string }

// parseRefs reads a JSON object of refs, each a URL or {title, url, disable}.
func parseRefs(data []byte) ([]ref, error) {
	root, err := document.Parse("refs", data, sdk.JSON)
	if err != nil {
		return nil, err
	}
	if root.Kind != document.Object {
		return nil, errors.New("refs is not an object of Storybooks by id")
	}
	var refs []ref
	for _, member := range root.Members {
		switch value := member.Value; {
		case value.Kind == document.String:
			refs = append(refs, ref{id: member.Key, url: value.Text})
		case value.Kind == document.Object && !value.Get("disable").Bool():
			refs = append(refs, ref{id: member.Key, title: value.Get("title").String(), url: value.Get("url").String()})
		case value.Kind != document.Object:
			refs = append(refs, ref{id: member.Key})
		}
	}
	return refs, nil
}

// compose lists the sources, and warns of each ref that is left out or renamed.
func compose(local composition.Source, refs []ref) ([]composition.Source, sdk.Diagnostics) {
	sources := []composition.Source{local}
	var warnings sdk.Diagnostics
	warn := func(remedy, format string, args ...any) {
		warnings = append(warnings, sdk.Diagnostic{Severity: sdk.Warning, Summary: fmt.Sprintf(format, args...), Remedy: remedy})
	}
	for _, entry := range refs {
		source, err := refSource(entry.url, local)
		if err != nil {
			warn("Give it an http or https URL, or disable it.", "the ref %q is left out: %v", entry.id, err)
			continue
		}
		source.ID = entry.id
		source.Title = cmp.Or(entry.title, entry.id)
		if entry.id == composition.LocalID || entry.id == "" {
			for slices.ContainsFunc(refs, func(other ref) bool { return other.id == source.ID }) {
				source.ID += "-ref"
			}
			warn("Give the ref another id.", "the id %q means the project's own Storybook, so that ref is offered as %q", entry.id, source.ID)
		}
		sources = append(sources, source)
	}
	return sources, warnings
}

func localSource(location, root string) (composition.Source, error) {
	var source composition.Source
	switch {
	case strings.Contains(location, "://"):
		address, err := url.Parse(location)
		if err == nil {
			source, err = webSource(address)
		}
		if err != nil {
			return source, errors.New("url is neither an http or https URL nor a folder") // err may quote a password
		}
	case filepath.IsAbs(location):
		source.Dir = filepath.Clean(location)
	default:
		source.Dir = filepath.Join(root, location)
		if _, err := track.Stat(source.Dir); err != nil && strings.Contains(location, ":") {
			return source, errors.New("url must begin with http:// or https://, or name a folder")
		}
	}
	source.ID = composition.LocalID
	source.Title = "Local"
	return source, nil
}

// refSource finds a ref as a browser does: a relative URL starts at the local Storybook.
func refSource(location string, local composition.Source) (composition.Source, error) {
	location = strings.TrimSpace(location)
	address, err := url.Parse(location)
	switch {
	case location == "":
		return composition.Source{}, errors.New("it has no url")
	case err != nil:
		return composition.Source{}, errors.New("its url is malformed") // err may quote a password
	case address.IsAbs():
		return webSource(address)
	case local.Dir != "" && address.Host == "":
		return composition.Source{Dir: filepath.Join(local.Dir, filepath.FromSlash(withoutPage(address.Path)))}, nil
	}
	base, err := url.Parse(cmp.Or(local.URL, "https://localhost") + "/")
	if err != nil {
		return composition.Source{}, err
	}
	source, err := webSource(base.ResolveReference(address))
	if address.Host == "" {
		source.BasicAuth = local.BasicAuth
	}
	return source, err
}

// webSource reduces a URL, which may have been pasted from a browser, to the Storybook's base.
func webSource(address *url.URL) (composition.Source, error) {
	if address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return composition.Source{}, errors.New("its url is not http or https")
	}
	source := composition.Source{URL: address.Scheme + "://" + address.Host + withoutPage(address.EscapedPath())}
	if user := address.User; user != nil {
		password, _ := user.Password()
		source.BasicAuth = user.Username() + ":" + password
	}
	return source, nil
}

func withoutPage(path string) string {
	return strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(path, "/index.html"), "/iframe.html"), "/")
}
