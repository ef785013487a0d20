/**
 * Records what a release promises, from a built checkout of it. It needs root, and the packages of `.ci/run`.
 *
 *     npx jiti test/support/release/record.ts CHECKOUT interface|tours|samples FOLDER
 */
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { writeStandInCharts } from "../stand-in-charts.js";
import { interfaceOf } from "./interface.js";
import { outlineOf, runTour, TOURS } from "./tours.js";

const [checkout, part, out] = process.argv.slice(2).map((word, index) => (index === 1 ? word : resolve(word)));
const cli = join(checkout, "dist/keelson.cjs");
const scratch = mkdtempSync(join(tmpdir(), "keelson-record-"));
const newFolder = () => mkdtempSync(join(scratch, "t-"));
process.env.KEELSON_CHART_DIR = writeStandInCharts(newFolder());

const save = (name, content) => writeFileSync(join(out, name), `${JSON.stringify(content, null, 2)}\n`);

async function recordTours() {
  const tours = {};
  for (const name of Object.keys(TOURS)) {
    const cwd = newFolder();
    const documents = Object.entries(await runTour(name, cli, cwd));
    if (existsSync(join(cwd, ".keelson"))) await execa(process.execPath, [cli, "down", "--sandbox", "--yes"], { cwd });
    tours[name] = Object.fromEntries(documents.map(([command, document]) => [command, outlineOf(document)]));
  }
  save("tours.json", tours);
}

/** Brings an example up in a sandbox, and keeps what a user would have stored. */
async function recordSample(name, example, recordMore = () => undefined) {
  const [cwd, sample] = [newFolder(), join(out, name)];
  const keelson = (...args) => execa(process.execPath, [cli, ...args, "--sandbox"], { cwd });
  const library = await import(join(checkout, "dist/index.js"));
  for (const folder of [cwd, sample]) cpSync(join(checkout, "examples", example), join(folder, "cluster.yaml"));
  await keelson("up", "--yes");
  try {
    await library.inSandbox(await library.load("cluster.yaml", { cwd }), "use", {}, async (world) => {
      const state = join(
        world.folder,
        readdirSync(world.folder).find((entry) => !entry.startsWith(".")),
      );
      for (const file of readdirSync(state).filter((file) => ["record.age", "tofu.tfstate"].includes(file)))
        cpSync(join(state, file), join(sample, file));
      cpSync(world.lockFile, join(sample, "cluster.lock"));
      writeFileSync(join(sample, "passphrase"), `${await world.passphrase()}\n`);
      await recordMore(sample, world, keelson);
    });
  } finally {
    await keelson("down", "--yes");
  }
}

/** A backup, and the definitions that the libvirt host holds. */
async function recordTalos(sample, world, keelson) {
  await keelson("backup", "--out", join(sample, "backup.age"));
  const virsh = (...args) => world.guests.virsh("")(args);
  const names = async (...args) =>
    (await virsh(...args)).split("\n").flatMap((line) => line.trim().split(" ")[0] || []);
  const [pool] = await names("pool-list", "--name");
  const dumps = [
    [`network.${pool}`, "net-dumpxml", "--inactive", pool],
    [`pool.${pool}`, "pool-dumpxml", "--inactive", pool],
    ...(await names("vol-list", pool)).map((name) => [`volume.${name}`, "vol-dumpxml", name, pool]),
    ...(await names("list", "--name")).map((name) => [`domain.${name}`, "dumpxml", "--inactive", name]),
  ];
  mkdirSync(join(sample, "libvirt"));
  for (const [name, ...args] of dumps) writeFileSync(join(sample, "libvirt", `${name}.xml`), await virsh(...args));
}

mkdirSync(out, { recursive: true });
try {
  if (part === "interface") save("interface.json", await interfaceOf(checkout));
  else if (part === "tours") await recordTours();
  else if (part === "samples") {
    await recordSample("eks-edge", "wavelength-eks.yaml");
    await recordSample("talos", "talos-libvirt.yaml", recordTalos);
  } else throw new Error("Name a part: interface, tours or samples.");
} finally {
  rmSync(scratch, { recursive: true });
}
