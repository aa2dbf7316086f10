package gateway

import (
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/mcp/mend"
)

// kind is one of the things that servers list.
type kind int

const (
	tools kind = iota
	prompts
	resources
	templates
)

var kinds = [...]kind{tools, prompts, resources, templates}

// capability is the one that a server announces if it lists this kind.
func (k kind) capability() string {
	return [...]string{"tools", "prompts", "resources", "resources"}[k]
}

// key is the field that identifies an item.
func (k kind) key() string { return [...]string{"name", "name", "uri", "uriTemplate"}[k] }

func (k kind) mend(fields jsonrpc.Object) mend.Item {
	return [...]func(jsonrpc.Object) mend.Item{mend.Tool, mend.Prompt, mend.Resource, mend.Resource}[k](fields)
}

func (k kind) changed() mcp.MCPMethod {
	return mcp.MCPMethod("notifications/" + k.capability() + "/list_changed")
}

func (k kind) method() mcp.MCPMethod {
	return [...]mcp.MCPMethod{mcp.MethodToolsList, mcp.MethodPromptsList, mcp.MethodResourcesList, mcp.MethodResourcesTemplatesList}[k]
}

// result encodes a listing of one page.
func (k kind) result(items []item) json.RawMessage {
	list := make([][]byte, len(items))
	for i, listed := range items {
		list[i] = listed.json
	}
	field := k.capability()
	if k == templates {
		field = "resourceTemplates"
	}
	return jsonrpc.Object{field: jsonrpc.Array(list)}.JSON()
}

func (k kind) unknown(name string) error {
	return jsonrpc.Errorf(mcp.INVALID_PARAMS, "unknown %s %q", strings.TrimSuffix(k.capability(), "s"), name)
}
