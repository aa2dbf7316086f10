package builtin

import (
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// example is the template for a new built-in.
type example struct{}

func (example) Name() string { return "example" }

func (example) Description() string { return "Tells the time; the template for a new built-in server" }

func (example) Setup(s *server.MCPServer) {
	s.AddTool(mcp.NewTool("current_time",
		mcp.WithDescription("Get the current date and time, in RFC 3339 form."),
		mcp.WithString("timezone", mcp.Description("An IANA time zone, such as Europe/Paris. The default is UTC.")),
		mcp.WithReadOnlyHintAnnotation(true),
		mcp.WithDestructiveHintAnnotation(false),
		mcp.WithOpenWorldHintAnnotation(false),
	), currentTime)
}

func currentTime(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	zone, err := time.LoadLocation(request.GetString("timezone", "UTC"))
	if err != nil {
		// A result, not an error, so that the model reads it and can try again.
		return mcp.NewToolResultError(err.Error()), nil
	}
	return mcp.NewToolResultText(time.Now().In(zone).Format(time.RFC3339)), nil
}
