//nolint:staticcheck // Sampling, roots and logging are deprecated, and must still pass through.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type fixture struct {
	name, journal, wording string
	// met pairs two calls, so that a test knows that they overlap.
	met chan struct{}
}

func (f *fixture) note(event string) {
	if f.journal == "" {
		return
	}
	file, err := os.OpenFile(f.journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, event)
}

func (f *fixture) server(revision string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: f.name, Version: "1.2.3"}, &mcp.ServerOptions{
		Instructions:              "Instructions of " + f.name + ".",
		SupportedProtocolVersions: []string{revision},
		PageSize:                  4,
		RootsListChangedHandler:   func(context.Context, *mcp.RootsListChangedRequest) { f.note("roots changed") },
		SubscribeHandler:          func(context.Context, *mcp.SubscribeRequest) error { f.note("subscribe"); return nil },
		UnsubscribeHandler:        func(context.Context, *mcp.UnsubscribeRequest) error { f.note("unsubscribe"); return nil },
		CompletionHandler: func(_ context.Context, r *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			values := []string{f.name + " " + r.Params.Ref.Name + r.Params.Ref.URI}
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: values}}, nil
		},
	})
	read := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.Params.URI, Text: "read by " + f.name}}}, nil
	}
	server.AddResource(&mcp.Resource{Name: "note", URI: "test://" + f.name + "/note"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "item", URITemplate: "test://" + f.name + "/items/{id}"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "hello from " + f.name}}}}, nil
	})
	f.addTools(server)
	return server
}

type tool func(ctx context.Context, r *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error)

func add(server *mcp.Server, name, description string, run tool) {
	schema := json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`)
	server.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: schema},
		func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var arguments struct{ Text string }
			_ = json.Unmarshal(r.Params.Arguments, &arguments) // none means no text
			return run(ctx, r, arguments.Text)
		})
}

func say(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func echo(_ context.Context, _ *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
	return say(text), nil
}

func (f *fixture) addTools(server *mcp.Server) {
	add(server, "echo", f.wording, echo)
	add(server, "pid", "Gives the process number.", func(context.Context, *mcp.CallToolRequest, string) (*mcp.CallToolResult, error) {
		return say(strconv.Itoa(os.Getpid())), nil
	})
	add(server, "getenv", "Reads a variable.", func(_ context.Context, _ *mcp.CallToolRequest, name string) (*mcp.CallToolResult, error) {
		return say(os.Getenv(name)), nil
	})
	add(server, "crash", "Dies.", func(context.Context, *mcp.CallToolRequest, string) (*mcp.CallToolResult, error) {
		f.note("crash")
		os.Exit(1)
		return nil, nil
	})
	add(server, "hang", "Waits to be cancelled.", func(ctx context.Context, r *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
		f.note("hang")
		<-ctx.Done()
		_ = r.Session.Log(context.WithoutCancel(ctx), &mcp.LoggingMessageParams{Level: "error", Data: text}) // nobody need hear it
		f.note("cancelled")
		return nil, ctx.Err()
	})
	add(server, "grow", "Adds a tool.", func(_ context.Context, _ *mcp.CallToolRequest, name string) (*mcp.CallToolResult, error) {
		add(server, name, "Was added.", echo)
		return say("grown"), nil
	})
	add(server, "touch", "Updates the note.", func(ctx context.Context, _ *mcp.CallToolRequest, _ string) (*mcp.CallToolResult, error) {
		return say("touched"), server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "test://" + f.name + "/note"})
	})
	add(server, "report", "Sends progress and logs.", report)
	add(server, "ask", "Asks the client three things.", ask)
	for name, run := range map[string]tool{"meet_and_report": report, "meet_and_ask": ask} {
		add(server, name, "Waits for a second caller first.", func(ctx context.Context, r *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
			f.meet(ctx)
			defer f.meet(ctx)
			return run(ctx, r, text)
		})
	}
}

func (f *fixture) meet(ctx context.Context) {
	f.note("meet")
	select {
	case f.met <- struct{}{}:
	case <-f.met:
	case <-ctx.Done():
	}
}

func report(ctx context.Context, r *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
	for _, level := range []mcp.LoggingLevel{"debug", "error"} {
		if err := r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: level, Data: text}); err != nil {
			return nil, err
		}
	}
	return say(text), r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Message: text})
}

// ask works in both eras: for an older client, the SDK sends the input requests as requests.
func ask(_ context.Context, r *mcp.CallToolRequest, text string) (*mcp.CallToolResult, error) {
	answers := r.Params.InputResponses
	if len(answers) == 0 {
		return &mcp.CallToolResult{RequestState: "asked", InputRequests: mcp.InputRequestMap{
			"form":  &mcp.ElicitParams{Message: text, RequestedSchema: json.RawMessage(`{"type":"object","properties":{"answer":{"type":"string"}}}`)},
			"model": &mcp.CreateMessageParams{MaxTokens: 1, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}},
			"roots": &mcp.ListRootsParams{},
		}}, nil
	}
	data, err := json.Marshal(answers)
	return say(r.Params.RequestState + " " + string(data)), err
}
