/** Measures the speed and memory targets, each as a ratio within this one run. Name sections to run only those. */
import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { parse } from "yaml";
import type { Rehearsal } from "../src/index.js";
import { cacheFolder } from "../src/tools/folders.js";
import { Toolchain } from "../src/tools/toolchain.js";
import { benchEdge } from "./edge.js";
import { report } from "./report.js";

const CLI = resolve("dist/keelson.cjs");
const EXAMPLE = resolve("examples/spot-kubeadm.yaml");
const folder = mkdtempSync(join(tmpdir(), "keelson-bench-"));
const toolchain = new Toolchain({ onProgress: console.error });
const tofu = await toolchain.find("tofu");
/** Bare, because a variable such as NODE_EXTRA_CA_CERTS slows `node -e 0` down, and would flatter the ratios. */
const env = {
  PATH: process.env.PATH,
  HOME: folder,
  KEELSON_CACHE_DIR: cacheFolder(process.env),
  KEELSON_CHART_DIR: process.env.KEELSON_CHART_DIR,
};

type Command = readonly [string, ...string[]];

function time([program, ...args]: Command, overrides: object = {}): { ms: number; stdout: string; stderr: string } {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, { env: { ...env, ...overrides }, encoding: "utf8" });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return { ms: performance.now() - started, stdout, stderr };
}

/** The median time of each command, taken in turns after one round that warms the caches. */
function medians(commands: readonly Command[], rounds: number): number[] {
  const times = Array.from({ length: rounds + 1 }, () => commands.map((command) => time(command).ms)).slice(1);
  return commands.map((_, index) => times.map((round) => round[index] ?? 0).sort((a, b) => a - b)[rounds >> 1] ?? 0);
}

const keelson = (...args: string[]): Command => [process.execPath, CLI, ...args];
const pair = (a: number, b: number): string => `${a.toFixed(0)} ms and ${b.toFixed(0)} ms`;

async function benchCheck(): Promise<void> {
  const [node = 0, check = 0] = medians([[process.execPath, "-e", "0"], keelson("check", EXAMPLE)], 41);
  report("check / node -e 0", check / node, "at most", 2.2, pair(check, node));

  time(keelson("render", EXAMPLE, "--out", folder));
  const module = `-chdir=${join(folder, "infra")}`;
  time([tofu, module, "init", `-plugin-dir=${await toolchain.providerMirror()}`]);
  const [validate = 0] = medians([[tofu, module, "validate"]], 3);
  report("tofu validate / check", validate / check, "at least", 25, pair(validate, check));
}

function benchRender(): void {
  const example = parse(readFileSync(EXAMPLE, "utf8")) as { pools: { batch: object } };
  const [few, many] = [20, 200].map((count) => {
    const pools = Array.from({ length: count }, (_, index) => [
      `pool-${index}`,
      { ...example.pools.batch, taints: [] },
    ]);
    const file = join(folder, `pools-${count}.json`);
    writeFileSync(file, JSON.stringify({ ...example, pools: Object.fromEntries(pools) }, null, 2));
    return keelson("render", file, "--out", join(folder, `out-${count}`));
  }) as [Command, Command];
  const [small = 0, large = 0] = medians([few, many], 5);
  report("render, 200 pools / 20 pools", large / small, "at most", 10, pair(large, small));

  const probe = join(folder, "peak.cjs");
  writeFileSync(probe, 'process.on("exit", () => require("fs").writeSync(2, `\\n${process.resourceUsage().maxRSS}`));');
  const kilobytes = Number(
    time(many, { NODE_OPTIONS: `--require ${probe}` })
      .stderr.split("\n")
      .at(-1),
  );
  report("render of 200 pools, peak MB", kilobytes / 1000, "at most", 300, "resident");
}

/** A `tofu` ahead on PATH notes when each real one starts and ends, so both sides come from the same rehearsal. */
function benchRehearse(): void {
  const [bin, log] = [join(folder, "bin"), join(folder, "tofu-times")];
  mkdirSync(bin);
  const timer = `#!/bin/bash\nstart=$EPOCHREALTIME\n"${tofu}" "$@"\nstatus=$?\necho "$start $EPOCHREALTIME" >>"${log}"\nexit $status\n`;
  writeFileSync(join(bin, "tofu"), timer);
  chmodSync(join(bin, "tofu"), 0o755);
  time(keelson("doctor", "--install"));
  const { ms } = time(keelson("rehearse", EXAMPLE), { PATH: `${bin}${delimiter}${env.PATH}` });
  const spans = readFileSync(log, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(" ").map(Number));
  const bare = spans.reduce((sum, [start = 0, end = 0]) => sum + (end - start) * 1000, 0);
  report("rehearse / its tofu commands", ms / bare, "at most", 1.15, `${pair(ms, bare)}, ${spans.length} commands`);
}

/** The node image is built before the clock starts. */
function benchNodes(): void {
  const { steps } = JSON.parse(time(keelson("rehearse", EXAMPLE, "--nodes", "--json")).stdout) as Rehearsal;
  const { status, detail = "", figures = {} } = steps.find(({ id }) => id === "nodes") ?? {};
  if (status !== "passed") throw new Error(detail);
  const { secondsAfterApply = Number.NaN, peakMegabytes = Number.NaN, nodes } = figures;
  report("seconds from the apply to Ready", secondsAfterApply, "at most", 90, `${nodes} nodes`);
  report("the lab's peak MB", peakMegabytes, "at most", 3000, "with page cache");
}

const SECTIONS = {
  check: benchCheck,
  render: benchRender,
  rehearse: benchRehearse,
  nodes: benchNodes,
  edge: benchEdge,
};
const wanted = process.argv.slice(2);
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
try {
  for (const [name, run] of Object.entries(SECTIONS)) if (wanted.length === 0 || wanted.includes(name)) await run();
} finally {
  rmSync(folder, { recursive: true });
}
