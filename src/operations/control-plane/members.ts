/** What kubeadm's control planes run, held against the file. */
import type { AwsCluster, KubeadmCluster } from "../../cluster/model.js";
import { KeelsonError } from "../../errors.js";
import { memberAddress } from "../../render/aws/control-plane.js";
import { initConfiguration, patchFiles } from "../../render/boot/kubeadm.js";
import { Version } from "../../spec/version.js";
import type { MemberRecord } from "../../state/record.js";
import { sha256 } from "../../tools/digest.js";
import type { AwsSession } from "../aws-session.js";
import type { Change } from "../events.js";
import { isMadeAnew } from "../steps/weigh-plan.js";

export function wantedOf(cluster: KubeadmCluster): MemberRecord {
  const [, configuration] = initConfiguration({ ...cluster, version: new Version(1, 0, 0) });
  const settings = sha256(JSON.stringify([configuration, patchFiles(cluster, cluster.controlPlane)])).slice(0, 16);
  return { version: String(cluster.version), kubelet: String(cluster.version), settings };
}

export interface MemberPlan {
  /** What each runs once the apply has made the new ones, by address. */
  readonly members: Record<string, MemberRecord> | undefined;
  readonly changes: Change[];
  /** A member is missing, so the others can change only after the apply has replaced it. */
  readonly late: boolean;
}

export function planMembers(
  { record, pins }: AwsSession,
  cluster: AwsCluster,
  infrastructure: readonly Change[],
  founded: boolean,
): MemberPlan {
  if (cluster.distribution !== "kubeadm") return { members: undefined, changes: [], late: false };
  const wanted = wantedOf(cluster);
  const pinned = String(pins?.kubernetes ?? cluster.version);
  const addresses = cluster.controlPlane.members.map(({ number }) => memberAddress(number).source);
  const held = new Map(
    addresses
      .filter((address) => founded && !isMadeAnew(address, infrastructure))
      .map((address) => [address, record?.members?.[address] ?? { ...wanted, version: pinned, kubelet: pinned }]),
  );
  const [late, running] = [held.size < addresses.length, [...held.values()]];
  if (late && running[0] && !running.some(({ version }) => version === wanted.version))
    throw new KeelsonError(
      "A new control plane cannot join with a newer Kubernetes than the others run",
      `Write kubernetes.version ${running[0].version} and run \`keelson up\`. Then upgrade.`,
    );
  // A new one takes its settings from the cluster.
  const newcomer = {
    ...wanted,
    settings: running.find(({ settings }) => settings !== wanted.settings)?.settings ?? wanted.settings,
  };
  const members = addresses.map((address) => [address, held.get(address) ?? newcomer] as const);
  const changes = members.flatMap(([, { kubelet, settings }], index): Change[] => {
    const attributes = [
      ...(kubelet === wanted.kubelet ? [] : [`upgrades Kubernetes from ${kubelet} to ${wanted.version}`]),
      ...(settings === wanted.settings ? [] : ["restarts with new settings of kubeadm"]),
    ];
    return attributes.length > 0 ? [{ address: `control-plane.${index + 1}`, action: "update", attributes }] : [];
  });
  return { members: Object.fromEntries(members), changes, late };
}
