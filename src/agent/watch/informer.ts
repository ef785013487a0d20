import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { troubles } from "../observe.js";
import type { Metadata } from "../settings.js";
import type { Api } from "./api.js";

/** Small pages keep peak memory use low. */
const PAGE = "100";
const MAX_BACKOFF_MS = 5000;

interface Raw {
  readonly metadata: Metadata;
}

interface Page<R> {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: readonly R[];
}

/** Lists and watches one kind of object, cached by `namespace/name`. The cache is kept while the API is unreachable. */
export class Informer<R extends Raw, T> {
  /** Absent until the first list is complete. */
  items: Map<string, T> | undefined;
  following = false;
  readonly #api: Api;
  readonly #path: string;
  readonly #keep: (raw: R) => T | undefined;
  readonly #changed: () => void;

  constructor(api: Api, path: string, keep: (raw: R) => T | undefined, changed: () => void) {
    this.#api = api;
    this.#path = path;
    this.#keep = keep;
    this.#changed = changed;
  }

  async run(): Promise<never> {
    for (let failures = 0; ; await sleep(Math.min(100 * 2 ** failures++, MAX_BACKOFF_MS))) {
      try {
        let version: string | undefined = await this.#list();
        while (version) {
          version = await this.#watch(version);
          failures = 0;
        }
      } catch (error) {
        this.following = false;
        troubles.note(this.#subject, error);
      }
    }
  }

  get #subject(): string {
    return this.#path.slice(this.#path.lastIndexOf("/") + 1);
  }

  async #list(): Promise<string> {
    const items = new Map<string, T>();
    let page: Page<R> | undefined;
    do {
      const query: URLSearchParams = new URLSearchParams({ limit: PAGE, continue: page?.metadata.continue ?? "" });
      page = await this.#api.call<Page<R>>("GET", `${this.#path}?${query}`);
      for (const raw of page.items) put(items, raw, this.#keep(raw));
    } while (page.metadata.continue);
    this.items = items;
    this.#changed();
    return page.metadata.resourceVersion;
  }

  /** Returns the resource version to resume from, or `undefined` when that version has expired. */
  async #watch(from: string): Promise<string | undefined> {
    const query = { watch: "true", resourceVersion: from, allowWatchBookmarks: "true", timeoutSeconds: "60" };
    const response = await this.#api.open("GET", `${this.#path}?${new URLSearchParams(query)}`);
    this.following = true;
    troubles.note(this.#subject);
    let version = from;
    let partial = "";
    for await (const chunk of response.setEncoding("utf8")) {
      const lines = (partial + chunk).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) {
        const { type, object } = JSON.parse(line) as { type: string; object: R };
        if (type === "ERROR") return undefined;
        version = object.metadata.resourceVersion;
        if (type === "BOOKMARK" || !this.items) continue;
        if (put(this.items, object, type === "DELETED" ? undefined : this.#keep(object))) this.#changed();
      }
    }
    // A server that is shutting down closes each watch at once, so pause to avoid a busy loop.
    if (version === from) await sleep(200);
    return version;
  }
}

/** Stores or deletes an item, and returns whether the cache changed. */
function put<T>(items: Map<string, T>, { metadata: { namespace = "", name } }: Raw, item: T | undefined): boolean {
  const key = `${namespace}/${name}`;
  if (item === undefined) return items.delete(key);
  if (isDeepStrictEqual(items.get(key), item)) return false;
  items.set(key, item);
  return true;
}
