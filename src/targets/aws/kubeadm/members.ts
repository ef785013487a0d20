/** What kubeadm's control planes run, held against the file. */
import type { AwsCluster, KubeadmCluster } from "../../../cluster/model.js";
import { Version } from "../../../config/version.js";
import type { Change } from "../../../engine/events.js";
import { KeelsonError } from "../../../errors.js";
import { memberAddress } from "../../../render/aws/control-plane.js";
import { initConfiguration, patchFiles } from "../../../render/boot/kubeadm.js";
import type { MemberRecord } from "../../../state/record.js";
import { Instances, type Machine } from "../../../tools/aws/instances.js";
import { sha256 } from "../../../tools/digest.js";
import type { AwsSession } from "../context.js";
import { isMadeAnew, renamesApi } from "../infrastructure/data-loss.js";

/** The settings of a member that are as no file says. */
export const CHANGING = "changing";

export function wantedOf(cluster: KubeadmCluster): MemberRecord {
  const [, configuration] = initConfiguration({ ...cluster, version: new Version(1, 0, 0) });
  const settings = sha256(JSON.stringify([configuration, patchFiles(cluster, cluster.controlPlane)])).slice(0, 16);
  return { version: String(cluster.version), kubelet: String(cluster.version), settings };
}

export interface MemberPlan {
  /** What each runs once the apply has made the new ones, by address. */
  readonly members: Record<string, MemberRecord> | undefined;
  readonly changes: Change[];
  /**
   * They change before the apply. But they need it first when it gives the API a name, and also the API's answer when
   * it replaces a member.
   */
  readonly after: "plan" | "apply" | "api";
}

/** Those that a person has stopped, or an OpenTofu that was killed while it changed their type. */
export async function findStopped({ aws, owner }: AwsSession, { name }: AwsCluster): Promise<Machine[]> {
  return (await new Instances(aws).of(name, owner)).filter(({ member, state }) => member && state.startsWith("stop"));
}

export function planMembers(
  { record, pins }: AwsSession,
  cluster: AwsCluster,
  infrastructure: readonly Change[],
  founded: boolean,
): MemberPlan {
  if (cluster.distribution !== "kubeadm") return { members: undefined, changes: [], after: "plan" };
  const renamed = infrastructure.some(renamesApi);
  const wanted = wantedOf(cluster);
  const pinned = String(pins?.kubernetes ?? cluster.version);
  const addresses = cluster.controlPlane.members.map(({ number }) => memberAddress(number).source);
  const held = new Map(
    addresses
      .filter((address) => founded && !isMadeAnew(address, infrastructure))
      .map((address) => {
        const member = record?.members?.[address] ?? { ...wanted, version: pinned, kubelet: pinned };
        return [address, renamed ? { ...member, settings: CHANGING } : member];
      }),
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
  return { members: Object.fromEntries(members), changes, after: late ? "api" : renamed ? "apply" : "plan" };
}
