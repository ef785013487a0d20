import { OPTIONAL_RELEASE } from "../../../cluster/addons/release.js";
import type { Phase } from "../../../engine/phase.js";
import { LiveReleases } from "../../../kubernetes/addons/live-releases.js";
import type { KubernetesApi } from "../../../tools/kubernetes.js";
import { findObjects, type Resource } from "../../../tools/kubernetes-resources.js";
import type { AwsPlan } from "../plan.js";
import { sweepBalancers } from "./sweep.js";

const CONTROLLER = { name: OPTIONAL_RELEASE.loadBalancers, namespace: "kube-system" };
const FINALIZER = /^(service|(group\.)?ingress|elbv2|gateway)\.k8s\.aws\//;
const FINALIZED_GROUP = /^(elbv2\.k8s\.aws|gateway\.k8s\.aws|gateway\.networking\.k8s\.io)$/;

/**
 * Stops the controller, and deletes what it has made. This comes before the apply, which deletes the controller's role:
 * for as long as the role exists, the next run finishes an interrupted one.
 */
export function removeBalancers({ context, addons, balancers: { removal } }: AwsPlan): Phase | undefined {
  if (!removal) return undefined;
  return {
    id: "balancers",
    title: "Delete the load balancers",
    changes: removal.changes,
    async run() {
      const { session } = context;
      if (removal.hasApi) {
        const live = await LiveReleases.connect(addons);
        const installed = live.find(CONTROLLER);
        if (installed) await live.helm.uninstall(installed, session.world.workloads.runsHooks);
        await session.world.workloads.awaitDeletion(session, live.api, await podPaths(live.api));
        await releaseObjects(live.api);
      }
      await sweepBalancers(context);
    },
  };
}

async function podPaths(api: KubernetesApi): Promise<string[]> {
  const pods = `/api/v1/namespaces/${CONTROLLER.namespace}/pods`;
  const found = await api.list(pods, { labelSelector: `app.kubernetes.io/instance=${CONTROLLER.name}` });
  return found.map(({ metadata }) => `${pods}/${metadata.name}`);
}

/** Removes the finalizers that nothing would remove any more, and the addresses that are about to stop working. */
async function releaseObjects(api: KubernetesApi): Promise<void> {
  const hasAddress = ({ group, plural }: Resource): boolean =>
    ["/services", "networking.k8s.io/ingresses"].includes(`${group}/${plural}`);
  const objects = await findObjects(api, (resource) => hasAddress(resource) || FINALIZED_GROUP.test(resource.group));
  for (const { path, resource, metadata } of objects) {
    const { finalizers = [] } = metadata;
    const others = finalizers.filter((one) => !FINALIZER.test(one));
    if (others.length === finalizers.length) continue;
    if (hasAddress(resource)) await api.merge(`${path}/status`, { status: { loadBalancer: { ingress: null } } });
    await api.merge(path, { metadata: { finalizers: others } });
  }
}
