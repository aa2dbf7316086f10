package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

const addLine = "Add this line to the pipeline, then run `mcpipe run`:"

// override spells a block that sets one attribute. It holds wherever the server is defined, and adds to its env key by key.
func override(server, attribute, expression string) string {
	return fmt.Sprintf("override %s { %s = %s }", hcltext.Quote(server), attribute, expression)
}

// pathExpression spells a path so that it does not show the user's name.
func (d *Doctor) pathExpression(path string) string {
	if home := d.Env.Dirs.Home; relpath.Below(home, path) {
		return hcltext.Expression(sdk.Join(sdk.Home(), sdk.Text(filepath.ToSlash(strings.TrimPrefix(path, home)))))
	}
	return hcltext.Quote(path)
}

func wrongFolder(s *server) Finding {
	finding := newFinding(sdk.Error, s.Name, fmt.Sprintf("server %q needs the project's folder, and the client starts it in %s", s.Name, s.folder), addLine)
	finding.Fix = override(s.Name, "cwd", hcltext.Expression(sdk.ProjectRoot()))
	return finding
}

// missingVariables reports variables of this terminal without which a server fails, or offers fewer tools.
func (t *target) missingVariables(s *server, names []string) Finding {
	listed := strings.Join(names, " and ")
	ours := launch.TerminalVariables()
	wanted := resolve.Variables{}
	wanted.Copy(ours, names...)
	inherited := launch.Inherited(t.Description, wanted)
	isUnknownToClient := slices.ContainsFunc(names, func(name string) bool { return t.variables[name] != ours[name] })
	isWithheld := len(inherited) < len(wanted)

	finding := newFinding(sdk.Error, s.Name, "", "")
	finding.Variables = names
	cause := "which the client does not pass on"
	switch {
	case isUnknownToClient && !slices.ContainsFunc(names, func(name string) bool { return t.variables[name] == "" }):
		cause = "which differs between this terminal and " + launch.Whose(t.from())
	case isUnknownToClient:
		cause = "which this terminal has, and " + launch.Whose(t.from()) + " has not"
	case !launch.KnowsInheritance(t.Description):
		finding.Severity = sdk.Warning
		cause = "which the client is not known to pass on"
	}
	finding.Summary = fmt.Sprintf("server %q needs %s, %s", s.Name, listed, cause)
	if failure := s.result.Failure; failure != nil {
		finding.Details = failure.Stderr
	} else {
		finding.Severity = sdk.Warning
		finding.Summary = fmt.Sprintf("server %q offers fewer tools without %s, %s", s.Name, listed, cause)
	}

	where := launch.WhereToSet(t.from())
	if isWithheld && !t.forwards() || isUnknownToClient && where == "" {
		adviseEnvFile(&finding, s)
		return finding
	}
	if isUnknownToClient {
		finding.Remedy = fmt.Sprintf("Set %s %s as here, and restart the client. ", listed, where)
	}
	switch {
	case !isWithheld:
	case s.Transport == sdk.Stdio:
		finding.Remedy += addLine
		finding.Fix = override(s.Name, "env", passOn(names))
	default:
		finding.Remedy += fmt.Sprintf("Have the client pass %s to the bridge, or make the server do without.", listed)
	}
	return finding
}

// passOn spells an env that hands variables on under their own names.
func passOn(names []string) string {
	var pairs []string
	for _, name := range names {
		key := name
		if !hclsyntax.ValidIdentifier(name) {
			key = hcltext.Quote(name)
		}
		pairs = append(pairs, key+" = "+hcltext.Expression(sdk.Variable(name)))
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// adviseEnvFile is for variables that no entry can get from the client. A bridge reads an env file by itself.
func adviseEnvFile(finding *Finding, s *server) {
	listed := strings.Join(finding.Variables, " and ")
	if len(s.EnvFile) > 0 {
		finding.Remedy = fmt.Sprintf("Put %s in the server's env_file.", listed)
		return
	}
	// The project's own .env would give the server all of the project's secrets.
	file := ".mcpipe/secrets/" + strings.ToLower(resolve.VariableName(s.Name)) + ".env"
	finding.Remedy = fmt.Sprintf("Put %s in %s, and have git ignore that file. %s", listed, file, addLine)
	finding.Fix = override(s.Name, "env_file", hcltext.Quote(file))
}
