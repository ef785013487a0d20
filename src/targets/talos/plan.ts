import { compile, InvalidClusterError, isError } from "../../checks/compile.js";
import { applyRules, inFileOrder } from "../../checks/diagnose.js";
import { hostRules } from "../../checks/talos/host.js";
import { RELEASE } from "../../cluster/addons/release.js";
import { nodesOf, type TalosCluster, type TalosNode } from "../../cluster/talos/model.js";
import { installerOf } from "../../cluster/talos/names.js";
import { resolveTalos, talosPinsOf } from "../../cluster/talos/resolve.js";
import type { Diagnostic } from "../../config/diagnostic.js";
import type { TalosLock } from "../../config/lock.js";
import { Version } from "../../config/version.js";
import type { Change, Plan } from "../../engine/events.js";
import { chooseLock, nextLock, pinCharts, refuseImpossibleChanges, refuseVersionJump } from "../../engine/lock-file.js";
import { KeelsonError, messageOf } from "../../errors.js";
import { printYaml } from "../../format/yaml.js";
import { Addons } from "../../kubernetes/addons/addons.js";
import { nodePatch } from "../../render/talos/patch.js";
import { sha256 } from "../../tools/digest.js";
import { hostFacts } from "../../tools/libvirt/facts.js";
import type { Survey } from "../../tools/libvirt/survey.js";
import type { DiskImage } from "../../tools/talos/images.js";
import { summarise } from "../aws/infrastructure/apply.js";
import { DEFAULT_TIMEOUT, type Preferences } from "../aws/plan.js";
import type { TalosSession } from "./context.js";
import { lacksRoot, needsImage, planMachines, refuseLostEtcd } from "./libvirt/plan.js";

export interface PreparedTalos {
  readonly cluster: TalosCluster;
  readonly lock: string;
  readonly secrets: string;
  /** By node. They hold the secrets. */
  readonly configurations: ReadonlyMap<string, string>;
  /** Absent when no disk is to be made from it. */
  readonly image: DiskImage | undefined;
  readonly addons: Addons;
  readonly plan: Plan;
}

/** The steps that `plan` and `up` share. They change nothing on the host. */
export async function prepareTalos(
  session: TalosSession,
  command: "plan" | "up",
  { update = false, timeoutSeconds = DEFAULT_TIMEOUT }: Preferences,
  restoredSecrets?: string,
): Promise<PreparedTalos> {
  const { run, project, world } = session;
  const { cluster, lock, charts, image, found } = await run.step(
    "state",
    "Open the state and fetch the image",
    async () => {
      await session.openToChange(command);
      const held = await chooseLock(session);
      const { spec } = compile({ ...project, lock: held });
      const unpinned = resolveTalos(spec, project.attachments, held, update);
      if (session.pins) refuseImpossible(session, unpinned, session.pins);
      const found = await session.survey(unpinned);
      if (found) refuseUnfitHost(session, await judgeHost(session, unpinned, found));

      const { charts, pins } = await pinCharts(session, unpinned.releases, update);
      const schematic = unpinned.talos.schematic ?? (await world.guests.images.schematic(unpinned.talos));
      const talos = { ...unpinned.talos, schematic, digest: update ? undefined : unpinned.talos.digest };
      const needed = !talos.digest || (found && needsImage(session, unpinned, found));
      if (needed) run.emit({ type: "waiting", message: `Fetching Talos ${talos.version}` });
      const image = needed ? await world.guests.images.obtain(talos, project.folder) : undefined;
      const pinned = { ...unpinned, talos: { ...talos, digest: image?.digest ?? talos.digest } };
      const cluster = resolveTalos(spec, project.attachments, { ...talosPinsOf(pinned, 0), charts: pins });
      return { cluster, lock: nextLock(held, talosPinsOf(cluster, 0)), charts, image, found };
    },
  );

  return run.step("plan", "Plan", async (remarks) => {
    refuseLostEtcd(session, cluster, found);
    const machines = found ? planMachines(session, cluster, found) : [];
    const addons = new Addons(session, cluster, charts, timeoutSeconds);
    await addons.plan(session.record?.founded ?? false);
    const secrets = session.record
      ? session.talos.secrets
      : (restoredSecrets ?? (await (await session.generator()).secrets()));
    const configurations = await configure(session, cluster, secrets, addons);
    const changes = [...machines, ...planNodes(session, cluster, configurations, found), ...addons.changes];
    const recoverFrom = session.record?.talos?.recoverFrom;
    if (recoverFrom)
      changes.push({ address: "etcd", action: "replace", attributes: [`from the backup ${recoverFrom}`] });
    remarks.detail = summarise(changes);
    const plan = { where: session.where, changed: changes.length > 0, changes, notes: addons.notes };
    return { cluster, lock, secrets, configurations, image, addons, plan };
  });
}

export async function judgeHost(session: TalosSession, cluster: TalosCluster, found: Survey): Promise<Diagnostic[]> {
  const { project, world } = session;
  const facts = world.guests.judge(
    await hostFacts(session.virsh, cluster, found, await world.guests.ownComputer(cluster)),
  );
  return project.content
    ? inFileOrder([...applyRules(hostRules, { spec: project.content.spec, cluster, facts }, project)])
    : [];
}

function refuseUnfitHost({ project, run }: TalosSession, diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.some(isError)) throw new InvalidClusterError(project.file, diagnostics);
  run.emit({ type: "warnings", diagnostics });
}

function refuseImpossible(session: TalosSession, cluster: TalosCluster, pins: TalosLock): void {
  refuseImpossibleChanges(cluster, pins, [
    ["controlPlane.vip", pins.vip, cluster.api.vip],
    ["libvirt.bridge", pins.bridge, cluster.network.bridge],
    ["libvirt.bridge.gateway", pins.gateway, cluster.network.gateway],
    ["libvirt.storagePool", pins.storagePool, cluster.libvirt.storagePool],
  ]);
  const { nodes, kubernetes } = session.talos;
  const since = (key: string, text: string | undefined, now: Version): void => {
    const was = Version.parse(text ?? "");
    if (was instanceof Version) refuseVersionJump(key, was, now);
  };
  since("kubernetes.version", kubernetes, cluster.version);
  for (const [name, { installer, address }] of Object.entries(nodes)) {
    since("talos.version", installer?.split(":").at(-1), cluster.talos.version);
    const heir = nodesOf(cluster).find((node) => node.address === address && node.name !== name);
    if (heir) {
      const message = `${name} is still being removed, and ${heir.name} would get its address`;
      throw new KeelsonError(message, "Let `keelson up` finish that removal before you add nodes.");
    }
  }
}

/** Each node's configuration, as talosctl has generated and validated it. */
async function configure(
  session: TalosSession,
  cluster: TalosCluster,
  secrets: string,
  addons: Addons,
): Promise<Map<string, string>> {
  const generator = await session.generator();
  const rendered = cluster.inline ? await addons.manifests([RELEASE.cilium, RELEASE.addresses]) : [];
  // `upgrade-k8s` updates every inline object, and a Job refuses that. Helm makes Hubble's.
  const inlineManifests = rendered.map(({ name, contents }) => {
    const documents = contents.split(/^(?=---$)/m).filter((document) => !/^kind: Job$/m.test(document));
    return { name, contents: documents.join("") };
  });
  const inline = inlineManifests.length > 0 ? [printYaml({ cluster: { inlineManifests } })] : [];
  const configurations = new Map<string, string>();
  for (const node of nodesOf(cluster)) {
    const { role, patches } = node.group;
    const own = [nodePatch(cluster, node), ...(role === "worker" ? [] : inline)];
    try {
      const texts = [...own, ...patches.map(({ text }) => text).filter((text) => /^\s*[^#\s-]/m.test(text))];
      const configuration = await generator.configuration(cluster, secrets, node, texts);
      await generator.validate(configuration);
      configurations.set(node.name, configuration);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      const hint = `Correct talos.patches or ${node.group.path.join(".")}.patches.`;
      throw new KeelsonError(`The configuration of ${node.name} is not valid. ${messageOf(error)}`, hint);
    }
  }
  return configurations;
}

function planNodes(
  session: TalosSession,
  cluster: TalosCluster,
  configurations: ReadonlyMap<string, string>,
  found: Survey | undefined,
): Change[] {
  const { nodes: held = {}, kubernetes } = session.record?.talos ?? {};
  const planNode = (node: TalosNode): Change[] => {
    const address = `node.${node.name}`;
    const { configuration, installer } = held[node.name] ?? {};
    if (!configuration || lacksRoot(cluster, node, found)) return [{ address, action: "create" }];
    const attributes = [
      ...(installer === installerOf(cluster.talos)
        ? []
        : [`the image of Talos ${cluster.talos.version}, with a restart`]),
      ...(!kubernetes || kubernetes === String(cluster.version)
        ? []
        : [`Kubernetes ${kubernetes} to ${cluster.version}`]),
      ...(configuration === sha256(configurations.get(node.name) ?? "") ? [] : ["configuration"]),
    ];
    return attributes.length > 0 ? [{ address, action: "update", attributes }] : [];
  };
  const leaving = Object.entries(held).filter(([name]) => !configurations.has(name));
  return [
    ...nodesOf(cluster).flatMap(planNode),
    ...leaving.map(([name, { controlPlane }]): Change => {
      return {
        address: `node.${name}`,
        action: "delete",
        attributes: ["drained", ...(controlPlane ? ["taken out of etcd"] : [])],
      };
    }),
  ];
}
