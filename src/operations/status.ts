import { named } from "../cluster/addons/release.js";
import type { AwsCluster, Cluster } from "../cluster/model.js";
import { BACKUP_OBJECT } from "../cluster/names.js";
import type { Project } from "../config/load.js";
import type { World, WorldOptions } from "../engine/world.js";
import { messageOf } from "../errors.js";
import { describeLagging } from "../kubernetes/addons/await.js";
import { addressOf } from "../kubernetes/addons/compare.js";
import { liveExpiries, memberExpiries, storedExpiries } from "../kubernetes/addons/expiries.js";
import { unready } from "../kubernetes/manifests/objects.js";
import { describeHolder, readHolder } from "../state/run-lock.js";
import { notUp } from "../targets/aws/connect.js";
import { AwsSession } from "../targets/aws/context.js";
import { Site } from "../targets/aws/edges/pair.js";
import { inspectEdge } from "../targets/aws/edges/status.js";
import { describeAddon } from "../targets/aws/eks/addons.js";
import { describeMachine, type GroupStatus, rollCall } from "../targets/aws/instances.js";
import { withAnySession } from "../targets/index.js";
import { guestRollCall } from "../targets/talos/status.js";
import { Eks } from "../tools/aws/eks.js";
import { Instances } from "../tools/aws/instances.js";
import { type Installed, installedReleases } from "../tools/helm-releases.js";
import { expiryOf, type KubernetesApi, type Node } from "../tools/kubernetes.js";
import { laggingWorkloads } from "../tools/workloads.js";
import { counted, listOf } from "../words.js";

export interface LayerStatus {
  readonly id: "machines" | "api" | "nodes" | "charts" | "edges" | "backups" | "certificates";
  /** `skipped` could not be judged, and says why. */
  readonly status: "healthy" | "unhealthy" | "skipped";
  readonly detail: string;
}

export interface CertificateStatus {
  readonly name: string;
  readonly notAfter: string;
  readonly daysLeft: number;
}

export interface Status {
  /** No layer is unhealthy. */
  readonly ok: boolean;
  readonly name: string;
  readonly layers: readonly LayerStatus[];
  /** On EKS it has no machines. */
  readonly controlPlane: GroupStatus;
  readonly pools: readonly GroupStatus[];
  readonly certificates: readonly CertificateStatus[];
  /** Who is working on the cluster, if anyone. */
  readonly lockedBy?: string;
}

const DAY = 86_400_000;
const FEWEST_DAYS = 14;

/** The health of every layer. It takes no lock and changes nothing. */
export async function status(project: Project, options: WorldOptions = {}): Promise<Status> {
  return withAnySession(project, options, async (session) => {
    const cluster = session.written;
    const onAws = session instanceof AwsSession;
    await session.open();
    if (!session.record) throw notUp(session);
    const [seen, holder, edges, addons] = await Promise.all([
      session.connection().then((found) => observe(found?.api, cluster)),
      readHolder(session.store),
      onAws ? judgeEdges(session) : [],
      onAws && cluster.eks ? addonFaults(session, cluster) : [],
    ]);
    const { controlPlane, pools } = onAws
      ? rollCall(session.written, await new Instances(session.aws).of(cluster.name, session.owner), seen.nodes)
      : await guestRollCall(session, seen.nodes);
    const groups = [controlPlane, ...pools];
    const machines = groups.flatMap(({ instances }) => instances);
    const expiries = { ...storedExpiries(cluster, session.record), ...seen.expiries };
    const certificates = Object.entries(expiries).map(([name, end]) => {
      return { name, notAfter: end.toISOString(), daysLeft: Math.floor((end.getTime() - Date.now()) / DAY) };
    });
    const { lacking } = session.world.machines;
    const unseen = lacking.nodes ?? (seen.fault && "The API does not answer");
    const layers: LayerStatus[] = [
      lacking.guests
        ? skip("machines", lacking.guests)
        : judge("machines", machineFaults(groups), `${machines.length} running`),
      lacking.api ? skip("api", lacking.api) : judge("api", seen.fault ? [seen.fault] : [], `ready at ${seen.url}`),
      unseen ? skip("nodes", unseen) : judge("nodes", nodeFaults(groups), "all Ready"),
      seen.fault ? skip("charts", "The API does not answer") : judgeCharts(cluster, seen, session.world, addons),
      ...edges,
      ...(onAws ? await judgeBackups(session) : []),
      judgeCertificates(certificates),
    ];
    const ok = layers.every((layer) => layer.status !== "unhealthy");
    return {
      ok,
      name: cluster.name,
      layers,
      controlPlane,
      pools,
      certificates,
      lockedBy: holder && describeHolder(holder),
    };
  });
}

interface Observation {
  url?: string;
  fault?: string;
  nodes: Node[];
  installed?: Installed[];
  /** Workloads that have not rolled out, with what explains that. */
  trouble?: string[];
  expiries: Record<string, Date>;
}

async function observe(api: KubernetesApi | undefined, { releases, manifests }: Cluster): Promise<Observation> {
  if (!api) return { fault: "The control plane has published no credentials", nodes: [], expiries: {} };
  const { credentials, address } = api.access;
  const expiries = {
    "Kubernetes CA": expiryOf(credentials.ca),
    ...(credentials.cert && { "admin client": expiryOf(credentials.cert) }),
  };
  try {
    const [server, nodes, installed] = await Promise.all([api.probe(), api.nodes(), installedReleases(api)]);
    const trouble = await describeLagging(api, await laggingWorkloads(api, releases));
    for (const manifest of manifests) trouble.push(...(await unready(api, manifest, true)));
    return {
      url: `https://${address.host}:${address.port}`,
      nodes,
      installed,
      trouble,
      expiries: { ...expiries, "API server": server, ...memberExpiries(nodes), ...(await liveExpiries(api)) },
    };
  } catch (error) {
    return { fault: messageOf(error), nodes: [], expiries };
  }
}

function judge(id: LayerStatus["id"], faults: readonly string[], otherwise: string): LayerStatus {
  return { id, status: faults.length > 0 ? "unhealthy" : "healthy", detail: faults.join("\n") || otherwise };
}

function skip(id: LayerStatus["id"], detail: string): LayerStatus {
  return { id, status: "skipped", detail };
}

function machineFaults(groups: readonly GroupStatus[]): string[] {
  return groups.flatMap(({ name, min, instances }) => {
    const running = instances.filter(({ state }) => state === "running").length;
    return running < min ? [`${name} has ${running} of ${counted(min, "machine")} running`] : [];
  });
}

function nodeFaults(groups: readonly GroupStatus[]): string[] {
  const words = {
    absent: "has not joined",
    booting: "is still booting",
    failed: "failed to boot",
    joined: "is not Ready",
  };
  return groups
    .flatMap(({ instances }) => instances)
    .filter(({ node, ready }) => node !== "joined" || !ready)
    .map(
      (machine) => `${describeMachine(machine)} ${words[machine.node]}${machine.reason ? `: ${machine.reason}` : ""}`,
    );
}

function judgeCharts(
  { releases }: Cluster,
  { installed = [], trouble = [] }: Observation,
  world: World,
  addons: readonly string[],
): LayerStatus {
  const states = releases.map((release) => {
    return { name: release.name, state: installed.find((one) => addressOf(one) === addressOf(release))?.status };
  });
  const absent = states.filter(({ state }) => state === undefined).map(({ name }) => name);
  const faults = [
    ...states.flatMap(({ name, state = "deployed" }) => (state === "deployed" ? [] : [`${name} is ${state}`])),
    ...(world.chartsOptional ? [] : absent.map((name) => `${name} is not installed`)),
    ...(world.machines.lacking.images ? [] : trouble),
    ...addons,
  ];
  if (faults.length === 0 && absent.length > 0) return skip("charts", `Not installed: ${listOf(absent)}`);
  return judge("charts", faults, `${counted(releases.length, "release")} deployed`);
}

async function addonFaults({ aws }: AwsSession, { name, eks }: AwsCluster): Promise<string[]> {
  const installed = await new Eks(aws, name).addons();
  return (eks?.addons ?? []).flatMap((wanted) => {
    const addon = named(installed, wanted.name);
    if (!addon) return [`the add-on ${wanted.name} is not installed`];
    return addon.status === "ACTIVE" ? [] : [describeAddon(addon)];
  });
}

async function judgeEdges(session: AwsSession): Promise<LayerStatus[]> {
  const cluster = session.asBuilt();
  const { edges: lacking } = session.world.machines.lacking;
  if (cluster.edges.length === 0) return [];
  if (lacking) return [skip("edges", lacking)];
  const edges = await Promise.all(cluster.edges.map((edge) => inspectEdge(new Site(session, cluster, edge))));
  const served = edges.map(({ name, publicAddress, holder }) => `${name} at ${publicAddress}, on ${holder}`);
  return [
    judge(
      "edges",
      edges.flatMap(({ faults }) => faults),
      served.join("\n"),
    ),
  ];
}

/** One that is missed is no fault yet. */
async function judgeBackups({ written, backupBucket: bucket, world }: AwsSession): Promise<LayerStatus[]> {
  if (written.eks) return [];
  const { everySeconds } = written.backups;
  const obstacle = world.machines.lacking.nodes ?? (everySeconds === 0 ? "There is no schedule" : undefined);
  if (obstacle) return [skip("backups", obstacle)];
  const [[newest], [settings]] = await Promise.all([
    bucket.versions(BACKUP_OBJECT.snapshots),
    bucket.versions(BACKUP_OBJECT.settings),
  ]);
  const since = Math.max(...[newest, settings].map((one) => one?.time.getTime() ?? 0));
  const detail = newest ? `the newest is from ${newest.time.toISOString()}` : "none has been taken yet";
  const overdue = Date.now() - since > 2 * everySeconds * 1000 + 15 * 60_000;
  return [
    judge("backups", overdue ? [`${detail}. See \`journalctl -u keelson-maintain\` on a control plane.`] : [], detail),
  ];
}

function judgeCertificates(certificates: readonly CertificateStatus[]): LayerStatus {
  if (certificates.length === 0) return skip("certificates", "None is published");
  const faults = certificates.flatMap(({ name, daysLeft }) =>
    daysLeft < FEWEST_DAYS
      ? [`${name} ${daysLeft < 0 ? "has expired" : `expires in ${counted(daysLeft, "day")}`}`]
      : [],
  );
  const soonest = Math.min(...certificates.map(({ daysLeft }) => daysLeft));
  return judge("certificates", faults, `the first expires in ${counted(soonest, "day")}`);
}
