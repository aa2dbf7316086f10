package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/sdk"
)

// mayBridge reports whether a gap makes a bridge of the server. A built-in server has no other way to run,
// and one that a policy checks at its start must have none.
func (j *job) mayBridge(server *merge.Server) bool {
	if j.run.Native {
		return false
	}
	needsBridge := server.Transport == sdk.Builtin || server.CheckedAtStart
	return j.Unsupported == config.UnsupportedBridge || j.Unsupported == config.UnsupportedWarn && needsBridge
}

// applyUnsupported does what `unsupported` says about the gaps of the servers that are not bridged yet.
func (j *job) applyUnsupported(gaps []sdk.Gap) {
	byServer := gapsByServer(gaps)
	j.drop(func(server *merge.Server) bool { return server.Disabled && byServer[server.Name] != nil })
	for _, server := range j.wanted {
		gaps := byServer[server.Name]
		if gaps == nil || j.Bridged[server.Name] != nil {
			continue
		}
		reasons := gapReasons(server, gaps)
		why := strings.Join(reasons, "; ")
		losesFilter := slices.ContainsFunc(gaps, func(gap sdk.Gap) bool { return gap.LosesToolFilter })
		switch {
		case j.run.Native:
			j.recordLoss(server, gaps)
		case j.mayBridge(server):
			j.Bridged[server.Name] = reasons
			j.stale = true
		case j.Unsupported == config.UnsupportedError || losesFilter:
			j.report(sdk.Error, server.Name, fmt.Sprintf("server %q cannot be written as it is: %s", server.Name, why),
				`Set unsupported = "bridge", or exclude the server from this target.`)
		case j.leftOut(server.Name):
			j.report(sdk.Warning, server.Name, fmt.Sprintf("server %q is left out: %s", server.Name, why), `Set unsupported = "bridge" to have it.`)
		default:
			j.report(sdk.Warning, server.Name, fmt.Sprintf("server %q will not behave as declared: %s", server.Name, why),
				`Set unsupported = "bridge" to have it exact.`)
		}
	}
}

// leftOut reports whether the last reply has no entry for a server. A generated file does not tell.
func (j *job) leftOut(server string) bool {
	hasEntry := func(document sdk.Document) bool {
		return slices.ContainsFunc(document.Entries, func(entry sdk.Entry) bool { return entry.Server == server })
	}
	return len(j.Files) == 0 && !slices.ContainsFunc(j.Documents, hasEntry)
}

func gapsByServer(gaps []sdk.Gap) map[string][]sdk.Gap {
	byServer := map[string][]sdk.Gap{}
	for _, gap := range gaps {
		byServer[gap.Server] = append(byServer[gap.Server], gap)
	}
	return byServer
}

// gapReasons gives each reason once.
func gapReasons(server *merge.Server, gaps []sdk.Gap) []string {
	if server.Transport == sdk.Builtin {
		gaps = gaps[:1] // the plugin's are the same in other words
	}
	var reasons []string
	for _, gap := range gaps {
		if !slices.Contains(reasons, gap.Reason) {
			reasons = append(reasons, gap.Reason)
		}
	}
	return reasons
}
