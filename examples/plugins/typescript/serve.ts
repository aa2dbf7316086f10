// The handshake and the gRPC server: all that a plugin needs in place of the Go SDK.
import { join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType } from "./generated/plugin.ts";
import type { PluginServiceHandlers } from "./generated/mcpipe/plugin/v1/PluginService.ts";

// A plugin that is shipped carries its own copy of the two .proto files.
const protoDir = join(import.meta.dirname, "../../../proto");

export function serve(handlers: Partial<PluginServiceHandlers>): void {
  if (process.env.MCPIPE_PLUGIN !== "mcpipe.plugin.v1") {
    console.error("This is a plugin, which mcpipe starts.");
    process.exit(1);
  }
  const definition = loadSync("mcpipe/plugin/v1/plugin.proto", { includeDirs: [protoDir], enums: String, defaults: true });
  const { PluginService } = (grpc.loadPackageDefinition(definition) as unknown as ProtoGrpcType).mcpipe.plugin.v1;
  const server = new grpc.Server({ "grpc.max_receive_message_length": 128 << 20 });
  server.addService(PluginService.service, handlers as PluginServiceHandlers);

  // Node has no Unix sockets on Windows.
  const socket = process.platform === "win32" ? undefined : join(process.env.PLUGIN_UNIX_SOCKET_DIR!, "plugin.sock");
  server.bindAsync(socket ? `unix:${socket}` : "127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(socket ? `1|1|unix|${socket}|grpc` : `1|1|tcp|127.0.0.1:${port}|grpc`);
  });
}
