package app

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// chainVariable lists the connect and serve commands above a process. Every server inherits it.
const chainVariable = "MCPIPE_CHAIN"

// enterChain adds a command to the chain, and refuses one that was started, however indirectly, by itself.
func enterChain(pipelinePath, command string) error {
	link := state.Hash([]byte(safefile.Real(pipelinePath) + "\n" + command))
	chain := strings.Fields(os.Getenv(chainVariable))
	if slices.Contains(chain, link) {
		return sdk.Diagnostic{
			Severity: sdk.Error,
			Summary:  fmt.Sprintf("`mcpipe %s` would start itself in a loop", command),
			Remedy:   "Give the server its real command, or exclude the source's entry that runs mcpipe.",
			File:     pipelinePath,
		}
	}
	return os.Setenv(chainVariable, strings.Join(append(chain, link), " "))
}
