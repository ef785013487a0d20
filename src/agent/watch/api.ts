import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { json, text } from "node:stream/consumers";
import type { Configuration } from "../settings.js";

/** How often the token is renewed. EKS tokens expire after 15 minutes. */
const TOKEN_RENEWAL_MS = 300_000;
/** Longer than a watch, which the API server closes after a minute. */
const IDLE_TIMEOUT_MS = 90_000;

export class Api {
  readonly #server: Configuration["api"];
  readonly #agent: Agent;
  readonly #newToken: () => Promise<string>;
  #token = "";
  #renewAt = 0;

  constructor(server: Configuration["api"], newToken: () => Promise<string>) {
    this.#server = server;
    this.#newToken = newToken;
    this.#agent = new Agent({ ca: server.ca, keepAlive: true, keepAliveMsecs: 10_000 });
  }

  async call<T>(method: "GET" | "POST" | "PATCH", path: string, body?: object): Promise<T> {
    return (await json(await this.open(method, path, body))) as T;
  }

  async open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const headers = {
      authorization: `Bearer ${await this.#currentToken()}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    const { host, port } = this.#server;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const outgoing = request(
        { host, port, method, path, headers, agent: this.#agent, timeout: IDLE_TIMEOUT_MS },
        resolve,
      );
      outgoing.on("timeout", () => outgoing.destroy(new Error("The request to the API server timed out")));
      outgoing.on("error", reject).end(body && JSON.stringify(body));
    });
    const status = response.statusCode ?? 500;
    if (status < 300) return response;
    if (status === 401) this.#renewAt = 0;
    const reply = await text(response);
    throw new Error(
      `The API server answered ${status}: ${/"message": *"((?:[^"\\]|\\.)*)"/.exec(reply)?.[1] ?? reply}`,
    );
  }

  async #currentToken(): Promise<string> {
    if (performance.now() < this.#renewAt) return this.#token;
    try {
      this.#token = await this.#newToken();
      this.#renewAt = performance.now() + TOKEN_RENEWAL_MS;
    } catch (error) {
      // The previous token may not have expired yet.
      if (!this.#token) throw error;
    }
    return this.#token;
  }
}
