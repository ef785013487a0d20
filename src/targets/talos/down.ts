import type { TalosCluster } from "../../cluster/talos/model.js";
import type { Project } from "../../config/load.js";
import type { Change } from "../../engine/events.js";
import { askFirst } from "../../engine/execute.js";
import { KeelsonError } from "../../errors.js";
import { downWithoutCluster, planShelf } from "../../operations/backups/down.js";
import type { DownOptions, DownResult } from "../../operations/down.js";
import type { Survey } from "../../tools/libvirt/survey.js";
import { summarise } from "../aws/infrastructure/apply.js";
import { TalosSession } from "./context.js";
import { Machines } from "./libvirt/machines.js";

/** Removes what has the cluster's mark or is in its record, and nothing else. */
export function downOnLibvirt(project: Project, written: TalosCluster, options: DownOptions): Promise<DownResult> {
  return TalosSession.with(project, written, options, async (session) => {
    const { run, where } = session;
    await run.step("state", "Open the state", async () => {
      await session.lock("down");
      await session.open();
    });
    const { record } = session;
    const cluster = session.asBuilt();
    if (!record) {
      await run.step("leftovers", "Look for leftovers", () => refuseOrphans(session, cluster));
      return downWithoutCluster(session, options);
    }

    const changes = await run.step("plan", "Plan", async (remarks) => {
      const planned = belongings(session, cluster, await session.survey(cluster));
      remarks.detail = summarise(planned);
      return planned;
    });
    const shelf = await planShelf(session, options.deleteBackups);
    const plan = { where, changed: true, changes: [...changes, ...shelf.changes], notes: shelf.notes };
    run.emit({ type: "plan", plan });
    await askFirst(run, plan, options);

    await session.save({ ...record, removing: true });
    await run.stepUnless(session.world.machines.lacking.guests, "apply", "Delete", () => remove(session, cluster));
    await shelf.apply();
    await session.forget();
    return { ...plan, steps: run.steps };
  });
}

function belongings({ owner, talos }: TalosSession, { libvirt }: TalosCluster, found: Survey | undefined): Change[] {
  const { domains = [], volumes, network, pool } = found ?? {};
  const addresses = [
    ...[...domains].flatMap(([name, domain]) => (domain.owner === owner ? [`domain.${name}`] : [])),
    // Those of a pool that is not started cannot be listed.
    ...talos.volumes.flatMap((name) => (pool && (!pool.active || volumes?.has(name)) ? [`volume.${name}`] : [])),
    ...(pool && !libvirt.storagePool ? [`pool.${libvirt.name}`] : []),
    ...(network?.owner === owner ? [`network.${libvirt.name}`] : []),
  ];
  return addresses.map((address) => ({ address, action: "delete" }));
}

async function remove(session: TalosSession, cluster: TalosCluster): Promise<void> {
  const { virsh, run, owner } = session;
  const { name, storagePool } = cluster.libvirt;
  const machines = new Machines(session, cluster);
  const { pool } = await machines.survey();
  if (pool && !pool.active) {
    if (storagePool)
      throw new KeelsonError(
        `The storage pool ${storagePool} is not started`,
        "Start it, and run `keelson down` again.",
      );
    await virsh.run("pool-start", name, "--build");
  }
  const found = await machines.survey();
  for (const domain of found.domains.keys()) await machines.remove(domain.slice(cluster.name.length + 1), found);
  await machines.removeVolumes(session.talos.volumes.filter((volume) => found.volumes.has(volume)));
  if (pool && !storagePool) {
    if ((await virsh.lines("vol-list", name)).length > 0)
      run.notify(`The pool ${name} stays: it has volumes of others.`);
    else for (const command of ["pool-destroy", "pool-delete", "pool-undefine"]) await virsh.run(command, name);
  }
  if (found.network?.owner !== owner) return;
  if (found.network.active) await virsh.run("net-destroy", name);
  await virsh.run("net-undefine", name);
}

async function refuseOrphans(session: TalosSession, cluster: TalosCluster): Promise<void> {
  const marked = [...((await session.survey(cluster))?.domains ?? [])].filter(([, { owner }]) => owner);
  if (marked.length === 0) return;
  throw new KeelsonError(
    `There is no state in ${session.store.location}, but these have the mark of ${cluster.name}:\n  ${marked.map(([name]) => name).join("\n  ")}`,
    "Keelson deletes only what its state proves to be its own. Restore the state, or delete them by hand.",
  );
}
