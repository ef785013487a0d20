import { join } from "node:path";
import { API_PORT } from "../../../../catalog/kubernetes.js";
import { printYaml } from "../../../../format/yaml.js";
import { writeAtomically } from "../../../../tools/files.js";
import { credentialsOf, KubernetesApi, type Node } from "../../../../tools/kubernetes.js";
import type { Instance } from "./emulator.js";
import type { Present } from "./inside.js";
import { linkTo, routeVia } from "./routes.js";
import { LAB_ADDRESS, LAB_FILE } from "./settings.js";

const UNINITIALISED = "node.cloudprovider.kubernetes.io/uninitialized";

/** Stands in for the two add-ons without which no node takes pods: the cloud controller and Cilium. */
export class Controllers {
  readonly #present: Present;
  /** The pod range of each machine that has its network. */
  readonly #wired = new Map<string, string>();

  constructor(present: Present) {
    this.#present = present;
  }

  async reconcile(): Promise<void> {
    const { kubeconfig } = this.#present.view;
    if (!kubeconfig) return;
    const address = { host: LAB_ADDRESS, port: API_PORT };
    const api = new KubernetesApi({ address, serverName: "kubernetes", credentials: credentialsOf(kubeconfig) });
    for (const node of await api.nodes()) {
      // As the real controller does, it goes by the provider id alone.
      const instance = this.#present.view.instances.find(
        ({ zone, id }) => node.spec?.providerID === `aws:///${zone}/${id}`,
      );
      if (instance) {
        await this.#wire(node, instance, kubeconfig);
        await this.#initialise(api, node, instance);
      } else if (node.spec?.providerID) await api.remove(`/api/v1/nodes/${node.metadata.name}`);
    }
  }

  async #initialise(api: KubernetesApi, { metadata, spec }: Node, { zone, type }: Instance): Promise<void> {
    const taints = spec?.taints?.filter(({ key }) => key !== UNINITIALISED);
    if (taints?.length === spec?.taints?.length) return;
    const labels = {
      "node.kubernetes.io/instance-type": type,
      "topology.kubernetes.io/region": this.#present.settings.region,
      "topology.kubernetes.io/zone": zone,
    };
    const { name, resourceVersion } = metadata;
    await api.merge(`/api/v1/nodes/${name}`, { metadata: { labels, resourceVersion }, spec: { taints } });
  }

  /** Routes the node's own pod range to it, and has it serve Services with kube-proxy. */
  async #wire({ metadata, spec }: Node, { id, address, running }: Instance, kubeconfig: string): Promise<void> {
    const range = spec?.podCIDR;
    if (!range || !running) return;
    // Each time, because the route goes with the link when the machine restarts.
    const device = await linkTo(address);
    if (!device || this.#wired.get(id) === `${range} ${device}`) return;
    await routeVia(range, address, device);

    // Root on the machine is another user here. The sandbox's folder keeps everyone else out.
    const write = (path: string, text: string): Promise<void> =>
      writeAtomically(join(LAB_FILE.disk(id), path), text, 0o644);
    await write("lab/kubeconfig", kubeconfig);
    await write(
      "lab/kube-proxy.yaml",
      printYaml({
        apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
        kind: "KubeProxyConfiguration",
        mode: "nftables",
        hostnameOverride: metadata.name,
        clusterCIDR: this.#present.settings.podRange,
        clientConnection: { kubeconfig: "/etc/lab/kubeconfig" },
        // The size of the connection table is the host's to set.
        conntrack: { maxPerCore: 0 },
      }),
    );
    const ipam = { type: "host-local", ranges: [[{ subnet: range }]], routes: [{ dst: "0.0.0.0/0" }] };
    await write(
      "cni/10-lab.conflist",
      JSON.stringify({ cniVersion: "1.0.0", name: "lab", plugins: [{ type: "ptp", ipam }] }),
    );
    this.#wired.set(id, `${range} ${device}`);
  }
}
