import type { Report } from "../../../agent/settings.js";
import { type AwsCluster, type Edge, SIDES } from "../../../cluster/model.js";
import { KeelsonError } from "../../../errors.js";
import { haproxyConfig } from "../../../render/edge/haproxy.js";
import { Addresses, type EdgeInterface, type PublicAddress } from "../../../tools/aws/addresses.js";
import { Instances, type Machine } from "../../../tools/aws/instances.js";
import { poll } from "../../../tools/poll.js";
import type { AwsSession } from "../context.js";

/** One side of an edge, as EC2 has it. */
export interface Post {
  readonly side: string;
  readonly link: EdgeInterface | undefined;
  readonly machine: Machine | undefined;
  readonly publicAddress: string | undefined;
}

export interface Survey {
  /** The sides that the file has, and any other that still exists. */
  readonly posts: readonly Post[];
  /** The one whose interface has the floating address. */
  readonly holder: Post | undefined;
  readonly floating: PublicAddress | undefined;
}

/** How long EC2 may take to move the address. */
const MOVE = 60_000;

export const canServe = (report: Report | string): report is Report =>
  typeof report !== "string" && report.state !== "faulty";

export function describeReport(report: Report | string): string {
  return typeof report === "string" ? report : [report.fault ?? [], report.troubles].flat().join("; ");
}

/** An edge that runs. */
export class Site {
  readonly edge: Edge;
  readonly #session: AwsSession;
  readonly #cluster: AwsCluster;

  constructor(session: AwsSession, cluster: AwsCluster, edge: Edge) {
    this.#session = session;
    this.#cluster = cluster;
    this.edge = edge;
  }

  nameOf({ side, machine }: Post): string {
    return `${this.edge.name}.${side}${machine ? ` (${machine.id})` : ""}`;
  }

  async survey(): Promise<Survey> {
    const { aws, owner } = this.#session;
    const [{ interfaces, publics }, machines] = await Promise.all([
      new Addresses(aws).ofEdge(this.edge.name, owner),
      new Instances(aws).of(this.#cluster.name, owner),
    ]);
    const posts = SIDES.map((side): Post => {
      return {
        side,
        link: interfaces.find((one) => one.side === side),
        machine: machines.find((one) => one.edge === this.edge.name && one.side === side),
        publicAddress: publics.find((one) => one.side === side)?.ip,
      };
    }).filter(({ link }, index) => link || index < this.edge.sides.length);
    const holder = posts.find(({ link }) => link?.addresses.includes(this.edge.floating));
    return { posts, holder, floating: publics.find(({ side }) => side === undefined) };
  }

  /** What its agent says, or why that cannot be had. */
  async report(post: Post): Promise<Report | string> {
    if (post.machine?.state !== "running") return `its machine is ${post.machine?.state ?? "missing"}`;
    try {
      return JSON.parse(await this.run(post, "status")) as Report;
    } catch (error) {
      if (error instanceof KeelsonError) return error.message;
      if (error instanceof SyntaxError) return "its agent's answer was cut short";
      throw error;
    }
  }

  run(
    { machine }: Post,
    command: "status" | "switchover" | "claim" | "sync" | "check",
    ...args: string[]
  ): Promise<string> {
    const { world, run } = this.#session;
    return world.machines.run(
      this.#cluster,
      machine?.id ?? "",
      ["/usr/local/bin/keelson-edge", command, ...args],
      run.signal,
    );
  }

  /** Has a machine's own HAProxy judge `extraConfig`. One that is not set up yet cannot. */
  async refuseBadConfig(post: Post): Promise<void> {
    if (!this.edge.extraConfig || post.machine?.state !== "running") return;
    const encoded = Buffer.from(haproxyConfig(this.edge)).toString("base64");
    const complaint = await this.run(post, "check", encoded).catch((error: unknown) => {
      if (error instanceof KeelsonError) return "";
      throw error;
    });
    if (complaint.trim())
      throw new KeelsonError(
        `HAProxy on ${this.nameOf(post)} refuses edges.${this.edge.name}.extraConfig: ${complaint.trim()}`,
        "Correct it. The line numbers are those of the haproxy.cfg that `keelson render` writes.",
      );
  }

  /** Moves the floating address to the machine that does not have it, and gives that one. */
  async switchOver(): Promise<Post> {
    const { name } = this.edge;
    const { posts, holder } = await this.survey();
    const heir = posts.find((post) => post !== holder);
    if (!heir)
      throw new KeelsonError(
        `The edge ${name} has one machine, so there is nobody to take over`,
        "Give it `ha: true`.",
      );
    const report = await this.report(heir);
    if (!canServe(report)) {
      const message = `${this.nameOf(heir)} cannot take over: ${describeReport(report)}. Nothing was changed.`;
      throw new KeelsonError(message, "Mend that machine first. `keelson edge status` shows both.");
    }
    // After a partition, a master does not take the address back from a peer that it cannot hear.
    const [actor, command] =
      report.state === "master" || !holder ? [heir, "claim" as const] : [holder, "switchover" as const];
    await this.run(actor, command).catch((error: unknown) => {
      if (!(error instanceof KeelsonError)) throw error;
      throw new KeelsonError(
        `${this.nameOf(actor)} did not ${command === "claim" ? "claim the address" : "hand over"}: ${error.message}`,
        "`keelson edge status` shows both machines.",
      );
    });

    const moved = async (): Promise<true | undefined> => {
      const now = await this.report(heir);
      return (typeof now !== "string" && now.ownsAddress) || undefined;
    };
    if (await poll(moved, { milliseconds: MOVE, interval: 500, signal: this.#session.run.signal })) return heir;
    throw new KeelsonError(
      `EC2 has not moved the address to ${this.nameOf(heir)}: ${describeReport(await this.report(heir))}`,
      "The old master serves until it does, and the new one keeps asking. Remove the cause.",
    );
  }
}
