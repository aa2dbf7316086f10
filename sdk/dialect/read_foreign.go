package dialect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/envvar"
	"github.com/mcpipe/mcpipe/sdk"
)

// foreignReference is text that another client would take for a reference.
type foreignReference struct {
	// shown is its spelling, less any default, which may be a secret.
	shown   string
	meaning sdk.Part
}

// checkReferences warns of references that the client does not expand, and gives its own spelling.
func (r *Reading) checkReferences() {
	var seen []string
	r.Server.VisitValues(func(field sdk.Field, _ string, value sdk.Value) {
		for i, part := range value {
			if part.Kind != sdk.PartText || field == sdk.FieldHeadersHelper {
				continue
			}
			if i+1 < len(value) && strings.HasSuffix(part.Text, "$") {
				r.checkStrayDollar(field, value[i+1])
			}
			for _, found := range foreignReferences(part.Text) {
				if !slices.Contains(seen, found.shown) && !r.isExpandedLater(field, found) && !r.isReported(field, found) {
					seen = append(seen, found.shown)
					r.warnOfReference(field, found)
				}
			}
		}
	})
}

// checkStrayDollar warns of ${env:NAME} in a client that spells {env:NAME}.
func (r *Reading) checkStrayDollar(field sdk.Field, next sdk.Part) {
	if spelling := r.codec.grammar.spell(next); strings.HasPrefix(spelling, "{") {
		r.Warn(fmt.Sprintf("%s does not expand the $ of $%s in its %s, so it stays as text", r.codec.Title, spelling, field), fmt.Sprintf("Did you mean %s?", spelling))
	}
}

func (r *Reading) warnOfReference(field sdk.Field, found foreignReference) {
	g := r.codec.grammar
	title := r.codec.Title
	remedy := fmt.Sprintf("%s has no way to say this there. In a server or override block, write %s.", title, found.meaning)
	if spelling := g.spell(found.meaning); spelling != "" && g.expands(field) {
		remedy = fmt.Sprintf("Did you mean %s? That is how %s spells it.", spelling, title)
	}
	r.Warn(fmt.Sprintf("%s does not expand %s in its %s, so it stays as text", title, found.shown, field), remedy)
}

// isReported knows the client's own references that mcpipe cannot fill in, which parse has warned of.
func (r *Reading) isReported(field sdk.Field, found foreignReference) bool {
	g := r.codec.grammar
	return g.expands(field) && g.other != nil && g.other.MatchString(found.shown)
}

var shells = []string{"bash", "cmd", "dash", "fish", "powershell", "pwsh", "sh", "wsl", "zsh"}

// isExpandedLater knows a variable in an argument that is meant for a shell, or for a
// program such as mcp-remote, which fills in the variables that its entry sets.
func (r *Reading) isExpandedLater(field sdk.Field, found foreignReference) bool {
	name := found.meaning.Text
	if field != sdk.FieldArgs || found.meaning.Kind != sdk.PartVariable || !strings.HasPrefix(strings.TrimLeft(found.shown, "${%"), name) {
		return false
	}
	_, isSet := r.Server.Env[name]
	isShell := func(word sdk.Value) bool { return slices.Contains(shells, programName(word.String())) }
	isRemote := func(word sdk.Value) bool { return strings.HasPrefix(word.String(), "mcp-remote") }
	return isSet || isShell(r.Server.Command) || slices.ContainsFunc(r.Server.Args, isShell) || slices.ContainsFunc(r.Server.Args, isRemote)
}

// programName makes "node" of both /usr/bin/node and C:\bin\Node.exe.
func programName(command string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(command, `\`, "/")))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

func foreignReferences(text string) []foreignReference {
	// With no braces, only a whole value counts, or a piece of a password could end up in a message.
	bare := strings.TrimPrefix(text, "Bearer ")
	if name := strings.Trim(bare, "$%"); (bare == "$"+name || bare == "%"+name+"%") && envvar.IsName(name) &&
		name == strings.ToUpper(name) && strings.Contains(name, "_") {
		return []foreignReference{{bare, sdk.Variable(name)[0]}}
	}
	var found []foreignReference
	for {
		end := strings.IndexByte(text, '}')
		if end < 0 {
			return found
		}
		if start := strings.LastIndexByte(text[:end], '{'); start >= 0 {
			if reference, ok := readBraces(text[:start], text[start+1:end]); ok {
				found = append(found, reference)
			}
		}
		text = text[end+1:]
	}
}

// readBraces reads what stands between two braces, by the text before them.
func readBraces(before, inner string) (foreignReference, bool) {
	inner, _, _ = strings.Cut(inner, ":-")
	var found foreignReference
	switch {
	case strings.HasSuffix(before, "${"):
		found.shown = "${{" + inner + "}}"
	case strings.HasSuffix(before, "$"):
		found.shown = "${" + inner + "}"
	case strings.HasPrefix(inner, "env:"):
		found.shown = "{" + inner + "}"
	default:
		return found, false
	}
	name := strings.TrimSpace(inner)
	for _, prefix := range []string{"env:", "env.", "secrets."} {
		name = strings.TrimPrefix(name, prefix)
	}
	id, isInput := strings.CutPrefix(name, "input:")
	switch {
	case name == "workspaceFolder", name == "workspaceRoot", name == "project_root":
		found.meaning = sdk.ProjectRoot()[0]
	case name == "userHome", name == "home":
		found.meaning = sdk.Home()[0]
	case isInput && id != "":
		found.meaning = sdk.Prompted(id)[0]
	case envvar.IsName(name):
		found.meaning = sdk.Variable(name)[0]
	default:
		return found, false
	}
	return found, true
}
