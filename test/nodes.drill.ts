import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeAtomically } from "../src/tools/files.js";
import { cacheFolder } from "../src/tools/folders.js";
import { standInCharts } from "./support/charts.js";
import { needsLab } from "./support/lab.js";
import { keelsonJson } from "./support/programs.js";
import { edited, folderWith } from "./support/project.js";

const SCRIPT = "#!/bin/sh\necho downloaded >/root/step\n";
const sha256 = createHash("sha256").update(SCRIPT).digest("hex");

test("three control planes, a Spot Fleet, gVisor, an older kubelet and every form of step", async (context) => {
  needsLab(context);
  // As if it had been fetched before, so that this computer asks nobody.
  await writeAtomically(join(cacheFolder(process.env), "downloads", sha256), SCRIPT);
  const cwd = folderWith({
    "step.sh": Buffer.from("# \xff is not UTF-8\r\ntrue\n", "latin1"),
    "cluster.yaml": edited({
      "controlPlane.count": 3,
      "pools.general.count": 1,
      "pools.general.manager": "spot-fleet",
      "pools.general.runtimeClasses": ["gvisor"],
      "pools.batch.manager": "spot-fleet",
      "pools.batch.kubeletVersion": "1.33.4",
      "pools.batch.postBoot": [
        { run: 'echo "${HOME} %{x} $(date)"' },
        { file: "step.sh" },
        { url: "https://scripts.example.com/step.sh?v=1", sha256 },
      ],
    }),
  });
  const env = { KEELSON_CHART_DIR: standInCharts() };
  const { steps, exitCode } = await keelsonJson(["rehearse", "--nodes", "--strict"], { cwd, env });
  expect(steps.filter(({ status }) => status !== "passed")).toEqual([]);
  expect(steps).toContainEqual(expect.objectContaining({ id: "control-plane-lost" }));
  expect(exitCode).toBe(0);
});
