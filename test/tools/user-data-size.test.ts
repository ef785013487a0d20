import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { GZIP_MARGIN, SURELY_FITS } from "../../src/checks/boot.js";
import { render } from "../../src/index.js";
import { run } from "../support/programs.js";
import { EXAMPLE, edited, folderWith, projectOf } from "../support/project.js";

const seed = 20_261_225;
fc.configureGlobal({ seed });

test("user data that `check` lets through fits after OpenTofu's own compression", async () => {
  const noise = (length) => Buffer.from(fc.sample(fc.uint8Array({ minLength: length, maxLength: length }), 1)[0]);
  const text = edited({ "controlPlane.postBoot": [{ file: "step" }], allow: ["boot/windows-text"] }, EXAMPLE);
  // Control characters are the text that grows most in YAML.
  const steps = [noise(SURELY_FITS).map((byte) => (byte % 31) + 1), noise(SURELY_FITS), noise(3000)];
  const files = {};
  for (const [index, step] of steps.entries()) {
    files[index] = render(await projectOf(text, { step })).get("infra/boot/control-plane-1.yaml");
    const input = `length(base64gzip(file("${index}"))) * 3 / 4`;
    const size = Number((await run("tofu", ["console"], { cwd: folderWith(files), input })).stdout);
    expect(size).toBeLessThanOrEqual(Math.min(16_384, gzipSync(files[index]).length + GZIP_MARGIN));
  }
});
