import { KeelsonError } from "../../errors.js";
import { Eks } from "../../tools/aws/eks.js";
import { poll } from "../../tools/poll.js";
import { Watch } from "./cluster-waiter.js";
import type { AwsSession } from "./context.js";
import { awaitJobs } from "./kubeadm/jobs.js";

/** An upgrade goes on after a kill. Meanwhile EKS takes no other, and kubeadm may have the API down. */
export async function awaitUnfinished(session: AwsSession, seconds: number): Promise<void> {
  const { record, written: cluster, run, world } = session;
  if (record && cluster.eks) {
    const eks = new Eks(session.aws, cluster.name);
    const isIdle = async (): Promise<true | undefined> => {
      if (!(await eks.isUpdating())) return true;
      run.emit({ type: "waiting", message: "Waiting for EKS to finish an update" });
      return undefined;
    };
    if (!(await poll(isIdle, { milliseconds: seconds * 1000, interval: 5000, signal: run.signal })))
      throw new KeelsonError(`EKS is still updating ${cluster.name} after ${seconds} s`, "Run `keelson up` again.");
  }
  if (!record?.upgrading || world.machines.lacking.nodes) return;
  await awaitJobs(session, cluster, seconds);
  // The plan says so if it stays away.
  await new Watch(session, cluster, Math.min(seconds, 60)).api().catch((error: unknown) => {
    if (!(error instanceof KeelsonError)) throw error;
  });
}
