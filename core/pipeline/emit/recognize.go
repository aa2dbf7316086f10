package emit

import (
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// BridgedPipeline recognizes a bridge or gateway entry, and returns the ID or the path by which it names its pipeline.
// mcpipe may be started through a runner, such as npx.
func BridgedPipeline(server sdk.Server) (pipeline string, isBridge bool) {
	words := CommandWords(server)
	verb := slices.IndexFunc(words, func(word string) bool { return word == "connect" || word == "serve" })
	if verb < 1 {
		return "", false
	}
	for i := verb + 1; i+1 < len(words); i++ {
		if words[i] == "--pipeline" || words[i] == "-f" {
			return words[i+1], slices.ContainsFunc(words[:verb], namesMcpipe)
		}
	}
	return "", false
}

// CommandWords is a server's command and its arguments, as text.
func CommandWords(server sdk.Server) []string {
	words := []string{server.Command.String()}
	for _, arg := range server.Args {
		words = append(words, arg.String())
	}
	return words
}

// namesMcpipe takes a path of any system, with or without an extension or a version.
func namesMcpipe(word string) bool {
	rest, found := strings.CutPrefix(word[strings.LastIndexAny(word, `/\`)+1:], "mcpipe")
	return found && (rest == "" || rest[0] == '.' || rest[0] == '@')
}
