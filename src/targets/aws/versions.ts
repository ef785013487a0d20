import { type AwsCluster, machinesOf } from "../../cluster/model.js";
import { Version } from "../../config/version.js";
import { refuseVersionJump } from "../../engine/lock-file.js";
import { KeelsonError } from "../../errors.js";
import { Eks } from "../../tools/aws/eks.js";
import { Instances } from "../../tools/aws/instances.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import type { AwsSession } from "./context.js";
import { describeMachine, instanceOf } from "./instances.js";

/** Goes by what runs, and not by the lock: an upgrade that failed before it changed anything can be taken back. */
export async function refuseJump({ aws, record, pins }: AwsSession, { name, eks, version }: AwsCluster): Promise<void> {
  const members = Object.values(record?.members ?? {}).flatMap((member) => [member.version, member.kubelet]);
  const running = eks ? [await new Eks(aws, name).version()] : [...members, record?.upgrading];
  const known = running.map((text) => Version.parse(text ?? "")).filter((one) => one instanceof Version);
  for (const was of known.length > 0 || eks || !pins ? known : [pins.kubernetes])
    refuseVersionJump("kubernetes.version", was, version);
}

/** The last step of an upgrade. */
export async function requireVersions(session: AwsSession, cluster: AwsCluster, api: KubernetesApi): Promise<void> {
  const [machines, nodes] = await Promise.all([
    new Instances(session.aws).of(cluster.name, session.owner),
    api.nodes(),
  ]);
  const faults = machines.flatMap((machine) => {
    const runs = nodes.find((node) => instanceOf(node) === machine.id)?.status?.nodeInfo?.kubeletVersion;
    const group = machinesOf(cluster).find((one) =>
      one.role === "worker" ? one.name === machine.pool : machine.member,
    );
    if (!runs || !group) return [];
    const wanted = session.world.machines.buildOf(group.kubeletVersion);
    const fits = cluster.eks ? runs.startsWith(`v${wanted.series}.`) : runs === `v${wanted}`;
    return fits ? [] : [`${describeMachine(machine)} runs ${runs}, not ${cluster.eks ? wanted.series : wanted}`];
  });
  if (faults.length === 0) return;
  const hint = "If the pool has an `image` of your own, name one for this version, and run `keelson up` again.";
  throw new KeelsonError(`Not every node has its version:\n  ${faults.join("\n  ")}`, hint);
}
