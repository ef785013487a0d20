import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { render } from "../../src/index.js";
import { FILES, PATCHED } from "../support/escape-hatches.js";
import { needs } from "../support/programs.js";
import { folderWith, projectOf } from "../support/project.js";

test("HAProxy takes the extra configuration, whose lines win and whose own defaults stay its own", async (context) => {
  needs(context, "haproxy", "haproxy", "-v");
  const config = (await render(await projectOf(PATCHED, FILES))).get("edges/front/haproxy.cfg");
  await execa("haproxy", ["-c", "-f", join(folderWith({ config }), "config")]);
  expect(config).toMatch(/spread-checks 5\n {2}maxconn 999\n/);
  expect(config.slice(config.indexOf("frontend page"))).toMatch(
    /\ndefaults\n {2}mode tcp\n[\s\S]*timeout client 5m\n$/,
  );
});
