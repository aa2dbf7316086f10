// A program that uses the written servers beside its own, and prints what the real SDK makes of them. It sends no prompt.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { createSdkMcpServer, query, tool, type Options, type SDKUserMessage } from "@anthropic-ai/claude-agent-sdk";
import { allowedTools, disallowedTools, loadMcpServers, mcpServers } from "./src/mcp-servers.ts";
import { answer } from "./server.ts";

execFileSync("ip", ["link", "set", "lo", "up"]);
const remote = createServer(async (request, response) => {
  if (request.method !== "POST") return void response.writeHead(405).end();
  const reply = answer(Buffer.concat(await request.toArray()).toString(), { authorization: request.headers.authorization });
  response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply);
}).listen(8123, "127.0.0.1");

const written: Options = process.argv[2] ? JSON.parse(readFileSync(process.argv[2], "utf8")) : { mcpServers, allowedTools, disallowedTools };
const own = createSdkMcpServer({ name: "a2a-orchestration", tools: [tool("delegate", "Does nothing", {}, async () => ({ content: [] }))] });
async function* noPrompt(): AsyncGenerator<SDKUserMessage> {
  await new Promise(() => {});
}
const session = query({
  prompt: noPrompt(),
  options: { ...written, mcpServers: { ...written.mcpServers, "a2a-orchestration": own }, strictMcpConfig: true },
});

let statuses = await session.mcpServerStatus();
while (statuses.some((server) => server.status === "pending") || !statuses.some((server) => server.name === "a2a-orchestration")) {
  await setTimeout(200);
  statuses = await session.mcpServerStatus();
}
const { mcpTools } = await session.getContextUsage({ detail: "summary" });
console.log(JSON.stringify({
  servers: Object.fromEntries(statuses.map((server) => [server.name, server.serverInfo?.version ?? server.error ?? server.status])),
  tools: mcpTools.map((offered) => offered.name).sort(),
  withoutVariables: Object.keys(loadMcpServers({ env: {} })),
}));
session.close();
remote.close();
remote.closeAllConnections();
