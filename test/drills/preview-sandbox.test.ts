import { expect, test } from "vitest";
import { parse } from "yaml";
import { inSandbox, load, up } from "../../src/index.js";
import { edited, folderWith } from "../support/project.js";

test("a program can run `up` in the temporary sandbox of a preview", async () => {
  const project = await load(parse(edited({ linkerd: false })), { cwd: folderWith() });
  const { steps } = await inSandbox(project, "preview", {}, (world) => up(project, { world, timeoutSeconds: 60 }));
  expect(steps).toContainEqual(expect.objectContaining({ id: "api", status: "passed" }));
});
