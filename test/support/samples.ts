import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../../src/checks/compile.js";
import { load } from "../../src/index.js";
import { SLOW_DERIVATION } from "../../src/state/key-derivation.js";
import { edited, folderWith, ROOT } from "./project.js";

/** A copy of what a release's `up` stored. Never rewrite those files: add a folder for a new format. */
export async function openSample(name) {
  const stored = join(ROOT, "test/fixtures", name);
  const read = (file) => readFileSync(join(stored, file), "utf8");
  const cwd = folderWith({ "cluster.lock": read("cluster.lock") });
  const project = (changes = {}) =>
    load("cluster.yaml", {
      cwd: folderWith({ "cluster.yaml": edited(changes, read("cluster.yaml")), "cluster.lock": read("cluster.lock") }),
    });
  const { cluster } = compile(await project());
  for (const file of ["record.age", "tofu.tfstate"])
    if (existsSync(join(stored, file))) cpSync(join(stored, file), join(cwd, cluster.name, file));
  const passphrase = read("passphrase").trim();
  /** A sandbox's world with the sample's state, encrypted as it is outside a sandbox. */
  const within = (world) => ({
    ...world,
    folder: cwd,
    lockFile: join(cwd, "cluster.lock"),
    passphrase: async () => passphrase,
    keyDerivation: SLOW_DERIVATION,
  });
  return { stored, read, project, cluster, passphrase, within };
}
