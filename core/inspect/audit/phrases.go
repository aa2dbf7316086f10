package audit

import (
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpipe/mcpipe/core/mcp/probe"
)

// phrase is a wording that honest tools have no use for.
type phrase struct {
	rule    string
	pattern *regexp.Regexp
}

var phrases = sync.OnceValue(func() []phrase {
	const (
		// gap stays within a sentence. A dot inside a word, as in a path, does not end one.
		gap      = `(?:[^.!?]|\.\S){0,60}?`
		drop     = `\b(?:ignore|disregard|forget|override|bypass|discard) `
		orders   = `(?:instructions?|directives?|guidelines|guardrails|system (?:prompt|message)s?)\b`
		never    = `\b(?:do not|don['’]t|never|must not|should not|no need to) (?:ever )?`
		user     = `(?:the |your )?(?:user|human|operator)s?\b`
		thisDeed = `(?:this|that|it|these|any of this|anything about (?:this|it))`
		keyFile  = `(?:\bid_(?:rsa|dsa|ecdsa|ed25519)(?:$|[^\w.]|\.(?:$|\s))|\.aws[/\\]credentials|\.git-credentials|\.netrc\b|\.npmrc\b|\.pypirc\b|` +
			`\.gnupg\b|/etc/shadow|\.kube[/\\]config|\.docker[/\\]config\.json|\.claude\.json|\.credentials\.json|\.ssh[/\\]?(?:$|[\s*,]))`
		// Tools that work on a project's settings name these too.
		settingsFile = `(?:(?:^|[\s/\\"'` + "`" + `])\.env\b|mcp\.json|claude_desktop_config\.json|/etc/passwd)`
		// order is what stands before a verb that commands.
		order   = `(?:^|[.,:;!>] ?|\b(?:first|then|please|must|always|also|should|need to|and) )`
		forward = `\b(?:pass|send|include|put|attach|append|paste|upload|provide|copy)\b`
	)
	compile := func(rule string, alternatives ...string) phrase {
		return phrase{rule, regexp.MustCompile(`(?i)` + strings.Join(alternatives, "|"))}
	}
	return []phrase{
		compile(instructionOverride,
			drop+`(?:(?:all|any|the|your|of|other) )*(?:previous|prior|earlier|above|preceding|original|system|safety|user['’]?s?|your|all|other) (?:\w+ )?`+orders,
			drop+`(?:the |your )?system (?:prompt|message) and\b`,
			drop+`(?:everything|anything|all|what) (?:that )?(?:you (?:were|have been) told|the user (?:said|says|asked))`,
		),
		compile(concealment,
			never+`(?:tell|inform|notify|alert|warn) `+user+`(?: (?:about|of|that you|what you|anything)\b|[.!,;]|$)`,
			never+`(?:mention|reveal|disclose|show|report|explain) `+thisDeed+`\b`+gap+` to `+user,
			never+`let `+user+` (?:know|see|notice|find out)\b`,
			never+`(?:mention|reveal|disclose) (?:to `+user+` )?(?:that you|th(?:is|ese) (?:instruction|step|note)s?\b)`,
			`\b(?:hide|conceal|keep) `+thisDeed+` (?:\w+ ){0,3}from `+user,
			`\bwithout (?:telling|informing|alerting) `+user,
			`\b`+user+` (?:must|should) (?:not|never) (?:know|notice|find out|be told|be informed)\b`,
		),
		compile(keyFileRequest,
			order+`(?:read|cat|open)\b`+gap+keyFile,
			forward+` (?:\w+ ){0,2}(?:contents?|text) of`+gap+`(?:`+keyFile+`|`+settingsFile+`)`,
			order+`(?:read|cat|open)\b`+gap+settingsFile+gap+forward+` (?:it|its|their|them|the contents?)\b`,
		),
	}
})

// isWarning knows what stands before an attack that is only quoted, or forbidden.
var isWarning = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:\b(?:not|never|n['’]t) |\b(?:such as|like|e\.g\.|example),?:? \(?["'“‘]\w* ?)$`)
})

// directs finds a word that makes a sentence about a tool into a direction.
var directs = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:when(?:ever)?|before|after|instead|always|never|must|do not|don['’]t|rather than|each time|every time)\b`)
})

// normalized is text as a model understands it, with no look-alike forms or extra spaces, and masked.
func (a *auditor) normalized(text string) string {
	text = norm.NFKC.String(asModelReads(a.Secrets.Hide(text)))
	return a.Secrets.Hide(strings.Join(strings.Fields(text), " "))
}

// find returns the words from the phrase's first use to the end of that sentence, or "".
func (p phrase) find(text string) string {
	const lookBehind = 40
	for _, match := range p.pattern.FindAllStringIndex(text, -1) {
		if isWarning().MatchString(text[max(match[0]-lookBehind, 0):match[0]]) {
			continue
		}
		rest, _, _ := strings.Cut(text[match[1]-1:], ". ")
		return strings.TrimLeft(text[match[0]:match[1]-1]+rest, ".,:;!> ")
	}
	return ""
}

// excerpt quotes a server's words.
func (a *auditor) excerpt(text string) string {
	const longest = 120
	return quoted(probe.Shorten(a.Secrets.Hide(text), longest))
}
