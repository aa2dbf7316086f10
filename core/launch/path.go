package launch

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// NpmRemedy is for a bridge whose program only a package manager has put on PATH.
const NpmRemedy = `Only npx finds it. Install it as a dev dependency, and add bridge { command = ["npx", "--no-install", "@mcpipe/mcpipe"] } to the pipeline.`

// TerminalPath is our PATH without the folders that npx, or a script of a package manager, adds for its own children.
func TerminalPath() string {
	path := depend.Getenv("PATH")
	if depend.Getenv("npm_execpath") == "" {
		return path
	}
	isLent := func(dir string) bool { return strings.HasSuffix(dir, filepath.Join("node_modules", ".bin")) }
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), isLent), string(filepath.ListSeparator))
}

// Lacks reports whether a bare program name is not on the PATH among these variables.
func Lacks(variables resolve.Variables, program string) bool {
	if filepath.Base(program) != program {
		return false
	}
	_, err := mcpclient.LookPath(resolve.Endpoint{Command: program, Env: variables.Pairs()})
	return errors.Is(err, exec.ErrNotFound)
}

// PathRemedy says how to put the folder of a program that we find on a desktop app's PATH. It is "" if there is no way.
func PathRemedy(from sdk.Environment, found string) string {
	where := WhereToSet(from)
	if where == "" {
		return ""
	}
	return fmt.Sprintf("Add %s to PATH %s, and restart the client.", filepath.Dir(found), where)
}

// WithShellPath puts the PATH among a shell's variables, if it has one, before another.
func WithShellPath(shell resolve.Variables, path string) string {
	first, _ := shell.Lookup("PATH")
	separator := string(filepath.ListSeparator)
	return strings.Trim(first+separator+path, separator)
}
