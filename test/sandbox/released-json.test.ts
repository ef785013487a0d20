import { join } from "node:path";
import { onTestFinished, test } from "vitest";
import { removeSandbox } from "../../src/sandbox/folder.js";
import { folderWith } from "../support/project.js";
import { expectTourAsReleased } from "../support/release/expect.js";

test.for([
  ["kubeadm", "spot-lab"],
  ["talos", "homelab"],
])("each command on a %s cluster gives the release's fields and steps", async ([tour, name]) => {
  const cwd = folderWith();
  onTestFinished(() => removeSandbox(join(cwd, `.keelson/${name}.sandbox`)));
  await expectTourAsReleased(tour, cwd);
});
