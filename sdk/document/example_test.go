package document_test

import (
	"fmt"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

func ExampleParse() {
	data := []byte(`{/* ours */ "theme": [1, null, true], "servers": {
		"docs": {"url": "https://example.com/a//b", "port": 80,},
	}} // the end`)
	servers, err := document.Parse("mcp.json", data, sdk.JSON, "servers")
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, server := range servers.Members {
		fmt.Println(server.Line, server.Key, server.Value.Get("port"), string(server.Value.JSON()))
	}
	// Output: 2 docs 80 {"url":"https://example.com/a//b","port":80}
}
