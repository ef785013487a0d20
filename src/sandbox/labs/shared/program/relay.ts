import { rm } from "node:fs/promises";
import { connect, createServer, type Server, type Socket } from "node:net";

/** Copies bytes in both directions until either socket closes. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.setNoDelay().on("error", () => to.destroy());
    from.on("close", () => to.destroySoon()).pipe(to);
  }
}

/** Creates a server that forwards every connection to a Unix socket. */
export function relayToSocket(path: string): Server {
  return createServer((client) => splice(client, connect(path)));
}

/** Listens on a Unix socket, and forwards every connection to the loopback port that `port` returns at that moment. */
export async function relayToHost(path: string, port: () => number): Promise<Server> {
  await rm(path, { force: true });
  return createServer((client) => {
    try {
      splice(client, connect(port(), "127.0.0.1"));
    } catch {
      // The settings disappear when the lab's directory is deleted. The supervisor must outlive that, because its
      // death would kill all the machines at once.
      client.destroy();
    }
  }).listen(path);
}
