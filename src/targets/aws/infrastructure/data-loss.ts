import { createHash } from "node:crypto";
import type { AwsCluster } from "../../../cluster/model.js";
import { NOT_FOUNDED } from "../../../cluster/names.js";
import { Version } from "../../../config/version.js";
import type { Change } from "../../../engine/events.js";
import { balancerAddress } from "../../../render/aws/api.js";
import { memberAddress } from "../../../render/aws/control-plane.js";
import { EKS_CLUSTER } from "../../../render/aws/eks.js";
import { EKS_KEY } from "../../../render/aws/iam.js";
import { userData } from "../../../render/boot/user-data.js";
import { Parameters } from "../../../tools/aws/parameters.js";
import type { AwsSession } from "../context.js";

export const isMember = (address: string): boolean => address.startsWith("aws_instance.control_plane_");
export const holdsEtcd = (address: string): boolean => isMember(address) || address === EKS_CLUSTER.source;
const ends = ({ action }: Change): boolean => action === "replace" || action === "delete";

const replacesLost = ({ address, action, drift }: Change): boolean =>
  isMember(address) && action === "create" && !!drift;

const restartsMember = ({ address, action, attributes }: Change): boolean =>
  isMember(address) && action === "update" && !!attributes?.includes("instance_type");

/** Whether the API gets or loses a public name, which its certificate must then follow. */
export const renamesApi = ({ address, action, attributes }: Change): boolean =>
  address === balancerAddress("public").source
    ? action !== "update" && action !== "adopt"
    : address === "aws_ssm_parameter.endpoint" && !!attributes?.includes("value");

/** Rules that let somebody in, such as whoever runs this `up`. */
export const admits = ({ address, action }: Change): boolean =>
  action === "create" && address.startsWith("aws_vpc_security_group_ingress_rule.api_");

/** The addresses that the apply leaves for later. */
export interface Held {
  /** Control planes that OpenTofu would stop all at once. */
  readonly restarts: readonly string[];
  /** Old nodes need their roles, subnets and routes until they are drained. */
  readonly deletions: readonly string[];
}

export function holdBack(changes: readonly Change[], founded: boolean, rolls: boolean): Held {
  // The successor of one of these could not be made beside it.
  const mayClash = /^aws_eks_(pod_identity_association\.|\w+\.access_)/;
  const deletions = changes.filter(({ action, address }) => rolls && action === "delete" && !mayClash.test(address));
  const restarts = changes.filter((change) => founded && restartsMember(change));
  return { restarts: restarts.map(({ address }) => address), deletions: deletions.map(({ address }) => address) };
}

/** Whether there is a Kubernetes cluster, and so something to lose. A killed `up` may not have recorded that. */
export async function isFounded(session: AwsSession, { names, eks }: AwsCluster): Promise<boolean> {
  if (!session.record || session.record.founded) return session.record !== undefined;
  // Nobody has used one whose creation was cut short, and OpenTofu will make it again.
  if (eks) return false;
  return ((await new Parameters(session.aws).get(names.founderParameter)) ?? NOT_FOUNDED) !== NOT_FOUNDED;
}

/** How many members etcd had at the last `up`. */
export function memberCount({ record }: AwsSession): number {
  return Object.keys(record?.bootDigests ?? {}).length;
}

export const keepsMajority = (lost: number, members: number): boolean => lost * 2 < members;

/** Marks the changes that a running cluster would not survive whole. */
export function markLosses(changes: readonly Change[], members: number): Change[] {
  const missing = changes.filter((change) => isMember(change.address) && (ends(change) || replacesLost(change)));
  const survives = keepsMajority(missing.filter(({ unfinished }) => !unfinished).length, members);
  const lossOf = (change: Change): string | undefined => {
    const { address, action } = change;
    if (missing.includes(change)) {
      if (action === "delete") return "an etcd member. Take it out with `etcdctl member remove`";
      return replacesLost(change) && survives ? undefined : "an etcd member";
    }
    if (address === EKS_CLUSTER.source && action !== "update" && action !== "adopt") return "all of the cluster's data";
    if (address === EKS_KEY.source && action !== "update" && action !== "adopt")
      return "the key of the cluster's secrets";
    if (/^aws_eip\.edge_\w+_floating$/.test(address) && action === "replace") return "the edge's public address";
    if (address === balancerAddress("internal").source && (ends(change) || action === "create")) {
      return "the API's internal name, which every node and certificate holds";
    }
    if (address === balancerAddress("public").source && (ends(change) || (action === "create" && change.drift))) {
      return "the API's public name, which every kubeconfig holds";
    }
    return undefined;
  };
  return changes.map((change) => {
    const loses = lossOf(change);
    return loses ? { ...change, loses } : change;
  });
}

/** For each member, a digest of what OpenTofu is told to ignore. */
export function bootDigests(cluster: AwsCluster): Record<string, string> {
  if (cluster.eks) return {};
  // Less what `up` changes in place.
  const version = new Version(1, 0, 0);
  const controlPlane = { ...cluster.controlPlane, kubeletVersion: version, kubelet: {} };
  const lasting = { ...cluster, controlPlane, version, patches: [], api: { ...cluster.api, names: [] } };
  return Object.fromEntries(
    controlPlane.members.map(({ number }) => {
      const settings = [controlPlane.image.id, controlPlane.keyName, userData(lasting, controlPlane, number)];
      return [memberAddress(number).source, createHash("sha256").update(JSON.stringify(settings)).digest("hex")];
    }),
  );
}

export function isMadeAnew(address: string, changes: readonly Change[]): boolean {
  return changes.some((change) => change.address === address && ["create", "replace"].includes(change.action));
}

/** What the list of changes does not say. */
export function notesOn({ record }: AwsSession, cluster: AwsCluster, changes: readonly Change[]): string[] {
  const outdated = Object.entries(bootDigests(cluster)).some(
    ([address, digest]) => (record?.bootDigests[address] ?? digest) !== digest && !isMadeAnew(address, changes),
  );
  const restarted = changes.filter(restartsMember).length;
  const notes: [boolean, string][] = [
    [
      changes.some((change) => replacesLost(change) && !change.loses) && !!record?.founded,
      "A control plane is gone. Its replacement takes it out of etcd, and joins the others.",
    ],
    [restarted === 1, "The control plane restarts to change its type. Without others, the API is down meanwhile."],
    [restarted > 1, "The control planes restart one at a time to change their type."],
    [
      changes.some(({ address }) => address.startsWith("pool.")),
      "Nodes go one at a time, each after any replacement is Ready. Their pods are evicted, and what they kept on the node's disk is lost.",
    ],
    [
      changes.some(({ address, drift }) => address.startsWith("control-plane.") && !drift),
      `A backup is taken first. ${cluster.controlPlane?.members.length === 1 ? "The API is down for about a minute, and pods keep running." : "The control planes change one at a time."}`,
    ],
    [
      outdated,
      "The control plane's image, keys or boot settings differ from those it was made with. Its machines keep theirs, because they hold etcd.",
    ],
  ];
  return notes.flatMap(([applies, note]) => (applies ? [note] : []));
}
