import { randomUUID } from "node:crypto";
import { describeMachine } from "../../engine/health.js";
import type { StepOutput } from "../../engine/phase.js";
import { up } from "../../operations/up.js";
import type { Machine } from "../../tools/aws/instances.js";
import { BootedCluster } from "./booted.js";
import { type AwsFixture, ensure, secondsSince } from "./drill.js";
import { inspect } from "./nodes.js";

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";

/** Terminates a control-plane node, and then writes an object, which needs etcd's quorum. Returns the object's path. */
async function terminateAndWrite(booted: BootedCluster, member: Machine | undefined): Promise<string> {
  ensure(member, "A control-plane node is missing");
  await booted.terminate(member);
  return booted.until(`the API to accept a write without ${describeMachine(member)}`, () => {
    const name = `keelson-drill-${randomUUID()}`;
    return booted.api.create(CONFIG_MAPS, { metadata: { name } }).then(
      () => `${CONFIG_MAPS}/${name}`,
      () => undefined,
    );
  });
}

export async function loseBootstrapNode(fixture: AwsFixture, step: StepOutput): Promise<void> {
  const booted = await BootedCluster.of(fixture);
  const before = await booted.machines();
  const member = (number: number): Machine | undefined => before.find((machine) => machine.member === number);
  const started = performance.now();
  const written = await terminateAndWrite(booted, member(1));
  step.figures = { secondsToWrite: secondsSince(started) };

  await up(fixture.project, fixture.options);
  const replacement = await booted.awaitNewInstance(before);
  const name = describeMachine(replacement);
  await inspect(booted, replacement);
  const bootstrapNode = await booted.context.services.parameters.get(fixture.cluster.names.bootstrapNodeParameter);
  ensure(bootstrapNode === member(1)?.id, `${name} bootstrapped a new cluster instead of joining the existing one`);

  // With three members, etcd keeps its quorum only if the new member votes and the lost one has been removed.
  await terminateAndWrite(booted, member(2));
  await booted.until("the object that was written before the replacement", () =>
    booted.api.get(written).catch(() => undefined),
  );
  step.detail = `The API survived the loss of a control-plane node, and a second loss after ${name} had joined`;
}
