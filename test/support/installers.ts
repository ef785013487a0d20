import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { MICROMAMBA_RELEASE } from "../../src/tools/micromamba.js";
import { folderWith } from "./project.js";

/** An environment with only these scripts on PATH, and an empty cache. */
export function withPrograms(programs) {
  const PATH = folderWith(
    Object.fromEntries(Object.entries(programs).map(([name, script]) => [name, `#!/bin/sh\n${script}\n`])),
  );
  for (const name of Object.keys(programs)) chmodSync(join(PATH, name), 0o755);
  return { PATH, KEELSON_CACHE_DIR: folderWith() };
}

/** Stands in for micromamba's releases, on loopback. Like GitHub, it redirects to where the file is. */
export async function releases(files) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    const name = url.replace(/^\/assets\//, "");
    if (url.startsWith(`/${MICROMAMBA_RELEASE}/`)) {
      requests.push(url);
      response.writeHead(302, { location: `/assets/${url.split("/")[2]}` }).end();
    } else response.writeHead(name in files ? 200 : 404).end(files[name]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { requests, env: { KEELSON_MICROMAMBA_MIRROR: `http://127.0.0.1:${server.address().port}/` } };
}
