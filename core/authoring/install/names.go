package install

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/mcpregistry"
	"github.com/mcpipe/mcpipe/sdk"
)

// shortName makes "memory" of @modelcontextprotocol/server-memory, and "playwright" of @playwright/mcp.
func shortName(full string) string {
	segments := strings.Split(strings.ToLower(full), "/")
	for i, segment := range slices.Backward(segments) {
		segment, _, _ = strings.Cut(strings.TrimPrefix(segment, "@"), "@")
		segment, _, _ = strings.Cut(segment, "[")
		if i < len(segments)-1 {
			segment = segment[strings.LastIndexByte(segment, '.')+1:] // io.github.owner
		}
		words := slices.DeleteFunc(
			strings.FieldsFunc(segment, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }),
			func(word string) bool { return word == "mcp" || word == "server" || word == "mcpserver" })
		if len(words) > 0 {
			return strings.Join(words, "-")
		}
	}
	return "server"
}

// commandName names a server after its program, or after what an interpreter is given to run.
func commandName(words []string) string {
	name := strings.TrimSuffix(filepath.Base(words[0]), filepath.Ext(words[0]))
	if !slices.Contains([]string{"npx", "bunx", "uvx", "dnx", "node", "bun", "deno", "python", "python3", "uv"}, name) {
		return shortName(name)
	}
	hidden := secret.Masked(sdk.Server{Args: mcpregistry.Words(words[1:]...)}).Args
	at := slices.IndexFunc(hidden, func(arg sdk.Value) bool {
		word := cmp.Or(arg.String(), "-")
		return word[0] != '-' && word != "run" && !strings.Contains(word, secret.Mask)
	})
	if at < 0 {
		return name
	}
	target := filepath.ToSlash(words[at+1])
	if extension := path.Ext(target); slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py"}, extension) {
		target = strings.TrimSuffix(target, extension)
	}
	return shortName(target)
}

// hostName makes "example" of https://mcp.example.com.
func hostName(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()) != nil {
		return "local"
	}
	labels := strings.Split(parsed.Hostname(), ".")
	return labels[max(len(labels)-2, 0)]
}
