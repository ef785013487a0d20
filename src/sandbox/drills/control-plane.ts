import { randomUUID } from "node:crypto";
import { describeMachine } from "../../engine/health.js";
import type { StepOutput } from "../../engine/phase.js";
import { up } from "../../operations/up.js";
import type { Machine } from "../../tools/aws/instances.js";
import { Booted } from "./booted.js";
import { demand, type Stage, secondsSince } from "./drill.js";
import { inspect } from "./nodes.js";

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";

/** Ends a member, and then writes to the API, which takes a majority of etcd. Gives the path of what it wrote. */
async function survive(booted: Booted, member: Machine | undefined): Promise<string> {
  demand(member, "A member of the control plane is missing");
  await booted.terminate(member);
  return booted.until(`the API to take a write without ${describeMachine(member)}`, () => {
    const name = `keelson-drill-${randomUUID()}`;
    return booted.api.create(CONFIG_MAPS, { metadata: { name } }).then(
      () => `${CONFIG_MAPS}/${name}`,
      () => undefined,
    );
  });
}

export async function loseBootstrapNode(stage: Stage, step: StepOutput): Promise<void> {
  const booted = await Booted.of(stage);
  const before = await booted.machines();
  const member = (number: number): Machine | undefined => before.find((machine) => machine.member === number);
  const started = performance.now();
  const written = await survive(booted, member(1));
  step.figures = { secondsToWrite: secondsSince(started) };

  await up(stage.project, stage.options);
  const replacement = await booted.newcomer(before);
  const name = describeMachine(replacement);
  await inspect(booted, replacement);
  const founder = await booted.context.services.parameters.get(stage.cluster.names.bootstrapNodeParameter);
  demand(founder === member(1)?.id, `${name} founded a cluster of its own`);

  // With three, this leaves a majority only if the new member votes and the lost one no longer counts.
  await survive(booted, member(2));
  await booted.until("what was written before the replacement", () => booted.api.get(written).catch(() => undefined));
  step.detail = `The API survived; ${name} joined, and it survived a second loss`;
}
