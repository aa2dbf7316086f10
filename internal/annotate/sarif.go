package annotate

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/mcpipe/mcpipe/internal/relpath"
)

// SARIF returns a log of version 2.1.0, to be written as JSON.
func (r Report) SARIF() (any, error) {
	log, err := sarif.New(sarif.Version210)
	if err != nil {
		return nil, err
	}
	run := sarif.NewRun(*sarif.NewTool(sarif.NewDriver(r.Command).WithVersion(r.Version)))
	run.AddInvocation(!r.Failed)
	for _, rule := range r.Rules {
		run.AddRule(rule.ID).
			WithDescription(rule.Title).
			WithFullDescription(sarif.NewMultiformatMessageString(rule.Title + ".")).
			WithTextHelp(rule.Remedy).
			WithDefaultConfiguration(sarif.NewReportingConfiguration().WithLevel(string(rule.Severity)))
	}
	for _, item := range r.Items {
		place := sarif.NewPhysicalLocation().
			WithArtifactLocation(sarif.NewSimpleArtifactLocation(r.uri(item.File))).
			WithRegion(sarif.NewRegion().WithStartLine(max(item.Line, 1)))
		// In a message, [text](address) would be a link.
		text := strings.ReplaceAll(item.text(), "](", "] (")
		run.CreateResultForRule(item.Rule).
			WithLevel(string(item.Severity)).
			WithMessage(sarif.NewTextMessage(text)).
			AddLocation(sarif.NewLocationWithPhysicalLocation(place))
	}
	log.AddRun(run)
	return log, nil
}

func (r Report) uri(file string) string {
	if path, inRepository := relpath.From(r.Top, file); inRepository {
		return (&url.URL{Path: path}).String()
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()
}
