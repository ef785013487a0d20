/** A stand-in for the Cluster Autoscaler, which acts at once and only while it holds its Lease. */
import { onTestFinished, vi } from "vitest";

const POD = "cluster-autoscaler-1";

/** Lets `act` change the world each second in which the autoscaler leads. The world's time drives `setInterval`. */
export function runAutoscaler(world, act) {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const tick = world.tick.bind(world);
  world.tick = () => {
    tick();
    vi.advanceTimersByTime(1000);
    const { kubernetes, now } = world.state;
    const { holderIdentity, leaseDurationSeconds, seenAt } = kubernetes.lease ?? {};
    if (holderIdentity && holderIdentity !== POD && now < seenAt + leaseDurationSeconds * 1000) return;
    kubernetes.lease = { holderIdentity: POD, leaseDurationSeconds: 15, seenAt: now };
    act(world);
  };
  world.wait(1000);
}

export const isLeading = ({ state }) => state.kubernetes.lease.holderIdentity === POD;

/** Terminates an instance that has no pod, as TerminateInstanceInAutoScalingGroup does. */
export function removeEmptyNode(world, pool) {
  const { groups, kubernetes } = world.state;
  const group = groups[pool];
  const id = group.members.find((one) => kubernetes.nodes[one] && !kubernetes.pods.some(({ node }) => node === one));
  if (!id || group.size <= group.min) return;
  group.size -= 1;
  world.terminate(id);
}
