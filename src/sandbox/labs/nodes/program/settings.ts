import type { KeyPair } from "../../../../state/record.js";
import { LAB_FILE, type LabSettings } from "../../shared/settings.js";
import type { ApproverValues } from "./csr-rules.js";

/** The host's user id for root on a machine: the first of 65,536 ids in systemd's range for containers. */
export const MACHINE_ROOT_UID = 0x6b65_0000;
/** The host name of the node image's own Debian mirror. */
export const DEBIAN_HOST = "debian.lab.test";
/** Where the API server reaches the stand-in for the pod identity webhook. */
export const WEBHOOK = { host: "pod-identity-webhook.lab.test", port: 8443 } as const;

/** The paths that the node lab adds to `LAB_FILE`. */
export const NODE_FILE = {
  cgroups: "cgroups.json",
  /** The router's nftables rules, as they were last loaded. */
  ruleset: "rules.nft",
  /** If this file exists, the next new machine boots from the bare image, and the file is removed. */
  bareRequest: "next-is-bare",
  /** If this file exists, the chart of the kubelets' approver is unavailable. */
  approverLeftOut: "approver-left-out",
  /** Why each node's latest request for a serving certificate was refused, by the node's name. */
  refusedRequests: "refused-requests.json",
  /** The upper layer of a machine's root filesystem, which holds every file that the machine has written. */
  written: (id: string) => `${LAB_FILE.disk(id)}/upper`,
  console: (id: string) => `consoles/${id}.log`,
} as const;

export interface ContainerImage {
  /** The path of the image's only layer, without the `.tar` extension. */
  readonly layer: string;
  readonly entrypoint?: readonly string[];
  readonly command?: readonly string[];
}

export interface NodeSettings extends LabSettings {
  readonly adminParameter: string;
  readonly podRange: string;
  /** The overlay that Cilium would use between the nodes. */
  readonly overlay: "vxlan" | "wireguard";
  /** The key of the taint that Cilium's operator would remove. */
  readonly startupTaint?: string;
  /** The domain of AWS's public host names. */
  readonly awsDomain?: string;
  /** The release that approves the kubelets' serving certificates, and the user that its pod would be. */
  readonly approver?: { readonly release: string; readonly user: string; readonly values: ApproverValues };
  /** The name of the pod identity webhook's release and objects, if the cluster has ever had it. */
  readonly podIdentityWebhook?: string;
  /** The addresses that the computer on which Keelson runs counts as having. */
  readonly computer: readonly string[];
  /** The addresses outside the cluster from which a drill can connect. */
  readonly clients: readonly string[];
  /** The directories of the node image's layers. */
  readonly layers: { readonly system: string; readonly baked: string; readonly edge: string };
  /** The CNI plugins and kube-proxy, which stand in for Cilium. */
  readonly network: { readonly plugins: string; readonly proxy: string };
  readonly ca: KeyPair;
  /** Every host name that the lab serves, with its certificate. */
  readonly hosts: Readonly<Record<string, KeyPair>>;
  /** The host names whose requests are forwarded to the emulator. */
  readonly awsHosts: readonly string[];
  /** The directories that the lab serves, by URL prefix. Each prefix ends in a slash. */
  readonly folders: Readonly<Record<string, string>>;
  /** The single files that the lab serves, by URL. */
  readonly files: Readonly<Record<string, string>>;
  /** The registry's images, by `host/repository:tag`, or by `host/repository` to match any tag. */
  readonly images: Readonly<Record<string, ContainerImage>>;
  /** The release that the control plane runs. */
  readonly kubernetes?: string;
  /** The version of the programs that stand in for each Kubernetes version. */
  readonly builds?: Readonly<Record<string, string>>;
}
