package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sync/errgroup"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/mcp/mend"
	"github.com/mcpipe/mcpipe/sdk"
)

// list asks for tools, prompts and resources at once.
func (r *Result) list(ctx context.Context, session *mcpclient.Session, server sdk.Server) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		// Asked even of a server that announces no tools: some forget to.
		tools, err := ListTools(ctx, session, server)
		if errors.As(err, new(*jsonrpc.Error)) && !session.Info().Has("tools") {
			return nil
		}
		r.Tools = tools
		return err
	})
	counts := []struct {
		capability string
		method     mcp.MCPMethod
		into       *int
		refusal    error
	}{
		{capability: "prompts", method: mcp.MethodPromptsList, into: &r.Prompts},
		{capability: "resources", method: mcp.MethodResourcesList, into: &r.Resources},
		{capability: "resources", method: mcp.MethodResourcesTemplatesList, into: &r.ResourceTemplates},
	}
	for i, count := range counts {
		if !session.Info().Has(count.capability) {
			continue
		}
		group.Go(func() error {
			items, err := session.ListAll(ctx, string(count.method))
			*count.into = len(items)
			rpc, refused := errors.AsType[*jsonrpc.Error](err)
			if !refused {
				return withMethod(count.method, err)
			}
			if rpc.Code != mcp.METHOD_NOT_FOUND {
				counts[i].refusal = withMethod(count.method, err)
			}
			return nil
		})
	}
	err := group.Wait()
	for _, count := range counts {
		if count.refusal != nil {
			r.warn(count.refusal.Error())
		}
	}
	return err
}

func withMethod(method mcp.MCPMethod, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s failed: %w", method, err)
}

// ListTools returns all of a server's tools, and marks those that its filter hides.
func ListTools(ctx context.Context, session *mcpclient.Session, server sdk.Server) (tools []Tool, err error) {
	listed, err := session.ListAll(ctx, string(mcp.MethodToolsList))
	if err == nil {
		tools, err = ParseTools(listed, server)
	}
	return tools, withMethod(mcp.MethodToolsList, err)
}

// ParseTools reads the items of tools/list.
func ParseTools(listed []json.RawMessage, server sdk.Server) ([]Tool, error) {
	tools := make([]Tool, len(listed))
	for i, definition := range listed {
		fields := jsonrpc.Fields(definition)
		tool := &tools[i]
		tool.Name = fields.Text("name")
		if tool.Name == "" {
			return nil, fmt.Errorf("%w: tool %d has no name", mcpclient.ErrNotMCP, i+1)
		}
		tool.Description = fields.Text("description")
		tool.InputSchema = fields["inputSchema"]
		tool.OutputSchema = fields["outputSchema"]
		tool.Tokens = EstimateTokens(fields["name"], fields["description"], fields["inputSchema"])
		tool.Filtered = !server.Offers(tool.Name)
		tool.definition = definition
	}
	return tools, nil
}

// checkFilter warns of a tool that is listed twice, and of a filter that names a tool the server lacks.
func (r *Result) checkFilter(server sdk.Server) {
	listed := make(map[string]int, len(r.Tools))
	var repeated string
	for _, tool := range r.Tools {
		listed[tool.Name]++
		if listed[tool.Name] > 1 {
			repeated = tool.Name
		}
	}
	if repeated != "" {
		r.warn(fmt.Sprintf("it lists the tool %q more than once", repeated))
	}
	warnOfUnknown := func(field string, names []string) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if listed[name] == 0 {
				r.warn(fmt.Sprintf("%s names %q, which the server does not have", field, name))
			}
		}
	}
	warnOfUnknown("tools", server.Tools)
	warnOfUnknown("exclude_tools", server.ExcludeTools)
}

// Mend returns one of the result's tools as strict clients accept it, with the fields for which they reject the original.
func (r *Result) Mend(tool Tool) mend.Item {
	mended := mend.Tool(tool.Fields())
	if mend.NeedsWrapping(mended.Fields["outputSchema"]) && !mcp.IsModernProtocol(r.Revision) {
		mended.Faults = append(mended.Faults, "outputSchema")
	}
	return mended
}

// checkTools warns of each offered tool that strict clients reject.
func (r *Result) checkTools() {
	for _, tool := range r.Tools {
		mended := r.Mend(tool)
		if tool.Filtered || len(mended.Faults) == 0 {
			continue
		}
		remedy := "mends"
		if mended.Fields == nil {
			remedy = "withholds"
		}
		r.warn(fmt.Sprintf("the tool %q breaks the specification in its %s, for which some clients drop all of the server's tools; `mcpipe serve` %s it",
			tool.Name, strings.Join(mended.Faults, " and "), remedy))
	}
}

// bytesPerToken is the usual rule of thumb for English and JSON. Each model's tokenizer differs.
const bytesPerToken = 4

// EstimateTokens guesses what pieces of JSON cost in a prompt, however they are spaced.
func EstimateTokens(pieces ...json.RawMessage) int {
	var compact bytes.Buffer
	for _, piece := range pieces {
		if json.Compact(&compact, piece) != nil {
			compact.Write(piece)
		}
	}
	return (compact.Len() + bytesPerToken - 1) / bytesPerToken
}
