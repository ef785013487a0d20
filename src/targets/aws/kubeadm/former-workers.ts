import type { AwsCluster } from "../../../cluster/model.js";
import { Instances } from "../../../tools/aws/instances.js";
import type { KubernetesApi } from "../../../tools/kubernetes.js";
import type { AwsSession } from "../context.js";
import { describeMachine, instanceOf } from "../instances.js";

/** After a restore. A kubelet registers only once, so a worker that the backup does not know makes way for another. */
export async function endStrangers(
  { aws, owner, record, run, world }: AwsSession,
  { name }: AwsCluster,
  api: KubernetesApi,
): Promise<void> {
  if (!record?.formerWorkers || world.machines.lacking.nodes) return;
  const instances = new Instances(aws);
  const known = (await api.nodes()).map(instanceOf);
  for (const machine of await instances.of(name, owner)) {
    if (!record.formerWorkers.includes(machine.id) || known.includes(machine.id)) continue;
    await instances.terminate(machine.id);
    run.emit({ type: "progress", message: `Ended ${describeMachine(machine)}, which joined after the backup` });
  }
}
