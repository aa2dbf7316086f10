package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	// failsAnywhere is the check of a finding that has nothing to do with the client.
	failsAnywhere = "server"
	mostAtOnce    = 8
)

// checkStart starts each server as the client would. Where it does worse than for us, it finds out what is missing.
func checkStart(ctx context.Context, t *target) []Finding {
	servers := t.localServers()
	findings := make([][]Finding, len(servers))
	var group errgroup.Group
	group.SetLimit(mostAtOnce)
	for i, s := range servers {
		group.Go(func() error {
			findings[i] = t.start(ctx, s)
			return nil
		})
	}
	_ = group.Wait() // a failure is a finding
	return slices.Concat(findings...)
}

func (t *target) start(ctx context.Context, s *server) []Finding {
	if t.hasError(s, "bridge", "program", "variable") {
		failure := &probe.Failure{Status: probe.Failed, Summary: "failed to connect to MCP server at " + s.Name + ": the client cannot start it"}
		s.result = &probe.Result{Name: s.Name, Status: probe.Failed, Transport: s.Transport, Failure: failure}
		return nil
	}
	if len(t.resolver(s).Unset(s.Server.Server)) > 0 {
		return nil // it waits for a prompted input
	}
	there := t.doctor.try(ctx, s, &s.environment, s.folder)
	s.result = &there
	if there.Status == probe.NeedsLogin && !s.bridged {
		finding := newFinding(sdk.Note, s.Name, fmt.Sprintf("server %q wants a login, which the client keeps itself", s.Name), "Log in to it in the client.")
		finding.Check = failsAnywhere
		return []Finding{finding}
	}
	here := t.doctor.try(ctx, s, nil, "")
	if here.Status != probe.OK && t.doctor.trialKey(s, nil, "") == t.doctor.trialKey(s, &s.environment, s.folder) {
		here = t.doctor.tryAgain(ctx, s, nil, "") // so far there was only one start
	}
	switch {
	case here.Status != probe.OK && there.Status != probe.OK:
		finding := failed(s, there.Failure, "fails in any client")
		finding.Check = failsAnywhere
		return []Finding{finding}
	case isAsGood(there, here):
		return nil
	}
	// A first start may have paid for a download. Any variable would then seem to mend it.
	there = t.doctor.tryAgain(ctx, s, &s.environment, s.folder)
	if isAsGood(there, here) {
		return []Finding{newFinding(sdk.Note, s.Name, fmt.Sprintf("server %q did not work at its first start, and did at the next", s.Name),
			"That is usual for a download. If it happens again, the server is unsteady.")}
	}
	return t.explain(ctx, s, here)
}

// isAsGood also compares the tools, since many servers start without their settings and just offer less.
func isAsGood(result, reference probe.Result) bool {
	return result.Status == probe.OK && len(result.Tools) >= len(reference.Tools)
}

func failed(s *server, failure *probe.Failure, clause string) Finding {
	summary := fmt.Sprintf("server %q %s: %s", s.Name, clause, failure.Summary)
	if failure.Cause != "" {
		summary += ": " + failure.Cause
	}
	finding := newFinding(sdk.Error, s.Name, summary, failure.Remedy)
	finding.Details = failure.Stderr
	return finding
}

// explain finds the fewest of our variables, and our folder, with which a server does as well as it does for us.
func (t *target) explain(ctx context.Context, s *server, here probe.Result) (findings []Finding) {
	ours := launch.TerminalVariables()
	worksWith := func(names []string, folder string) bool {
		environment := s.environment
		environment.Inherited = maps.Clone(environment.Inherited)
		environment.Referable = maps.Clone(environment.Referable)
		environment.Inherited.Copy(ours, names...)
		environment.Referable.Copy(ours, names...)
		return isAsGood(t.doctor.try(ctx, s, &environment, folder), here)
	}
	var lacking []string
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		if value, set := s.environment.Inherited[name]; !set || value != ours[name] {
			lacking = append(lacking, name)
		}
	}
	folder := s.folder
	if folder != "" && !worksWith(lacking, folder) {
		folder = ""
	}
	if !worksWith(lacking, folder) {
		return []Finding{t.unexplained(s)}
	}
	if folder != s.folder {
		findings = append(findings, wrongFolder(s))
	}
	works := func(names []string) bool { return worksWith(names, folder) }
	// A server often names what it lacks, and each start may take seconds.
	if named := namedIn(s.result.Failure, lacking); len(named) > 0 && works(named) {
		lacking = named
	}
	if missing := fewest(nil, lacking, works); len(missing) > 0 {
		findings = append(findings, t.missingVariables(s, missing))
	}
	return findings
}

func namedIn(failure *probe.Failure, names []string) []string {
	if failure == nil {
		return nil
	}
	isSeparator := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.Join(failure.Details(), " "), isSeparator)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(words, name) })
}

// fewest returns the candidates that must join the given ones for works to be true. It must be true for all of them together.
// It halves the candidates, so one among n is found in about 2 log n calls.
func fewest(given, candidates []string, works func([]string) bool) []string {
	if works(given) {
		return nil
	}
	if len(candidates) <= 1 {
		return candidates
	}
	half := len(candidates) / 2
	second := fewest(slices.Concat(given, candidates[:half]), candidates[half:], works)
	first := fewest(slices.Concat(given, second), candidates[:half], works)
	return slices.Concat(first, second)
}

func (t *target) unexplained(s *server) Finding {
	if s.result.Failure == nil {
		return newFinding(sdk.Warning, s.Name, fmt.Sprintf("server %q offers fewer tools with the variables of %s", s.Name, launch.Whose(t.from())),
			"Compare `mcpipe probe` with `mcpipe probe --as "+t.ID+"`.")
	}
	finding := failed(s, s.result.Failure, "works for mcpipe, but not as the client starts it")
	finding.Remedy = "No variable of this terminal mends it. Look for one that only " + launch.Whose(t.from()) + " sets, or try again: the server may be unsteady."
	return finding
}
