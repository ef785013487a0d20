import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { describeMachine } from "../../engine/health.js";
import type { StepOutput } from "../../engine/phase.js";
import { stepPath } from "../../render/boot/cloud-config.js";
import { userData } from "../../render/boot/user-data.js";
import type { Machine } from "../../tools/aws/instances.js";
import type { Node } from "../../tools/kubernetes.js";
import { counted } from "../../words.js";
import { Booted } from "./booted.js";
import { demand, type Stage } from "./drill.js";
import { talkAcross } from "./pods.js";

/** The steps of `up` from the apply's end until every node is Ready. */
const BOOT_STEPS = ["api", "network", "nodes"];

export async function inspectNodes(stage: Stage, step: StepOutput): Promise<void> {
  const booted = await Booted.of(stage);
  const machines = await booted.machines();
  for (const machine of machines) await inspect(booted, machine);
  await talkAcross(booted, machines);

  const seconds = stage.upSteps.reduce((sum, { id, seconds }) => sum + (BOOT_STEPS.includes(id) ? seconds : 0), 0);
  const peak = await booted.lab.peakMemory();
  step.figures = {
    nodes: machines.length,
    secondsAfterApply: Math.round(seconds * 10) / 10,
    ...(peak && { peakMegabytes: Math.round(peak / 1e6) }),
  };
  step.detail = `${counted(machines.length, "node")} Ready, and pods answer ${machines.length > 1 ? "across them" : "on it"}`;
}

/** Holds one machine and its Node against the file. */
export async function inspect(booted: Booted, machine: Machine): Promise<void> {
  const { api, lab, stage } = booted;
  const group = booted.groupOf(machine);
  const name = describeMachine(machine);
  const node = await api.get<Node>(`/api/v1/nodes/${machine.id}`);
  const ready = node?.status?.conditions?.find(({ type }) => type === "Ready");
  demand(node && ready?.status === "True", `${name} is not Ready: ${ready?.message ?? "it has no Node"}`);

  for (const [key, value] of Object.entries(group.labels))
    demand(node.metadata.labels?.[key] === value, `${name} lacks the label ${key}=${value}`);
  const spell = (taints: readonly { key: string; value?: string; effect: string }[]): string =>
    taints
      // Kubernetes' own come and go.
      .filter(({ key }) => !/^node\.(cloudprovider\.)?kubernetes\.io\//.test(key))
      .map(({ key, value = "", effect }) => `${key}=${value}:${effect}`)
      .sort()
      .join(", ") || "none";
  const [has, wanted] = [spell(node.spec?.taints ?? []), spell(group.taints)];
  demand(has === wanted, `${name} has the taints ${has}, and the file gives it ${wanted}`);

  const given = await lab.read(machine.id, `/var/lib/cloud/instances/${machine.id}/user-data.txt`);
  const rendered = userData(stage.cluster, group, machine.member);
  demand(
    given && gunzipSync(given).toString() === rendered,
    `cloud-init on ${name} ran other user data than was rendered`,
  );

  const log = (await lab.read(machine.id, "/var/log/keelson-boot.log"))?.toString() ?? "";
  for (const [index, step] of group.postBoot.entries()) {
    const script = await lab.read(machine.id, stepPath(index));
    const same = (bytes: Buffer): boolean =>
      "url" in step ? createHash("sha256").update(bytes).digest("hex") === step.sha256 : bytes.equals(step.script);
    demand(script && same(script), `postBoot step ${index + 1} on ${name} is not what the file has`);
    demand(log.includes(`keelson: running postBoot step ${index + 1}\n`), `${name} did not run step ${index + 1}`);
  }
}
