import { once } from "node:events";
import { rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { RUN_FILE } from "./settings.js";
import { messageOf } from "./support.js";

export type Request = "status" | "switchover" | "claim";

type Answer = { readonly result: unknown } | { readonly error: string };

/** Serves the Unix socket through which root on this instance sends requests to the running agent. */
export async function serveControl(handlers: Readonly<Record<Request, () => unknown>>): Promise<void> {
  await rm(RUN_FILE.controlSocket, { force: true });
  const server = createServer((socket) => {
    socket.on("error", () => undefined);
    socket.once("data", async (request) => {
      const answer = await Promise.resolve()
        .then(handlers[request.toString() as Request])
        .then(
          (result): Answer => ({ result }),
          (error: unknown): Answer => ({ error: messageOf(error) }),
        );
      socket.end(JSON.stringify(answer));
    });
  });
  await once(server.listen(RUN_FILE.controlSocket), "listening");
}

/** Sends a request to the running agent, and returns its answer as JSON. */
export async function ask(request: Request): Promise<string> {
  const socket = connect(RUN_FILE.controlSocket).setTimeout(40_000, () => socket.destroy(new Error("no answer")));
  socket.write(request);
  const reply = await text(socket).catch((error: unknown) => {
    throw new Error(`The agent does not answer: ${messageOf(error)}`);
  });
  const answer = JSON.parse(reply) as Answer;
  if ("error" in answer) throw new Error(answer.error);
  return JSON.stringify(answer.result);
}
