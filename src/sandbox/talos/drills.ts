import { join } from "node:path";
import { groupsOf, nodesOf, type TalosCluster } from "../../cluster/talos/model.js";
import { domainOf, ROOT_DISK, volumeOf } from "../../cluster/talos/names.js";
import { Size } from "../../config/size.js";
import type { StepOutput } from "../../engine/phase.js";
import { up } from "../../operations/up.js";
import { renderTalos } from "../../render/talos/talos.js";
import { commandOf } from "../../tools/command.js";
import { type LibvirtInventory, readInventory } from "../../tools/libvirt/inventory.js";
import { Virsh } from "../../tools/libvirt/virsh.js";
import { writeFiles } from "../../tools/write-files.js";
import { counted } from "../../words.js";
import { type BaseStage, type Drill, demand } from "../drills/drill.js";
import { API, CHARTS, DOWN, NODES, REPLAN, UNSERVED, UP } from "../drills/drills.js";
import { replan } from "../drills/lifecycle.js";
import { missingPrograms, SYSTEM_PATH } from "../labs/shared/requirements.js";
import { NO_TALOS } from "../stand-ins.js";
import type { TalosSandbox } from "./sandbox.js";

export interface TalosStage extends BaseStage {
  readonly cluster: TalosCluster;
  readonly sandbox: TalosSandbox;
}

const skipReason = ({ sandbox }: TalosStage): string | undefined => sandbox.world.withheld.hypervisor;
const virshOf = ({ sandbox }: TalosStage): Virsh => new Virsh(sandbox.world.guests.virsh(""), sandbox.folder);
const look = (stage: TalosStage): Promise<LibvirtInventory> => readInventory(virshOf(stage), stage.cluster);

async function validateXml({ cluster, sandbox }: TalosStage, step: StepOutput): Promise<void> {
  const files = new Map([...renderTalos(cluster)].filter(([path]) => path.endsWith(".xml")));
  await writeFiles(join(sandbox.folder, "rendered"), files);
  const validate = commandOf("virt-xml-validate", { PATH: SYSTEM_PATH });
  for (const path of files.keys()) await validate([join(sandbox.folder, "rendered", path)]);
  step.detail = counted(files.size, "file");
}

/** `up` has talosctl validate each configuration before a node gets it. */
async function requireOrder({ cluster, sandbox }: TalosStage, step: StepOutput): Promise<void> {
  const names = nodesOf(cluster).map(({ name }) => name);
  const wanted = names
    .map((name) => `apply-config ${name}`)
    .toSpliced(cluster.controlPlane.members.length, 0, `bootstrap ${names[0]}`, `kubeconfig ${names[0]}`);
  const calls = await sandbox.nodes.calls();
  demand(String(calls) === String(wanted), `The nodes were told:\n  ${calls.join("\n  ")}`);
  step.detail = `${counted(names.length, "configuration")} passed \`talosctl validate --strict\`; one bootstrap`;
}

async function requireRunning(stage: TalosStage, step: StepOutput): Promise<void> {
  const { domains, network, volumes } = await look(stage);
  for (const { name, mac, address } of nodesOf(stage.cluster)) {
    demand(domains.get(domainOf(stage.cluster.name, name))?.state === "running", `${name} does not run`);
    const reserved = network?.active && network.reservations.some((one) => one.mac === mac && one.address === address);
    demand(reserved || stage.cluster.network.bridge, `DHCP does not keep ${address} for ${name}`);
  }
  step.detail = `${counted(domains.size, "domain")} on ${counted(volumes.size, "volume")}`;
}

/** Gives the last group more memory and disk. */
async function resize(stage: TalosStage, step: StepOutput): Promise<void> {
  const { cluster, project, options } = stage;
  const group = groupsOf(cluster).findLast(({ members }) => members.length > 0) ?? cluster.controlPlane;
  demand(project.content, "The file has no content");
  const [memory, size] = [
    new Size(group.memory.mebibytes + 256),
    new Size((group.disks[0]?.size.mebibytes ?? 0) + 1024),
  ];
  const { spec } = project.content;
  const grown = { memory, disk: { size } };
  const edit =
    group.role === "worker"
      ? { pools: { ...spec.pools, [group.name]: { ...spec.pools?.[group.name], ...grown } } }
      : { controlPlane: { ...spec.controlPlane, ...grown } };
  const edited = { ...project, content: { ...project.content, spec: { ...spec, ...edit } } };
  await up(edited, options);

  const { domains, volumes } = await look(stage);
  for (const { name } of group.members) {
    const domain = domains.get(domainOf(cluster.name, name));
    demand(
      domain?.state === "running" && domain.live.memory === memory.mebibytes,
      `${name} does not run with ${memory}`,
    );
    demand(
      volumes.get(volumeOf(cluster.name, name, ROOT_DISK))?.capacity === size.mebibytes,
      `The disk of ${name} is not ${size}`,
    );
  }
  await replan({ ...stage, project: edited });
  step.detail = `${counted(group.members.length, "machine")} restarted with ${memory} of memory and ${size} of disk`;
}

async function requireNothingLeft(stage: TalosStage): Promise<void> {
  const virsh = virshOf(stage);
  const { storagePool } = stage.cluster.libvirt;
  const lists = await Promise.all(
    ["list", "net-list", "pool-list"].map((list) => virsh.lines(list, "--all", "--name")),
  );
  const left = [
    ...lists.flat().filter((name) => name !== storagePool),
    ...(storagePool ? await virsh.lines("vol-list", storagePool) : []),
  ];
  demand(left.length === 0, `These are left:\n  ${left.join("\n  ")}`);
}

const VALIDATORS = { "virt-xml-validate": "libvirt-clients", xmllint: "libxml2-utils" };

export const TALOS_DRILLS: readonly Drill<TalosStage>[] = [
  {
    id: "xml",
    title: "libvirt's schemas accept the XML",
    run: validateXml,
    skipReason: () => {
      const missing = missingPrograms("Validating the XML", VALIDATORS);
      return missing && `${missing.message}. ${missing.hint}`;
    },
  },
  UP,
  { id: "talos", title: "Each node is configured, and etcd bootstrapped once", run: requireOrder },
  { id: "machines", title: "The network, volumes and domains run", run: requireRunning, skipReason },
  REPLAN,
  API,
  CHARTS,
  UNSERVED,
  { id: NODES.id, title: NODES.title, skipReason: () => NO_TALOS },
  { id: "resize", title: "Machines grow, one at a time", run: resize, skipReason },
  DOWN,
  { id: "leftovers", title: "Nothing is left", run: requireNothingLeft, skipReason },
];
