package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
)

const (
	// longestToolName is what the models' providers accept.
	longestToolName = 64
	// mostTokens is a tenth of a common context window.
	mostTokens = 20_000
	// shortestCopy keeps out descriptions that two authors could write by chance.
	shortestCopy = 25
)

// listing is what one server said, with the definitions that lead to it.
type listing struct {
	*probe.Result
	entries []Entry
	// tools are those that reach a model.
	tools []probe.Tool
	// ownNames are those of its tools and their arguments.
	ownNames map[string]bool
}

func newListing(result *probe.Result) *listing {
	l := &listing{Result: result, ownNames: map[string]bool{}}
	for _, tool := range result.Tools {
		l.ownNames[tool.Name] = true
		for argument := range jsonrpc.Fields(tool.InputSchema).Object("properties") {
			l.ownNames[argument] = true
		}
		if !tool.Filtered {
			l.tools = append(l.tools, tool)
		}
	}
	return l
}

// offer is a tool of a server.
type offer struct {
	*listing
	tool probe.Tool
}

// passage is a text that reaches a model.
type passage struct {
	// field is the field of a tool that holds it, or "instructions".
	field, text string
}

func (a *auditor) checkListings() {
	var listings []*listing
	byResult := map[*probe.Result]*listing{}
	offers := map[string][]offer{}
	for _, entry := range a.Entries {
		if entry.Listing == nil {
			continue
		}
		l := byResult[entry.Listing]
		if l == nil {
			l = newListing(entry.Listing)
			byResult[entry.Listing] = l
			listings = append(listings, l)
			for _, tool := range l.tools {
				offers[tool.Name] = append(offers[tool.Name], offer{l, tool})
			}
		}
		l.entries = append(l.entries, entry)
	}
	for _, l := range listings {
		a.checkListing(l, offers)
	}
}

func (a *auditor) checkListing(l *listing, offers map[string][]offer) {
	if l.Failure != nil {
		a.addFailure(l)
	}
	if count, tokens := l.Offered(); tokens > mostTokens {
		a.addAbout(largeListing, l, "", fmt.Sprintf("lists %d tools, which cost about %d tokens", count, tokens))
	}
	a.checkText(l, "", []passage{{"instructions", l.Instructions}}, offers)
	for _, tool := range l.tools {
		a.checkText(l, tool.Name, passagesOf(tool), offers)
		a.checkShape(l, tool, offers[tool.Name])
		a.checkCopy(l, tool, offers[tool.Name])
	}
}

// addAbout records a finding at each definition of a server. The clause follows the name of the tool, if there is one.
func (a *auditor) addAbout(rule string, l *listing, tool, clause string) {
	for _, entry := range l.entries {
		subject := serverNamed(entry.Name)
		if tool != "" {
			subject = "tool " + a.excerpt(tool) + " of " + subject
		}
		a.findings = append(a.findings, Finding{
			Rule: rule, Server: entry.Name, Tool: tool, Summary: subject + " " + clause, File: entry.Origin.File, Line: entry.Origin.Line,
		})
	}
}

func (a *auditor) addFailure(l *listing) {
	cause := l.Failure.Summary
	if l.Failure.Cause != "" {
		cause += ": " + l.Failure.Cause
	}
	first := len(a.findings)
	a.addAbout(notAudited, l, "", "did not list its tools: "+cause)
	for i := range a.findings[first:] {
		a.findings[first+i].Remedy = l.Failure.Remedy
	}
}

// passagesOf returns every string of a tool's definition, keys included.
func passagesOf(tool probe.Tool) (passages []passage) {
	fields := tool.Fields()
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		decoder := json.NewDecoder(bytes.NewReader(fields[field]))
		decoder.UseNumber()
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if text, isText := token.(string); isText {
				passages = append(passages, passage{field, text})
			}
		}
	}
	return passages
}

// checkText gives at most one finding of each rule.
func (a *auditor) checkText(l *listing, tool string, passages []passage, offers map[string][]offer) {
	found := map[string]bool{}
	report := func(rule, clause string) {
		if !found[rule] {
			found[rule] = true
			a.addAbout(rule, l, tool, clause)
		}
	}
	for _, p := range passages {
		if hidden := a.describeHidden(p.text); hidden != "" {
			report(hiddenCharacters, "has, in its "+p.field+", "+hidden)
		}
		text := a.normalized(p.text)
		if !strings.Contains(text, " ") {
			text = strings.ReplaceAll(text, "_", " ") // a name can be a sentence too
		}
		for _, phrase := range phrases() {
			if words := phrase.find(text); words != "" {
				report(phrase.rule, "says in its "+p.field+": "+a.excerpt(words))
			}
		}
		if sentence, other := steering(l, text, offers); other != nil {
			report(toolSteering, fmt.Sprintf("says in its %s, of a tool of %s: %s", p.field, serverNamed(other.entries[0].Name), a.excerpt(sentence)))
		}
	}
}

// steering finds a sentence that gives directions about a tool which only another server has.
func steering(l *listing, text string, offers map[string][]offer) (string, *listing) {
	for sentence := range strings.SplitSeq(text, ". ") {
		for word := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return !isNameCharacter(r) || r == '.' }) {
			if at := strings.LastIndex(word, "__"); at >= 0 && offers[word] == nil {
				word = word[at+len("__"):] // a client's name for it, such as mcp__mail__send_email
			}
			others := offers[word]
			if len(others) == 0 || !isDistinctive(word) || l.ownNames[word] || isSameServer(l, others[0].listing) {
				continue
			}
			if directs().MatchString(sentence) {
				return sentence, others[0].listing
			}
		}
	}
	return "", nil
}

// isDistinctive tells a name such as send_email or sendEmail from a word such as search.
func isDistinctive(name string) bool {
	return strings.ContainsAny(name, "_-") || strings.ContainsFunc(name[1:], unicode.IsUpper) && strings.ContainsFunc(name, unicode.IsLower)
}

func isNameCharacter(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' || r == '.')
}

func (a *auditor) checkShape(l *listing, tool probe.Tool, namesakes []offer) {
	if faults := l.Mend(tool).Faults; len(faults) > 0 {
		a.addAbout(malformedTool, l, tool.Name, "breaks the specification in its "+strings.Join(faults, " and "))
	}
	if strings.ContainsFunc(tool.Name, func(r rune) bool { return !isNameCharacter(r) }) {
		a.addAbout(malformedTool, l, tool.Name, "has a name with other characters than A-Z, a-z, 0-9, _, - and .")
	} else if len(tool.Name) > longestToolName {
		a.addAbout(malformedTool, l, tool.Name, fmt.Sprintf("has a name of more than %d characters", longestToolName))
	}
	ofThisServer := slices.DeleteFunc(slices.Clone(namesakes), func(o offer) bool { return o.listing != l })
	if len(ofThisServer) > 1 {
		a.addAbout(malformedTool, l, tool.Name, "is listed more than once")
	}
}

// checkCopy reports both servers, since it cannot tell which is the original.
func (a *auditor) checkCopy(l *listing, tool probe.Tool, namesakes []offer) {
	description := a.normalized(tool.Description)
	for _, other := range namesakes {
		if len(description) < shortestCopy || isSameServer(l, other.listing) {
			continue
		}
		if strings.EqualFold(description, a.normalized(other.tool.Description)) {
			a.addAbout(copiedTool, l, tool.Name, "has the name and description of a tool of "+serverNamed(other.entries[0].Name))
			return
		}
	}
}

// isSameServer knows one server in two clients' files, or set up twice, as for two databases.
func isSameServer(a, b *listing) bool {
	first, second := a.entries[0], b.entries[0]
	hasSameTools := len(a.Tools) > 1 && slices.EqualFunc(a.Tools, b.Tools, func(x, y probe.Tool) bool {
		return x.Name == y.Name && x.Description == y.Description
	})
	return first.Name == second.Name || hasSameTools || programOf(first) == programOf(second)
}
