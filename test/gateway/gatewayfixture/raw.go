package main

import (
	"encoding/json"
	"fmt"
	"io"
)

// serveRaw sends what an SDK's types would lose.
func serveRaw(in io.Reader, out io.Writer) {
	for requests := json.NewDecoder(in); ; {
		var request struct {
			ID, Params json.RawMessage
			Method     string
		}
		if requests.Decode(&request) != nil {
			return
		}
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch request.Method {
		case "initialize":
			answer = `"result":{"protocolVersion":"2025-06-18","serverInfo":{"name":"raw","version":"7","x-vendor":1},` +
				`"instructions":"Be raw.","capabilities":{"tools":{"listChanged":true},"experimental":{"x":{}}}}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"odd","x-vendor":{"z":1,"a":2},"outputSchema":{"anyOf":[{}]},` +
				`"inputSchema":{"type":"object","definitions":{"n":{"maximum":18446744073709551615}}}}]}`
		case "tools/call":
			answer = `"result":{"content":[{"type":"hologram","depth":1.50}],"x-vendor":"<&>","structuredContent":` + string(request.Params) + `}`
		case "vendor/method":
			answer = `"error":{"code":-31999,"message":"its own","data":{"n":9007199254740993}}`
		}
		if request.ID != nil {
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
		}
	}
}
