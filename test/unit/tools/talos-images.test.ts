import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../../src/checks/compile.js";
import { TalosImages } from "../../../src/tools/talos/images.js";
import { edited, folderWith, projectOf, TALOS } from "../../support/project.js";

test("an image is asked of the factory once, and held to its pin", async () => {
  const requests = [];
  const factory = createServer(async (request, response) => {
    requests.push([request.url, parse(await text(request))]);
    response.end(request.method === "POST" ? '{"id":"abc"}' : Buffer.from("QFI\xfb disk", "latin1"));
  });
  await new Promise((resolve) => factory.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => factory.close());
  const images = new TalosImages(`http://127.0.0.1:${factory.address().port}`, folderWith());
  const { talos } = compile(await projectOf(edited({ "talos.extensions": ["iscsi-tools"] }, TALOS))).cluster;
  const wanted = { ...talos, schematic: await images.schematic(talos) };
  const { digest } = await images.obtain(wanted, ".");
  await images.obtain({ ...wanted, digest }, ".");
  expect(requests).toEqual([
    ["/schematics", { customization: { systemExtensions: { officialExtensions: ["siderolabs/iscsi-tools"] } } }],
    ["/image/abc/v1.12.6/metal-amd64.qcow2", null],
  ]);
  await expect(images.obtain({ ...wanted, digest: "0".repeat(64) }, ".")).rejects.toThrow(/is pinned to 0+/);
  const packed = folderWith({ "a.xz": Buffer.from("fd377a585a00", "hex") });
  await expect(images.obtain({ imageFile: "a.xz" }, packed)).rejects.toThrow("a.xz is compressed with xz");
});
