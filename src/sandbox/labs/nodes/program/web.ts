import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createSecureContext, type SecureContext } from "node:tls";
import { messageOf } from "../../../../errors.js";
import type { Present } from "./inside.js";
import { fromRegistry } from "./registry.js";
import { LAB_ADDRESS, LAB_FILE } from "./settings.js";

/** Text, or a file to send. */
export interface Content {
  readonly body: string | { readonly file: string };
  readonly headers?: Readonly<Record<string, string>>;
}

/** Every web server that a boot asks: AWS's endpoints, package repositories, registries and `postBoot` downloads. */
export class Web {
  readonly #present: Present;
  readonly #ports = new Set<number>();

  constructor(present: Present) {
    this.#present = present;
  }

  /** Opens the ports that the settings call for. */
  listen(): void {
    const { folders, files } = this.#present.settings;
    for (const { protocol, port: written } of Object.keys({ ...folders, ...files }).map((url) => new URL(url))) {
      const secure = protocol === "https:";
      const port = Number(written || (secure ? 443 : 80));
      if (this.#ports.has(port)) continue;
      this.#ports.add(port);
      const handle = (incoming: IncomingMessage, response: ServerResponse): void =>
        void this.#answer(protocol, incoming, response).catch(() => response.destroy());
      const server = secure
        ? createSecureServer({ SNICallback: (name, done) => done(null, this.#context(name)) }, handle)
        : createServer(handle);
      server.on("error", (error) => console.error(messageOf(error))).listen(port, LAB_ADDRESS);
    }
  }

  #context(name: string): SecureContext {
    const { certificate: cert, key } = this.#present.settings.hosts[name] ?? {};
    return createSecureContext({ cert, key });
  }

  async #answer(protocol: string, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { settings } = this.#present;
    const url = new URL(`${protocol}//${incoming.headers.host}${incoming.url}`);
    if (settings.awsHosts.includes(url.host)) return toEmulator(incoming, response);

    const { body, headers } = this.#file(url) ?? (await fromRegistry(url, settings.images)) ?? {};
    const found = typeof body === "object" ? await stat(body.file).catch(() => undefined) : undefined;
    if (typeof body === "string")
      response.writeHead(200, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
    else if (body && found?.isFile())
      await pipeline(
        createReadStream(body.file, { highWaterMark: 2 ** 20 }),
        response.writeHead(200, { ...headers, "content-length": found.size }),
      );
    else response.writeHead(404).end();
  }

  #file({ origin, pathname, search }: URL): Content | undefined {
    const { folders, files } = this.#present.settings;
    const file = files[origin + pathname + search];
    if (file) return { body: { file } };
    const wanted = origin + join(decodeURIComponent(pathname));
    const [base, folder] = Object.entries(folders).find(([base]) => wanted.startsWith(base)) ?? [];
    return base && folder ? { body: { file: join(folder, wanted.slice(base.length)) } } : undefined;
  }
}

function toEmulator(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method, url: path, headers } = incoming;
  const outgoing = request({ socketPath: LAB_FILE.cloud, method, path, headers, agent: false }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
  );
  outgoing.on("error", () => response.destroy());
  return pipeline(incoming, outgoing);
}
