import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MICROMAMBA_RELEASE, micromambaIn, OWN_BUILD } from "../../src/tools/micromamba.js";
import { Toolchain } from "../../src/tools/toolchain.js";
import { releases, withPrograms } from "../support/installers.js";
import { toolchain } from "../support/programs.js";

const asset = `micromamba-${OWN_BUILD.platform}`;

// It installs into an empty cache, so it needs conda-forge on every run.
test("micromamba is fetched once, said to be, and installs the programs", async (context) => {
  if (!OWN_BUILD.sha256) context.skip("needs a platform whose digest Keelson pins");
  // conda-forge's package has the very program of the release, so this also holds the pinned digest to it.
  const [version, build] = MICROMAMBA_RELEASE.split("-");
  const prefix = await toolchain.install({
    name: "micromamba",
    version,
    companions: [`micromamba=${version}=${build}`],
  });
  const meta = JSON.parse(readFileSync(join(prefix, `conda-meta/micromamba-${MICROMAMBA_RELEASE}.json`), "utf8"));
  const program = readFileSync(join(meta.extracted_package_dir, "bin/micromamba"));
  const { env: mirror, requests } = await releases({ [asset]: program });

  const env = { ...process.env, ...withPrograms({}), ...mirror };
  const said = [];
  const bare = () => new Toolchain({ env, onProgress: (line) => said.push(line) });
  expect(existsSync(await bare().find("etcd"))).toBe(true);
  expect([bare().installer, requests]).toEqual([
    micromambaIn(join(env.KEELSON_CACHE_DIR, "tools")),
    [`/${MICROMAMBA_RELEASE}/${asset}`],
  ]);
  expect(said.slice(0, 3)).toEqual([
    expect.stringMatching(/^No micromamba, mamba or conda is on PATH. Downloading micromamba from http/),
    expect.stringContaining("has the SHA-256 that Keelson pins"),
    "Installing etcd 3.4.16 from conda-forge (needed only once)",
  ]);
});
