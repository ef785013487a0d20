/** Servers on loopback for the tests of Keelson's HTTP clients. */
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { onTestFinished, vi } from "vitest";

/** Listens until the test ends. `sockets` has every connection that the server has accepted. */
export async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.unref()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { port: server.address().port, sockets };
}

/** A proxy that tunnels every CONNECT to this port on loopback, and answers plain HTTP itself. */
export async function proxyTo(port) {
  const targets = [];
  const server = createServer(({ url }, response) => {
    targets.push(url);
    response.end("from the proxy");
  });
  server.on("connect", ({ url }, client) => {
    targets.push(url);
    if (!port) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const upstream = connect(port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.on("error", () => upstream.destroy()).pipe(upstream);
    upstream.on("error", () => client.destroy()).pipe(client);
  });
  return { url: `http://127.0.0.1:${(await listen(server)).port}`, targets };
}

/** Sets these variables until the test ends, and clears this computer's own proxy settings. */
export function withVariables(variables) {
  for (const name of ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"].flatMap((one) => [one, one.toLowerCase()]))
    vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}
