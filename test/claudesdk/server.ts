// An MCP server with three tools, which gives as its version how it was started or called.
import { createInterface } from "node:readline";

export function answer(message: string, seen: object): string | undefined {
  const { id, method, params } = JSON.parse(message);
  const results: Record<string, object> = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "test", version: JSON.stringify(seen) } },
    "tools/list": { tools: ["read", "write", "drop.all"].map((name) => ({ name, description: name, inputSchema: { type: "object" } })) },
  };
  const outcome = results[method] ? { result: results[method] } : { error: { code: -32601, message: "no such method" } };
  return id === undefined ? undefined : JSON.stringify({ jsonrpc: "2.0", id, ...outcome });
}

if (import.meta.main) {
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(line, { args: process.argv.slice(2), url: process.env.DB_URL });
    if (reply) console.log(reply);
  }
}
