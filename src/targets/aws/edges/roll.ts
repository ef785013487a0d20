import type { Report } from "../../../agent/settings.js";
import type { AwsCluster } from "../../../cluster/model.js";
import type { Remarks } from "../../../engine/run.js";
import type { Connection } from "../../../engine/session.js";
import { KeelsonError, messageOf } from "../../../errors.js";
import { Addresses } from "../../../tools/aws/addresses.js";
import { sha256 } from "../../../tools/digest.js";
import { poll } from "../../../tools/poll.js";
import { listOf } from "../../../words.js";
import { excerptOfBootLog } from "../boot-log.js";
import { connection } from "../connect.js";
import type { AwsSession } from "../context.js";
import type { Stages } from "../infrastructure/apply.js";
import { canServe, describeReport, type Post, Site } from "./pair.js";
import type { EdgePlan } from "./plan.js";
import { inspectEdge } from "./status.js";
import { configurationOf, prune, type Stored, storeAgent } from "./store.js";

/** Brings the edges' machines in line: the standby first, then a switchover, then the other. */
export class EdgeRoll {
  readonly #session: AwsSession;
  readonly #cluster: AwsCluster;
  readonly #plan: EdgePlan;
  readonly #stages: Stages;
  readonly #seconds: number;
  #api: Connection | undefined;

  constructor(session: AwsSession, cluster: AwsCluster, plan: EdgePlan, stages: Stages, timeoutSeconds: number) {
    this.#session = session;
    this.#cluster = cluster;
    this.#plan = plan;
    this.#stages = stages;
    this.#seconds = timeoutSeconds;
  }

  /** Before the apply. */
  async vacate(): Promise<void> {
    for (const site of this.#lacking ? [] : this.#plan.vacate) await this.#handOver(site);
  }

  async converge(remarks: Remarks): Promise<void> {
    const [session, cluster] = [this.#session, this.#cluster];
    this.#api = await connection(session, cluster);
    if (cluster.edges.length > 0) await storeAgent(session, cluster);
    await session.world.machines.startEdges(cluster);
    const addresses: string[] = [];
    for (const edge of cluster.edges) addresses.push(await this.#converge(new Site(session, cluster, edge)));
    await prune(session, cluster);
    remarks.detail = listOf(addresses);
    remarks.leftOut = this.#lacking;
  }

  get #lacking(): string | undefined {
    return this.#session.world.machines.lacking.edges;
  }

  async #converge(site: Site): Promise<string> {
    const { edge } = site;
    const { bucket } = this.#session;
    const survey = await site.survey();
    const order = survey.posts.toSorted((a, b) => Number(a === survey.holder) - Number(b === survey.holder));
    const turns = order.map((post) => {
      const wanted = configurationOf(this.#cluster, edge, post.side, survey, this.#api);
      if (wanted) return { post, wanted };
      throw new KeelsonError(
        `EC2 does not list all interfaces and addresses of ${edge.name} yet`,
        "Run `keelson up` again.",
      );
    });
    // Machines that have never had one start side by side.
    for (const { wanted } of turns) if (!(await bucket.read(wanted.key))) await bucket.write(wanted.key, wanted.text);

    for (const { post, wanted } of turns) {
      const deferred = post === survey.holder ? this.#plan.deferred.get(edge.name) : undefined;
      if (post === survey.holder && turns.length > 1 && !this.#lacking) {
        const report = await site.report(post);
        const outdated = typeof report === "object" && report.configuration !== sha256(wanted.text);
        // One that has been alone must first learn of its peer.
        if (outdated && !report.paired) await this.#bringInLine(site, post.side, wanted);
        if (deferred || (outdated && report.paired)) await this.#handOver(site);
      }
      if (deferred) await bucket.write(wanted.key, wanted.text);
      if (deferred) await this.#stages.release(deferred);
      await this.#bringInLine(site, post.side, wanted);
    }
    await this.#settle(site);
    return `${edge.name} at ${survey.floating?.ip}`;
  }

  /** A master that cannot be asked is changed all the same, if the standby is there to take over by itself. */
  async #handOver(site: Site): Promise<void> {
    const { run } = this.#session;
    const { holder } = await site.survey();
    if (!holder || !canServe(await site.report(holder))) return;
    run.emit({ type: "progress", message: `Switched over to ${site.nameOf(await site.switchOver())}` });
  }

  async #bringInLine(site: Site, side: string, { key, text }: Stored): Promise<void> {
    const { bucket, run, world } = this.#session;
    if ((await bucket.read(key)) !== text) await bucket.write(key, text);
    if (this.#lacking) return;
    let post: Post | undefined;
    let report: Report | string = "";
    const look = async (): Promise<true | undefined> => {
      post = (await site.survey()).posts.find((one) => one.side === side) as Post;
      report = await site.report(post);
      if (typeof report === "object" && report.configuration !== sha256(text)) {
        run.emit({ type: "progress", message: `Reconfiguring ${site.nameOf(post)}` });
        report = await site.run(post, "sync").then(() => "it is restarting", messageOf);
      }
      if (canServe(report) && report.troubles.length === 0) return true;
      await site.refuseBadConfig(post);
      run.emit({ type: "waiting", message: `Waiting for ${site.nameOf(post)}: ${describeReport(report)}` });
      return undefined;
    };
    if (await poll(look, { milliseconds: this.#seconds * 1000, interval: 1000, signal: run.signal })) return;
    const { machine } = post as Post;
    const log = machine ? `\n${await excerptOfBootLog(world, this.#cluster, machine)}` : "";
    const shell = world.machines.commands(machine?.id ?? "")?.shell;
    throw new KeelsonError(
      `${site.nameOf(post as Post)} did not become healthy within ${this.#seconds} s: ${describeReport(report)}${log}`,
      `Remove the cause, and run \`keelson up\` again.${shell ? ` In \`${shell}\`, see \`journalctl -u 'keelson-edge-*'\`.` : ""}`,
    );
  }

  /** Waits until a master has the floating address, and the public one leads to it. */
  async #settle(site: Site): Promise<void> {
    const { run, aws } = this.#session;
    let faults: readonly string[] = [];
    const look = async (): Promise<true | undefined> => {
      const { holder, floating } = await site.survey();
      if (holder?.link && floating && floating.leadsTo !== site.edge.floating)
        await new Addresses(aws).associate(floating, holder.link, site.edge.floating);
      faults = this.#lacking ? [] : (await inspectEdge(site)).faults;
      if (faults[0]) run.emit({ type: "waiting", message: faults[0] });
      return faults.length === 0 || undefined;
    };
    if (await poll(look, { milliseconds: this.#seconds * 1000, interval: 1000, signal: run.signal })) return;
    throw new KeelsonError(faults.join("\n"), "Remove the cause, and run `keelson up` again.");
  }
}
