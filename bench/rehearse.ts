/** Compares the sandbox's speed with stock OpenTofu running the rendered module against the same emulator. */
import { cpSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { compile } from "../src/checks/compile.js";
import type { AwsCluster } from "../src/cluster/model.js";
import { load, render, writeFiles } from "../src/index.js";
import { Sandbox } from "../src/sandbox/aws/sandbox.js";
import { EXAMPLE, env, folder, keelson, medians, pair, time, toolchain } from "./measure.js";
import { quantile, report } from "./report.js";

const EKS_EXAMPLE = resolve("examples/company-eks.yaml");
const REHEARSALS = 3;

interface Stock {
  readonly sandbox: Sandbox;
  /** Runs OpenTofu with the unmodified provider, no encryption and default settings. `onLine` gets its output. */
  tofu(args: readonly string[], onLine?: (line: string) => void): Promise<void>;
  readonly init: readonly string[];
}

async function withStock<T>(file: string, work: (stock: Stock) => Promise<T>): Promise<T> {
  const project = await load(file);
  const out = join(folder, `stock-${basename(file)}-${performance.now()}`);
  const sandbox = await Sandbox.temporary({ builds: false, shortcuts: false });
  try {
    await sandbox.seed(compile(project).cluster as AwsCluster);
    const overrides = [...sandbox.cloud.tofuOverrides].map(([name, text]) => [`infra/${name}`, text] as const);
    await writeFiles(out, new Map([...render(project), ...overrides]));
    const options = { cwd: join(out, "infra"), env: sandbox.cloud.tofuEnvironment, extendEnv: false };
    const program = await toolchain.find("tofu");
    return await work({
      sandbox,
      init: ["init", `-plugin-dir=${await toolchain.providerMirror("provider")}`],
      async tofu(args, onLine) {
        for await (const line of execa(program, args, options)) onLine?.(line);
      },
    });
  } finally {
    await sandbox.close();
  }
}

/**
 * Times stock OpenTofu's init, plan, apply, second plan and destroy. The provider sleeps for a random time of up to a
 * minute before it deletes an EKS cluster. Both sides of the comparison exclude the idle time from the previous
 * deletion until that sleep ends.
 */
function stockLifecycle(file: string): Promise<number> {
  return withStock(file, async ({ sandbox, tofu, init }) => {
    const started = performance.now();
    for (const args of [init, ["plan", "-out=plan"], ["apply", "plan"], ["plan", "-detailed-exitcode"]])
      await tofu(args);
    let [lastDeletion, asleep, destroying] = [0, 0, file === EKS_EXAMPLE];
    const watching = (async () => {
      while (destroying && !(await sandbox.cloud.calls()).sandbox?.["eks:DeleteCluster"]) await sleep(100);
      if (destroying) asleep = performance.now() - lastDeletion;
    })();
    await tofu(["destroy", "-auto-approve", "-no-color"], (line) => {
      if (line.includes("Destruction complete")) lastDeletion = performance.now();
    }).finally(() => {
      destroying = false;
    });
    const elapsed = performance.now() - started;
    await watching;
    return elapsed - asleep;
  });
}

async function rehearsal(file: string): Promise<number> {
  const [program, ...args] = keelson("rehearse", file, "--verbose");
  const started = performance.now();
  let [lastDeletion, asleep] = [0, 0];
  for await (const line of execa(program, args, { env, extendEnv: false }).iterable({ from: "stderr" })) {
    if (line.includes("Deleted aws_eks_cluster.")) asleep = performance.now() - lastDeletion;
    if (line.includes("Deleted ")) lastDeletion = performance.now();
  }
  return performance.now() - started - asleep;
}

export async function benchRehearse(): Promise<void> {
  time(keelson("doctor", "--install"));
  for (const [file, target] of [
    [EXAMPLE, 5],
    [EKS_EXAMPLE, 2],
  ] as const) {
    const stock = await stockLifecycle(file);
    const times: number[] = [];
    while (times.length < REHEARSALS) times.push(await rehearsal(file));
    const own = quantile(times, 0.5);
    report(
      `stock OpenTofu's lifecycle / rehearse, ${basename(file)}`,
      stock / own,
      "at least",
      target,
      pair(stock, own),
    );
  }
}

export async function benchPlan(): Promise<void> {
  const file = join(folder, "plan/cluster.yaml");
  cpSync(EXAMPLE, file);
  const bare = await withStock(EXAMPLE, async ({ tofu, init }) => {
    for (const args of [init, ["apply", "-auto-approve", "-parallelism=30"]]) await tofu(args);
    const times: number[] = [];
    while (times.length < 5) {
      const started = performance.now();
      await tofu(["plan", "-detailed-exitcode"]);
      times.push(performance.now() - started);
    }
    return quantile(times, 0.5);
  });
  time(keelson("up", file, "--sandbox", "--yes"));
  try {
    const [own = 0] = medians([keelson("plan", file, "--sandbox", "--detailed-exitcode")], 5);
    report("plan --sandbox with no change / tofu plan", own / bare, "at most", 1.2, pair(own, bare));
  } finally {
    time(keelson("down", file, "--sandbox", "--yes"));
  }
}
