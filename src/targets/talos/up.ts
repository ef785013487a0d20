import { nodesOf, type TalosCluster } from "../../cluster/talos/model.js";
import { imageVolumeOf } from "../../cluster/talos/names.js";
import { askFirst } from "../../engine/execute.js";
import { writeLock } from "../../engine/lock-file.js";
import { KeelsonError } from "../../errors.js";
import { isReady } from "../../kubernetes/drain.js";
import type { UpOptions, UpResult } from "../../operations/up.js";
import { RECORD_FORMAT } from "../../state/record.js";
import { credentialsOf, expiryOf, type KubernetesApi } from "../../tools/kubernetes.js";
import { explainTrouble } from "../../tools/workloads.js";
import { counted, listOf } from "../../words.js";
import { refuseLosses } from "../aws/commit.js";
import { DEFAULT_TIMEOUT } from "../aws/plan.js";
import type { TalosSession } from "./context.js";
import { Machines } from "./libvirt/machines.js";
import { volumesOf } from "./libvirt/plan.js";
import { Nodes } from "./nodes.js";
import { type PreparedTalos, prepareTalos } from "./plan.js";

/** The administrator's certificate lasts a year. */
const RENEW_WITHIN = 300 * 86_400_000;

/** A backup to start from, and the secrets that belong to it. */
export interface Recovery {
  readonly secrets: string;
  readonly file: string;
}

export async function upOnLibvirt(session: TalosSession, options: UpOptions, recovery?: Recovery): Promise<UpResult> {
  const { run } = session;
  const prepared = await prepareTalos(session, "up", options, recovery?.secrets);
  const { cluster, plan, addons, configurations } = prepared;
  const seconds = options.timeoutSeconds ?? DEFAULT_TIMEOUT;

  run.emit({ type: "plan", plan });
  if (!options.allowDataLoss) refuseLosses(plan);
  await askFirst(run, plan, options);
  await commit(session, prepared, recovery);

  const { lacking } = session.world.machines;
  const machines = lacking.guests ? undefined : new Machines(session, cluster, prepared.image);
  const nodes = new Nodes(session, cluster, machines, seconds);
  await run.stepUnless(lacking.guests, "apply", "Make the machines", async () => machines?.create());
  await run.step("talos", "Configure the control plane", async () => {
    await nodes.etcd.wipe();
    await nodes.resume(({ name }) => plan.changes.some(({ address }) => address.split(".").includes(name)));
    await nodes.resize();
    await nodes.upgrade();
    await nodes.configure("control-plane", configurations);
  });
  await run.step("api", "Wait for the API", async (remarks) => {
    if (await nodes.etcd.bootstrap(cluster.controlPlane.members[0]?.address ?? ""))
      remarks.detail = "etcd is bootstrapped";
    await awaitApi(session, seconds);
  });
  // A worker's own API needs a certificate from a control plane that runs.
  await run.step("workers", "Configure the workers", async () => {
    await nodes.configure("worker", configurations);
    await nodes.resume();
  });
  await run.step("network", "Install the network", async (remarks) => {
    await addons.applyNetwork();
    remarks.leftOut = addons.missing("network");
  });
  await run.stepUnless(lacking.nodes, "nodes", "Wait for the nodes", async (remarks) => {
    remarks.detail = `${counted(await awaitNodes(session, cluster, seconds), "node")} Ready`;
  });
  if (plan.changes.some(({ address, action }) => action === "delete" && /^(node|domain|volume)\./.test(address))) {
    await run.step("shrink", "Remove nodes and disks", async () => {
      await nodes.remove();
      await machines?.prune();
    });
  }
  await run.step("charts", "Install the other charts", async (remarks) => {
    await addons.applyWorkloads();
    remarks.leftOut = addons.missing("workloads");
  });
  return { ...plan, steps: run.steps };
}

/** Writes the lock file and the record first, so that nothing exists of which they do not know. */
async function commit(
  session: TalosSession,
  { cluster, lock, secrets, addons }: PreparedTalos,
  recovery: Recovery | undefined,
): Promise<void> {
  await writeLock(session, lock);
  const held = session.record?.talos ?? { secrets, nodes: {}, volumes: [], uploaded: [], recoverFrom: recovery?.file };
  const wanted = nodesOf(cluster);
  const nodes = wanted.map(({ name, address, group }) => {
    return [name, { ...held.nodes[name], address, controlPlane: group.role === "control-plane" }] as const;
  });
  const disks = wanted.flatMap((node) => volumesOf(cluster, node).map(({ name }) => name));
  const volumes = [...new Set([...held.volumes, imageVolumeOf(cluster.name, cluster.talos.digest), ...disks])];
  await session.save({
    ...(session.record ?? { format: RECORD_FORMAT, owner: session.owner, founded: false, bootDigests: {} }),
    account: session.host,
    lock,
    ...addons.certificates,
    talos: { ...held, nodes: { ...held.nodes, ...Object.fromEntries(nodes) }, volumes },
  });
}

/** Only for the API: no node is Ready before Cilium. */
async function awaitApi(session: TalosSession, seconds: number): Promise<KubernetesApi> {
  const { cert } = session.talos.kubeconfig ? credentialsOf(session.talos.kubeconfig) : {};
  if (!cert || expiryOf(cert).getTime() - Date.now() < RENEW_WITHIN) {
    const { address } = await session.until("etcd", seconds, () => session.findEtcd());
    const talos = await session.nodes();
    const runs = await talos.version(address);
    if (runs && runs !== String(session.pins?.talos))
      session.run.notify(`The nodes run Talos ${runs}, and talos.version says ${session.pins?.talos}.`);
    await session.remember({
      kubeconfig: await session.until("a kubeconfig", seconds, () => talos.kubeconfig(address)),
    });
  }
  const api = await session.until(`the API at ${session.pins?.vip}`, seconds, async () => {
    const { api } = (await session.connection()) ?? {};
    return (await api?.probe()) && api;
  });
  const { record, talos, pins } = session;
  if (record)
    await session.save({ ...record, founded: true, talos: { kubernetes: String(pins?.kubernetes), ...talos } });
  return api;
}

async function awaitNodes(session: TalosSession, cluster: TalosCluster, seconds: number): Promise<number> {
  const names = nodesOf(cluster).map(({ name }) => name);
  return session.until("the nodes", seconds, async () => {
    const api = await session.readyApi();
    if (!api) return undefined;
    const known = new Map((await api.nodes()).map((node) => [node.metadata.name, node]));
    const kubelet = (name: string): string | undefined => known.get(name)?.status?.nodeInfo?.kubeletVersion;
    const late = names.flatMap((name) => {
      if (!isReady(known.get(name))) return [`${name} ${known.has(name) ? "is not Ready" : "has not joined"}`];
      return kubelet(name) === `v${cluster.version}` ? [] : [`${name} runs ${kubelet(name)}`];
    });
    if (late.length === 0) return names.length;
    session.run.emit({ type: "waiting", message: listOf(late) });
    throw new KeelsonError([...late, ...(await explainTrouble(api, "kube-system", ["cilium"]))].join("\n  "));
  });
}
