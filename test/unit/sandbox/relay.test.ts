import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { relayToHost } from "../../../src/sandbox/labs/shared/program/relay.js";
import { folderWith } from "../../support/project.js";

test("a relay whose settings have been deleted closes new connections, and does not crash the supervisor", async () => {
  const target = createServer((client) => client.end("answer")).listen(0, "127.0.0.1");
  await once(target, "listening");
  const folder = folderWith({ port: String(target.address().port) });
  const [socket, settings] = [join(folder, "relay.sock"), join(folder, "port")];
  const relay = await relayToHost(socket, () => Number(readFileSync(settings, "utf8")));
  onTestFinished(() => {
    for (const server of [relay, target]) server.close();
  });

  expect(await text(connect(socket))).toBe("answer");
  rmSync(settings);
  expect(await text(connect(socket))).toBe("");
});
