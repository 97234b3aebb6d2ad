// Remembers a call and recalls from it, through a client generated from proto/ as the program starts.
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const definitions = protoLoader.loadSync("harkback/v1/memory.proto", {
  includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
  enums: String,
  longs: String,
  defaults: true,
});
const { MemoryService } = grpc.loadPackageDefinition(definitions).harkback.v1;
const memory = new MemoryService(
  process.env.HARKBACK_SERVER ?? "127.0.0.1:7411",
  grpc.credentials.createInsecure(),
);

const headers = new grpc.Metadata();
if (process.env.HARKBACK_KEY) headers.set("authorization", `Bearer ${process.env.HARKBACK_KEY}`);

const send = (method, request) =>
  promisify(memory[method]).call(memory, request, headers, { deadline: Date.now() + 5000 });
const timestamp = (text) => ({ seconds: Math.floor(Date.parse(text) / 1000) });

const userId = "node-example";
const callId = "first-call";
try {
  // The ids make this safe to repeat: the same turn under the same id is stored once.
  await send("remember", {
    userId,
    callId,
    timeZone: "Europe/Dublin",
    turns: [
      { id: "1", role: "ROLE_AGENT", text: "What can I do for you?", saidAt: timestamp("2025-03-12T09:30:00Z") },
      {
        id: "2",
        role: "ROLE_USER",
        text: "I left the spare key with my neighbour Orla yesterday.",
        saidAt: timestamp("2025-03-12T09:30:04Z"),
      },
    ],
  });
  await send("endCall", { userId, callId });

  const { context } = await send("recall", { userId, query: "who has my spare key" });
  console.log(context);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  memory.close();
}
