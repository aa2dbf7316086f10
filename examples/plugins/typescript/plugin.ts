// A loader that makes a server of each script named "mcp:NAME" in package.json.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LoadResponse } from "./generated/mcpipe/plugin/v1/LoadResponse.ts";
import type { Server } from "./generated/mcpipe/plugin/v1/Server.ts";
import type { Settings__Output } from "./generated/mcpipe/plugin/v1/Settings.ts";
import type { Value } from "./generated/mcpipe/plugin/v1/Value.ts";
import { serve } from "./serve.ts";

const prefix = "mcp:";
const text = (text: string): Value => ({ parts: [{ text }] });

function load(settings: Settings__Output): LoadResponse {
  const options: { runner?: string } = JSON.parse(settings.options.toString() || "{}");
  const file = settings.path || join(settings.projectRoot, "package.json");
  let scripts: string[];
  try {
    scripts = Object.keys(JSON.parse(readFileSync(file, "utf8")).scripts ?? {});
  } catch (error) {
    // JSON.parse quotes the file, which may hold a secret.
    const summary = error instanceof SyntaxError ? "this is not valid JSON" : (error as Error).message;
    return { files: [file], diagnostics: [{ severity: "SEVERITY_ERROR", summary, file, remedy: "Give the path of a package.json." }] };
  }
  const toServer = (script: string): Server => ({
    name: script.slice(prefix.length),
    transport: "stdio",
    command: text(options.runner || "npm"),
    args: ["run", "--silent", script].map(text),
    cwd: { parts: [{ kind: "PART_KIND_LOCAL_PATH", text: dirname(file) }] },
    origin: { file },
  });
  return { files: [file], servers: scripts.filter((script) => script.startsWith(prefix)).map(toServer) };
}

serve({
  Describe: (_call, reply) =>
    reply(null, {
      kind: "KIND_LOADER",
      name: "scripts",
      version: "1.0.0",
      summary: 'The scripts named "mcp:NAME" in package.json',
      options: [{ name: "runner", type: "string", description: "npm, unless you give pnpm or yarn" }],
    }),
  Load: (call, reply) => reply(null, load(call.request.settings!)),
});
