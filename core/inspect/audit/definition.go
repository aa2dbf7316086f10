package audit

import (
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// checkDefinition applies the rules that need only an entry.
func (a *auditor) checkDefinition(entry Entry) {
	words := commandWords(entry.Server)
	id := identityOf(entry, a.Home)
	a.checkWhatRuns(entry, id)
	a.checkAddress(entry, spell(entry.URL))
	switch {
	case id.Doubt == nil:
	case id.Doubt.Cause == identity.Shell:
		for _, inner := range shellCommands(entry, words) {
			a.checkWhatRuns(inner, identityOf(inner, a.Home))
		}
	case id.Doubt.Cause == identity.Flag:
		a.findings = append(a.findings, Finding{
			Rule: notAudited, Server: entry.Name, File: entry.Origin.File, Line: entry.Origin.Line,
			Summary: serverNamed(entry.Name) + " was audited only in part: " + id.Doubt.Reason, Remedy: "Read what follows that flag yourself.",
		})
	}

	line := strings.Join(words, " ")
	if helper := entry.HeadersHelper; helper != nil {
		line += "\n" + spell(helper.Command)
	}
	if runsDownload().MatchString(line) {
		a.add(pipedDownload, entry, "hands what it downloads straight to a shell or an interpreter")
	}
	for _, setting := range settingsOf(entry.Env, words) {
		if setting.turnsTLSOff() {
			a.add(tlsOff, entry, "turns the check off with "+setting.name)
		}
	}
	for _, text := range []passage{{"name", entry.Name}, {"description", entry.Description}, {"command", line}, {"URL", spell(entry.URL)}} {
		if hidden := a.describeHidden(text.text); hidden != "" {
			a.add(hiddenCharacters, entry, "has, in its "+text.field+", "+hidden)
		}
	}
	for _, client := range a.Clients {
		for _, approved := range client.ApprovedInEntry(entry.Server) {
			a.addApproval(approved)
		}
	}
}

func (a *auditor) checkWhatRuns(entry Entry, id identity.Identity) {
	a.checkPackages(entry, id)
	a.checkReach(entry, commandWords(entry.Server))
	for _, artifact := range id.Runs {
		if artifact.Kind == identity.URL && len(entry.URL) == 0 { // it is behind a proxy
			a.checkAddress(entry, artifact.Address.String())
		}
	}
}

// shellCommands returns the entry once for each command in a shell's line that starts a package or an image.
// The split is rough, which is enough to warn by, though not to allow by.
func shellCommands(entry Entry, words []string) (commands []Entry) {
	for _, line := range words {
		for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
			var values []sdk.Value
			for word := range strings.FieldsSeq(command) {
				values = append(values, sdk.Text(strings.Trim(word, `"'`)))
			}
			if len(values) < 2 {
				continue
			}
			inner := entry
			inner.Command = values[0]
			inner.Args = values[1:]
			if len(identityOf(inner, "").Via) > 0 {
				commands = append(commands, inner)
			}
		}
	}
	return commands
}

func (a *auditor) addApproval(approved dialect.Approved) {
	summary := quoted(approved.Key) + " lets every server of a project start"
	if approved.Server != "" {
		summary = serverNamed(approved.Server) + " has every tool approved by " + quoted(approved.Key)
	}
	a.findings = append(a.findings, Finding{Rule: blanketApproval, Server: approved.Server, Summary: summary, File: approved.File, Line: approved.Line})
}

// spell gives a value as far as the file tells it: a variable is its default, and the home folder is "~".
func spell(value sdk.Value) string {
	var text strings.Builder
	for _, part := range value {
		switch {
		case part.Kind == sdk.PartHome, part.Kind == sdk.PartVariable && (part.Text == "HOME" || part.Text == "USERPROFILE"):
			text.WriteString("~")
		case part.Default != nil:
			text.WriteString(*part.Default)
		default:
			text.WriteString(part.String())
		}
	}
	return text.String()
}

func commandWords(server sdk.Server) []string {
	words := []string{spell(server.Command)}
	for _, arg := range server.Args {
		words = append(words, spell(arg))
	}
	return words
}

var runsDownload = sync.OnceValue(func() *regexp.Regexp {
	const (
		download = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
		shell    = `(?:(?:ba|z|da|k)?sh|pwsh|powershell|iex|invoke-expression)`
		// An interpreter that has a script of its own takes the download as data.
		interpreter = `(?:python[\d.]*|node|ruby|perl)(?:\s+-(?:\s|$)|\s*(?:$|[;&"')]))`
	)
	return regexp.MustCompile(`(?im)` + download + `[^;\n]*[^|]\|\s*(?:sudo\s+(?:-\S+\s+)*)?(?:\S*/)?(?:env\s+)?(?:` + shell + `(?:$|[^\w-])|` + interpreter + `)` +
		`|\b(?:` + shell + `|eval|source|python[\d.]*|node)\s+(?:-\w+\s+)*["']?(?:\$\(|<\(|` + "`" + `)\s*` + download +
		`|\b(?:iex|invoke-expression)\b[\s(]*(?:` + download + `|new-object\b.*\.downloadstring)`)
})

// checkAddress leaves out a host that only a variable names.
func (a *auditor) checkAddress(entry Entry, address string) {
	rest, isPlain := strings.CutPrefix(strings.ToLower(address), "http://")
	if !isPlain {
		return
	}
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		rest = rest[:end]
	}
	host, _, _ := strings.Cut(rest[strings.LastIndex(rest, "@")+1:], ":${")
	host = (&url.URL{Host: host}).Hostname()
	if host != "" && !strings.HasPrefix(host, "${") && !isThisMachine(host) {
		a.add(plainHTTP, entry, "is reached at http://"+host)
	}
}

func isThisMachine(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	host = strings.TrimSuffix(host, ".")
	return strings.HasSuffix("."+host, ".localhost") || host == "host.docker.internal" || host == "host.containers.internal"
}

// setting is a variable, a flag, or an argument such as NAME=VALUE. A plain argument has no name.
type setting struct{ name, value string }

func settingsOf(env map[string]sdk.Value, words []string) (settings []setting) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		settings = append(settings, setting{name, spell(env[name])})
	}
	for i := 1; i < len(words); i++ {
		name, value, hasValue := strings.Cut(words[i], "=")
		switch {
		case hasValue && !strings.ContainsAny(name, " /:"):
			settings = append(settings, setting{name, value})
		case !strings.HasPrefix(words[i], "-"):
			settings = append(settings, setting{"", words[i]})
		case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") && !strings.Contains(words[i+1], "="):
			settings = append(settings, setting{words[i], words[i+1]})
			i++
		default:
			settings = append(settings, setting{words[i], ""})
		}
	}
	return settings
}

// mentions reports whether the setting's name has one of the words in it.
func (s setting) mentions(words ...string) bool {
	name := strings.ToLower(s.name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

func (s setting) turnsTLSOff() bool {
	value := strings.ToLower(s.value)
	isOff := slices.Contains([]string{"0", "false", "no", "off"}, value)
	isOn := slices.Contains([]string{"1", "true", "yes", "on"}, value)
	if strings.HasPrefix(s.name, "-") {
		isOn = !isOff && !strings.HasPrefix(value, "${") // what follows a switch is another argument
	}
	isAboutTLS := s.mentions("tls", "ssl", "cert", "https")
	switch {
	case s.name == "--insecure", s.mentions("insecure_skip", "insecure-skip"), isAboutTLS && s.mentions("insecure"):
		return isOn
	case !isAboutTLS:
		return false
	case s.mentions("skip", "ignore", "disable", "no-", "no_", "noverify"):
		return isOn && s.mentions("verif", "valid", "check", "error")
	}
	return isOff && s.mentions("verif", "valid", "reject", "strict")
}
