import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cacheFolder } from "../../src/tools/folders.js";
import { poll } from "../../src/tools/poll.js";
import { keelson } from "../support/programs.js";
import { EXAMPLE, folderWith } from "../support/project.js";
import { processesIn, untilItSays } from "../support/sandbox.js";

describe("an interrupted rehearsal", () => {
  const sandboxOf = (child) => {
    const parent = join(cacheFolder(process.env), "rehearsals");
    const manifests = readdirSync(parent).map((name) => join(parent, name, "sandbox.json"));
    return join(
      manifests.find((file) => existsSync(file) && JSON.parse(readFileSync(file, "utf8")).holder.pid === child.pid),
      "..",
    );
  };

  test.for(["SIGINT", "SIGKILL"])("leaves no process and no directory after %s", async (signal) => {
    const cwd = folderWith({ "cluster.yaml": EXAMPLE });
    const child = keelson(["rehearse", "--verbose"], { cwd });
    await untilItSays(child, /Created aws_vpc/);
    const folder = sandboxOf(child);
    expect(processesIn(folder).length).toBeGreaterThan(2);
    child.kill(signal);
    expect((await child).failed).toBe(true);
    await poll(() => processesIn(folder).length === 0 || undefined, { milliseconds: 120_000, interval: 200 });
    expect(processesIn(folder)).toEqual([]);
    // A killed one cannot delete its folder. The next sandbox does.
    if (signal === "SIGKILL") await keelson(["down", "--sandbox", "--yes"], { cwd });
    expect(existsSync(folder)).toBe(false);
  });
});
