import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../../src/tools/digest.js";
import { fetchBytes } from "../../../src/tools/download.js";
import { fetchMicromamba } from "../../../src/tools/micromamba.js";
import { proxyFor } from "../../../src/tools/proxy.js";
import { TalosImages } from "../../../src/tools/talos/images.js";
import { folderWith } from "../../support/project.js";
import { listen, proxyTo, withVariables } from "./servers.js";

test.for([
  ["https://api.example.com", "", true],
  ["http://api.example.com", "", false],
  ["https://localhost:6443", "", false],
  ["https://127.0.0.53", "", false],
  ["https://[::1]:6443", "", false],
  ["https://api.example.com", "*", false],
  ["https://api.example.com", "other.test, Example.com", false],
  ["https://badexample.com", "example.com", true],
  ["https://example.com", ".example.com", true],
  ["https://api.example.com", "*.example.com", false],
  ["https://api.example.com", "example.com:443", false],
  ["https://api.example.com:6443", "example.com:443", true],
  ["https://192.0.2.10:6443", "2001:db8::/32,192.0.2.0/24", false],
  ["https://198.51.100.1:6443", "192.0.2.0/24", true],
  ["https://192.0.2.10:6443", "192.0.2.10", false],
  ["https://[2001:db8::1]", "2001:db8::1", false],
])("the proxy for %s with NO_PROXY=%s is used: %s", ([url, no_proxy, isUsed]) => {
  const proxy = proxyFor(new URL(url), { HTTPS_PROXY: "proxy.test:3128", no_proxy });
  expect(proxy?.href).toBe(isUsed ? "http://proxy.test:3128/" : undefined);
});

test("a proxy that is no URL is named without its password", () => {
  const choose = () => proxyFor(new URL("https://example.test"), { HTTPS_PROXY: "http://me:secret@:x" });
  expect(choose).toThrow(/^HTTPS_PROXY is not the URL of an HTTP, HTTPS or SOCKS5 proxy$/);
});

test("a download chooses the proxy again after a redirect, and reaches loopback directly", async () => {
  const proxy = await proxyTo();
  const redirect = createServer((_, response) => response.writeHead(302, { location: "http://files.test/a" }).end());
  const url = `http://127.0.0.1:${(await listen(redirect)).port}/`;
  expect(`${await fetchBytes(url, undefined, { HTTP_PROXY: proxy.url })}`).toBe("from the proxy");
  expect(proxy.targets).toEqual(["http://files.test/a"]);
});

test("micromamba is downloaded through the proxy", async () => {
  const proxy = await proxyTo();
  const env = { HTTP_PROXY: proxy.url, KEELSON_MICROMAMBA_MIRROR: "http://mirror.test" };
  await fetchMicromamba(join(folderWith(), "micromamba"), { platform: "x", sha256: sha256("from the proxy") }, { env });
  expect(proxy.targets).toEqual([expect.stringMatching("^http://mirror.test/.*/micromamba-x$")]);
});

test("a Talos image is requested through the proxy, whose refusal is the reason given", async () => {
  const proxy = await proxyTo();
  withVariables({ HTTPS_PROXY: proxy.url });
  const download = new TalosImages("https://factory.test", folderWith()).obtain({ schematic: "a", version: "1" }, ".");
  await expect(download).rejects.toMatchObject({ code: "download-failed", message: expect.stringContaining("403") });
  expect(proxy.targets).toEqual(["factory.test:443"]);
});
