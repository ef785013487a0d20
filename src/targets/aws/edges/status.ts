import type { Report } from "../../../agent/settings.js";
import { compileLeniently } from "../../../checks/compile.js";
import type { AwsCluster, Edge } from "../../../cluster/model.js";
import type { Project } from "../../../config/load.js";
import type { WorldOptions } from "../../../engine/world.js";
import { KeelsonError } from "../../../errors.js";
import { listOf, quote } from "../../../words.js";
import { notUp } from "../connect.js";
import { AwsSession } from "../context.js";
import { describeReport, Site } from "./pair.js";

export interface EdgeMachineStatus {
  readonly side: string;
  readonly id?: string;
  readonly address?: string;
  readonly publicAddress?: string;
  readonly state: Report["state"] | "unreachable";
  /** How many ports it serves. */
  readonly listeners?: number;
}

export interface EdgeStatus {
  readonly name: string;
  readonly zone: string;
  readonly floatingAddress: string;
  /** Where clients reach it. */
  readonly publicAddress?: string;
  /** The side on which EC2 has the floating address. */
  readonly holder?: string;
  readonly machines: readonly EdgeMachineStatus[];
  /** Empty when it is healthy. */
  readonly faults: readonly string[];
}

export interface EdgeOptions extends WorldOptions {
  /** The name of an edge. Default: all of them, or for a switchover the only one. */
  readonly edge?: string;
}

/** Who holds each floating address. It takes no lock and changes nothing. */
export function edgeStatus(project: Project, options: EdgeOptions = {}): Promise<{ ok: boolean; edges: EdgeStatus[] }> {
  return withSites(project, options, async (sites) => {
    const edges = await Promise.all(sites.map(inspectEdge));
    return { ok: edges.every(({ faults }) => faults.length === 0), edges };
  });
}

/** Hands the floating address to the other machine, unless that is unhealthy. Established connections break. */
export function edgeSwitchover(project: Project, options: EdgeOptions = {}): Promise<EdgeStatus> {
  return withSites(project, options, async ([site, ...others], session) => {
    if (!site || others.length > 0) throw new KeelsonError("The cluster has several edges", "Name one with --edge.");
    // An `up` may be replacing the standby.
    await session.lock("edge switchover");
    await session.run.step("switchover", `Hand ${site.edge.name} over`, () => site.switchOver());
    return inspectEdge(site);
  });
}

function withSites<T>(
  project: Project,
  options: EdgeOptions,
  work: (sites: Site[], session: AwsSession) => Promise<T>,
): Promise<T> {
  const { cluster } = compileLeniently(project);
  if (cluster.distribution === "talos")
    throw new KeelsonError(
      `${cluster.name} has no edge`,
      "On libvirt, Cilium announces the addresses of cilium.addressPools.",
    );
  return AwsSession.with(project, cluster, options, async (session) => {
    const edges = chooseEdges(cluster, options.edge);
    await session.open();
    if (!session.record) throw notUp(session);
    const { edges: lacking } = session.world.machines.lacking;
    if (lacking) throw new KeelsonError(lacking);
    const pinned = session.asBuilt();
    const sites = pinned.edges.filter(({ name }) => edges.some((edge) => edge.name === name));
    return work(
      sites.map((edge) => new Site(session, pinned, edge)),
      session,
    );
  });
}

function chooseEdges({ name, edges }: AwsCluster, wanted: string | undefined): readonly Edge[] {
  if (edges.length === 0) throw new KeelsonError(`${name} has no edge`, "Add one under `edges`, and run `keelson up`.");
  const chosen = edges.filter((edge) => wanted === undefined || edge.name === wanted);
  if (chosen.length > 0) return chosen;
  throw new KeelsonError(
    `There is no edge ${quote(wanted ?? "")}`,
    `Name ${listOf(
      edges.map((edge) => edge.name),
      "or",
    )}.`,
  );
}

export async function inspectEdge(site: Site): Promise<EdgeStatus> {
  const { name, zone, floating: floatingAddress } = site.edge;
  const { posts, holder, floating } = await site.survey();
  const reports = await Promise.all(posts.map((post) => site.report(post)));
  const machines = posts.map(({ side, machine, publicAddress }, index): EdgeMachineStatus => {
    const report = reports[index];
    const { state = "unreachable" as const, listeners = undefined } = typeof report === "object" ? report : {};
    return { side, id: machine?.id, address: machine?.privateIp, publicAddress, state, listeners };
  });
  const masters = machines.filter(({ state }) => state === "master").map(({ side }) => side);
  const faults = [
    ...posts.flatMap((post, index) => {
      const said = describeReport(reports[index] ?? "");
      return said ? [`${site.nameOf(post)}: ${said}`] : [];
    }),
    ...(masters.length > 1 ? [`Both machines of ${name} are masters, so VRRP does not pass between them`] : []),
    ...(holder && masters.includes(holder.side) ? [] : [`The floating address of ${name} is not on a master`]),
    ...(floating?.leadsTo === floatingAddress
      ? []
      : [`The public address of ${name} does not lead to its floating one. \`keelson up\` mends that`]),
  ];
  return { name, zone, floatingAddress, publicAddress: floating?.ip, holder: holder?.side, machines, faults };
}
