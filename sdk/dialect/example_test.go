package dialect_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// A vendor's plugin is this description and a main function that calls sdk.Serve(acme.Emitter()).
func Example() {
	acme := dialect.Dialect{
		Name: "acme", Title: "Acme",
		Files: []dialect.File{
			{Path: ".acme/config.toml"},
			{Scope: sdk.ScopeUser, Path: "${ACME_HOME:-~/.acme}/config.toml"},
		},
		Root:       []string{"servers"},
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {Type: "local"}, sdk.HTTP: {Type: "remote"}},
		Keys:       dialect.Keys{Type: "kind", Command: "run", Env: "env", Headers: "headers", Timeout: "timeout"},
		Syntax:     dialect.Syntax{Variable: "{{NAME}}"},
		Timeouts:   dialect.Timeouts{Unit: time.Second},
		PassesEnv:  true,
	}

	result, err := acme.Emitter().Emit(context.Background(), sdk.EmitRequest{Servers: []sdk.Server{
		{Name: "db", Command: sdk.Text("db-mcp"), Args: []sdk.Value{sdk.Variable("DB_URL")}, Timeout: time.Minute},
		{Name: "docs", Transport: sdk.SSE, URL: sdk.Text("https://example.com/sse")},
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, entry := range result.Documents[0].Entries {
		fmt.Println(entry.Key.Name, string(entry.Value))
	}
	for _, gap := range result.Gaps {
		fmt.Println(gap.Server, "needs a bridge:", gap.Reason)
	}
	// Output:
	// db {"kind":"local","run":["db-mcp","{{DB_URL}}"],"timeout":60}
	// docs {"kind":"remote","url":"https://example.com/sse"}
	// docs needs a bridge: Acme has no SSE transport
}
