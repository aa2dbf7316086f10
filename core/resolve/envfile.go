package resolve

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// EnvFileRemedy is for an env file that is missing or malformed.
const EnvFileRemedy = "Create or mend its env_file, with a line NAME=value for each variable that the server needs."

// ErrNoEnvFile says that a server's env file cannot be read, as in a new clone, which lacks what git ignores.
var ErrNoEnvFile = errors.New("cannot read the env_file")

// ParseEnvFile reads NAME=value lines. path is the file to cite in errors.
func ParseEnvFile(path string, data []byte) (map[string]string, error) {
	file, err := parseEnvFile(path, data)
	return file.values, err
}

// EnvLine returns the line of an env file that sets a variable, or "" if none can.
// It prefers a spelling that editors read the same way.
func EnvLine(name, value string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(value)
	spellings := []string{"'" + value + "'", `"` + escaped + `"`, value, "`" + value + "`"}
	if !strings.ContainsAny(value, " \t\r\n#$'\"`\\") {
		spellings = append([]string{value}, spellings...)
	}
	fallback := ""
	for _, spelling := range spellings {
		line := name + "=" + spelling + "\n"
		file, err := parseEnvFile("", []byte(line))
		switch {
		case err != nil || len(file.values) != 1 || file.values[name] != value:
		case len(file.unportable) == 0:
			return line
		case fallback == "":
			fallback = line
		}
	}
	return fallback
}

// envFile is a parsed env file. Its diagnostics never quote a value.
type envFile struct {
	values map[string]string
	// repeated warns of each value that a later line replaces.
	repeated sdk.Diagnostics
	// unportable warns of each value that an editor, which reads the file by itself, takes for another.
	unportable sdk.Diagnostics
}

func readEnvFile(path string) (envFile, error) {
	data, err := depend.ReadFile(path)
	if err != nil {
		return envFile{}, fmt.Errorf("%w: %w", ErrNoEnvFile, err)
	}
	return parseEnvFile(path, data)
}

// parseEnvFile uses no dotenv library, since those expand $NAME, drop backslashes and quote the file in their errors.
func parseEnvFile(path string, data []byte) (envFile, error) {
	source, err := syntax.Decode(path, data)
	if err != nil {
		return envFile{}, err
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(source.Text)), "\n")
	file := envFile{values: map[string]string{}}
	for i := 0; i < len(lines); i++ {
		if isBlankOrComment(lines[i]) {
			continue
		}
		diagnostic := func(severity sdk.Severity, summary, remedy string) sdk.Diagnostic {
			return sdk.Diagnostic{Severity: severity, File: path, Line: i + 1, Summary: summary, Remedy: remedy}
		}
		entry, mistake := parseEnvEntry(lines[i:])
		if mistake != nil {
			return envFile{}, diagnostic(sdk.Error, "the env_file does not parse: "+mistake.cause, mistake.remedy)
		}
		if earlier, isSet := file.values[entry.name]; isSet && earlier != entry.value {
			file.repeated = append(file.repeated, diagnostic(sdk.Warning, entry.name+" is set again, and this line wins", "Remove one of the lines."))
		}
		if entry.remedy != "" {
			summary := "a client that reads this file by itself may get another value for " + entry.name + " than mcpipe does"
			file.unportable = append(file.unportable, diagnostic(sdk.Warning, summary, entry.remedy))
		}
		file.values[entry.name] = entry.value
		i += entry.moreLines
	}
	return file, nil
}

type envEntry struct {
	name, value string
	// moreLines counts the lines after its first.
	moreLines int
	// remedy, if set, says how to spell the value so that every reader agrees on it.
	remedy string
}

type envMistake struct{ cause, remedy string }

const quoteRemedy = "Put the value in single quotes, with no escapes."

// parseEnvEntry reads the entry that begins on the first of some lines.
func parseEnvEntry(lines []string) (envEntry, *envMistake) {
	line := strings.TrimLeftFunc(lines[0], unicode.IsSpace)
	separator := strings.IndexAny(line, "=:")
	words := strings.Fields(line[:max(separator, 0)])
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || strings.ContainsFunc(words[0], isIllegalInName) {
		return envEntry{}, &envMistake{"the line does not begin with NAME=", "Write one NAME=value a line. A comment begins with #."}
	}
	entry := envEntry{name: words[0]}
	raw := line[separator+1:]
	text := strings.TrimLeftFunc(raw, unicode.IsSpace)
	switch {
	case strings.IndexAny(text, "“”‘’„") == 0:
		return entry, &envMistake{"the value begins with a curly quote", `Use " or ' in its place.`}
	case strings.IndexAny(text, "\"'`") == 0:
		mistake := entry.readQuoted(text, lines[1:])
		return entry, mistake
	}
	entry.readBare(raw)
	return entry, nil
}

func isIllegalInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
}

func isBlankOrComment(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text[0] == '#'
}

// readBare ends the value at a # that follows a space, as a shell does. Editors end it at any #.
func (e *envEntry) readBare(raw string) {
	value := raw
	if raw == "#" || strings.HasPrefix(raw, "# ") {
		value = ""
	}
	for _, comment := range []string{" #", "\t#", "\u00a0#"} {
		value, _, _ = strings.Cut(value, comment)
	}
	e.value = strings.TrimSpace(value)
	// To an editor, a comment after a lone apostrophe is inside a quote.
	hidesComment := value != raw && strings.Count(value, "'")%2+strings.Count(value, `"`)%2 > 0
	if strings.Contains(value, "#") || hidesComment {
		e.remedy = "Put the value in quotes."
	}
}

// readQuoted reads a value that begins with a quote, and may go on in the next lines.
func (e *envEntry) readQuoted(text string, next []string) *envMistake {
	quote := text[0]
	line := text[1:]
	// In "C:\new\" no backslash is an escape.
	hasEscapes := quote == '"' && !isWindowsPath(line)
	var body strings.Builder
	for {
		end, hasQuote := closingQuote(line, quote, hasEscapes)
		// A quote in the middle of a later line belongs to another entry.
		if end >= 0 && (!hasQuote || e.moreLines == 0) {
			body.WriteString(line[:end])
			break
		}
		switch {
		case hasQuote && e.moreLines == 0:
			return &envMistake{"text follows the closing quote", "Put the whole value inside the quotes."}
		case hasQuote || e.moreLines == len(next):
			return &envMistake{"the quote is not closed", "Close it, or put the value in another kind of quotes."}
		}
		body.WriteString(line + "\n")
		line = next[e.moreLines]
		e.moreLines++
	}
	e.value = body.String()
	inEditors := e.value
	if quote == '"' {
		inEditors = strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(inEditors)
	}
	if hasEscapes {
		e.value = unescape(e.value)
	}
	switch {
	case e.moreLines > 0:
		e.remedy = `Write it on one line, in double quotes, with \n for each line break.`
	case e.value != inEditors:
		e.remedy = quoteRemedy
	case strings.HasSuffix(e.value, `\`) && !strings.HasSuffix(strings.TrimSpace(text), e.value+string(quote)):
		e.remedy = "Move the comment to a line of its own."
	}
	return nil
}

// closingQuote finds the first quote that only a comment follows, or -1. It also reports whether it passed another.
func closingQuote(line string, quote byte, hasEscapes bool) (end int, hasQuote bool) {
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '\\' && hasEscapes:
			i++
		case line[i] != quote:
		case isBlankOrComment(line[i+1:]) && (!strings.HasPrefix(line[i+1:], "#") || strings.IndexByte(line[i+1:], quote) < 0):
			return i, hasQuote
		default:
			hasQuote = true
		}
	}
	return -1, hasQuote
}

func isWindowsPath(text string) bool {
	return len(text) > 2 && unicode.IsLetter(rune(text[0])) && text[1:3] == `:\` && !strings.HasPrefix(text[3:], `\`)
}

// unescape leaves a value as it is if any of its backslashes is no escape: its writer was not using escapes.
func unescape(text string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			plain.WriteByte(text[i])
			continue
		}
		i++
		if i == len(text) {
			return text
		}
		switch text[i] {
		case 'n':
			plain.WriteByte('\n')
		case 'r':
			plain.WriteByte('\r')
		case '"', '\\', '$':
			plain.WriteByte(text[i])
		default:
			return text
		}
	}
	return plain.String()
}

// lookup finds a variable as the system would.
func (f envFile) lookup(name string) (value string, set bool) {
	if value, set := f.values[name]; set {
		return value, true
	}
	for _, other := range slices.Sorted(maps.Keys(f.values)) {
		if process.SameVariable(other, name) {
			return f.values[other], true
		}
	}
	return "", false
}
