package sdk_test

import (
	"context"
	"fmt"

	"github.com/mcpipe/mcpipe/sdk"
)

// wiki is a loader. Its program's main function would be sdk.Serve(wiki{}).
type wiki struct{}

func (wiki) Describe() sdk.Description {
	return sdk.Description{
		Name: "wiki", Version: "1.0.0", Summary: "The company's wiki",
		Options: []sdk.Option{{Name: "space", Type: sdk.OptionString, Required: true}},
	}
}

func (wiki) Load(_ context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	var options struct{ Space string }
	if err := request.DecodeOptions(&options); err != nil {
		return sdk.LoadResult{}, err
	}
	return sdk.LoadResult{Servers: []sdk.Server{{
		Name: "wiki",
		URL:  sdk.Text("https://wiki.example.com/mcp/" + options.Space),
		// A reference: each client's file gets its own spelling of it, and never the token.
		Headers: map[string]sdk.Value{"Authorization": sdk.Join(sdk.Text("Bearer "), sdk.Variable("WIKI_TOKEN"))},
	}}}, nil
}

func ExampleLoader() {
	var loader sdk.Loader = wiki{}
	// What mcpipe asks for the block: source "wiki" { space = "docs" }
	result, err := loader.Load(context.Background(), sdk.LoadRequest{Settings: sdk.Settings{Options: []byte(`{"space": "docs"}`)}})
	if err != nil {
		fmt.Println(err)
	}
	for _, server := range result.Servers {
		fmt.Println(server.Name, server.URL, server.Headers["Authorization"])
	}
	// Output: wiki https://wiki.example.com/mcp/docs Bearer ${env.WIKI_TOKEN}
}
