import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { printYaml } from "../../../../format/yaml.js";
import { writeAtomically } from "../../../../tools/files.js";
import type { KubernetesApi, Node } from "../../../../tools/kubernetes.js";
import type { Instance } from "../../shared/program/emulator.js";
import type { LabState } from "../../shared/program/state.js";
import { LAB_FILE } from "../../shared/settings.js";
import type { Firewall } from "./firewall.js";
import { nodeAddresses } from "./node-addresses.js";
import { linkTo, routeVia } from "./routes.js";
import type { NodeSettings } from "./settings.js";

const UNINITIALISED = "node.cloudprovider.kubernetes.io/uninitialized";

/** Stands in for the two add-ons that a node needs before it can run pods: the cloud controller manager and Cilium. */
export class Controllers {
  readonly #state: LabState<NodeSettings>;
  /** The pod CIDR and the link that each machine's network was last configured with, by instance id. */
  readonly #configured = new Map<string, string>();
  readonly #firewall: Firewall;

  constructor(state: LabState<NodeSettings>, firewall: Firewall) {
    this.#firewall = firewall;
    this.#state = state;
  }

  async reconcile(api: KubernetesApi): Promise<void> {
    const { kubeconfig } = this.#state.view;
    if (!kubeconfig) return;
    for (const node of await api.nodes()) {
      // Match Nodes to instances by provider id only, as the real controller does.
      const instance = this.#state.view.instances.find(
        ({ zone, id }) => node.spec?.providerID === `aws:///${zone}/${id}`,
      );
      if (instance) {
        await this.#configureNetwork(node, instance, kubeconfig);
        await this.#initialise(api, node, instance);
        await this.#setAddresses(api, node, instance);
      } else if (node.spec?.providerID) await api.remove(`/api/v1/nodes/${node.metadata.name}`);
    }
  }

  async #initialise(api: KubernetesApi, { metadata, spec }: Node, instance: Instance): Promise<void> {
    const { id, zone, type } = instance;
    const lifted = [UNINITIALISED, this.#configured.has(id) && this.#state.settings.startupTaint];
    const taints = spec?.taints?.filter(({ key }) => !lifted.includes(key));
    if (taints?.length === spec?.taints?.length) return;
    const labels = {
      "node.kubernetes.io/instance-type": type,
      "topology.kubernetes.io/region": this.#state.settings.region,
      "topology.kubernetes.io/zone": zone,
    };
    const { name, resourceVersion } = metadata;
    await api.merge(`/api/v1/nodes/${name}`, { metadata: { labels, resourceVersion }, spec: { taints } });
  }

  /** A kubelet asks for a serving certificate for exactly these addresses. */
  async #setAddresses(api: KubernetesApi, { metadata, status }: Node, instance: Instance): Promise<void> {
    const { region, awsDomain = "amazonaws.com" } = this.#state.settings;
    const addresses = nodeAddresses(instance, region, awsDomain);
    if (!isDeepStrictEqual(addresses, status?.addresses))
      await api.merge(`/api/v1/nodes/${metadata.name}/status`, { status: { addresses } });
  }

  /** Routes the node's pod CIDR to its machine, and writes the machine's CNI and kube-proxy configuration. */
  async #configureNetwork(
    { metadata, spec }: Node,
    { id, address, running }: Instance,
    kubeconfig: string,
  ): Promise<void> {
    const range = spec?.podCIDR;
    if (!range || !running) return;
    // Check the link on every pass, because a reboot replaces it and so removes the route.
    const device = await linkTo(address);
    if (!device || this.#configured.get(id) === `${range} ${device}`) return;
    this.#firewall.setPodRange(id, range);
    await routeVia(range, address, device);

    // World-readable, because the machine's root is another user on the host. The sandbox's directory is private.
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
        clusterCIDR: this.#state.settings.podRange,
        clientConnection: { kubeconfig: "/etc/lab/kubeconfig" },
        // The size of the conntrack table is a host-wide setting, so kube-proxy must leave it alone.
        conntrack: { maxPerCore: 0 },
      }),
    );
    const ipam = { type: "host-local", ranges: [[{ subnet: range }]], routes: [{ dst: "0.0.0.0/0" }] };
    await write(
      "cni/10-lab.conflist",
      JSON.stringify({ cniVersion: "1.0.0", name: "lab", plugins: [{ type: "ptp", ipam }] }),
    );
    this.#configured.set(id, `${range} ${device}`);
  }
}
