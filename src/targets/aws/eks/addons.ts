import { parse } from "yaml";
import type { AwsCluster, EksAddon } from "../../../cluster/model.js";
import { TAG } from "../../../cluster/names.js";
import type { ChartValues } from "../../../config/schema/chart-values.js";
import type { Change } from "../../../engine/events.js";
import { KeelsonError } from "../../../errors.js";
import { diffValues } from "../../../kubernetes/addons/values.js";
import { Eks, type InstalledAddon } from "../../../tools/aws/eks.js";
import { poll } from "../../../tools/poll.js";
import { listOf } from "../../../words.js";
import type { AwsSession } from "../context.js";

const addressOf = ({ name }: { name: string }): string => `addon.${name}`;
const isBusy = ({ status }: InstalledAddon): boolean => ["CREATING", "UPDATING", "DELETING"].includes(status);

export function describeAddon({ name, status, issues }: InstalledAddon): string {
  return [`the add-on ${name} is ${status.toLowerCase().replace("_", " ")}`, ...issues].join(": ");
}

/**
 * The add-ons that EKS installs. They are outside OpenTofu, which would wait for CoreDNS before there is a network
 * for it to run on. EKS deletes them with the cluster.
 */
export class EksAddons {
  changes: readonly Change[] = [];
  readonly #session: AwsSession;
  readonly #cluster: AwsCluster;
  readonly #wanted: readonly EksAddon[];
  readonly #eks: Eks;
  readonly #seconds: number;

  constructor(session: AwsSession, cluster: AwsCluster, timeoutSeconds: number) {
    this.#session = session;
    this.#cluster = cluster;
    this.#wanted = cluster.eks?.addons ?? [];
    this.#eks = new Eks(session.aws, cluster.name);
    this.#seconds = timeoutSeconds;
  }

  async plan(): Promise<void> {
    if (!this.#cluster.eks) return;
    const installed = await this.#eks.addons();
    const unwanted = installed.filter(
      ({ name, tags }) => tags[TAG.owner] && !this.#wanted.some((one) => one.name === name),
    );
    this.changes = [
      ...this.#wanted.flatMap(
        (addon) =>
          compare(
            addon,
            installed.find(({ name }) => name === addon.name),
          ) ?? [],
      ),
      ...unwanted.map((addon): Change => ({ address: addressOf(addon), action: "delete" })),
    ];
  }

  /** Asks for those of one stage, and does not wait for their pods. */
  async apply(stage: EksAddon["stage"]): Promise<void> {
    const tags = { ...this.#cluster.aws.tags, [TAG.owner]: this.#session.owner };
    for (const { address, action } of this.changes) {
      const name = address.slice("addon.".length);
      const addon = this.#wanted.find((one) => one.name === name);
      if ((addon?.stage ?? "workloads") !== stage) continue;
      if (action === "delete" || action === "replace") await this.#eks.deleteAddon(name);
      if (addon) {
        const present = await this.#until((all) => all.filter((one) => one.name === name && isBusy(one)));
        await this.#eks.putAddon(
          addon,
          present.some((one) => one.name === name),
          tags,
        );
      }
      this.#session.run.emit({ type: "progress", message: `${addon ? "Asked EKS for" : "Removed"} ${name}` });
    }
  }

  async awaitActive(): Promise<void> {
    if (!this.#cluster.eks) return;
    await this.#until((all) =>
      all.filter(({ name, status }) => status !== "ACTIVE" && this.#wanted.some((one) => one.name === name)),
    );
  }

  async #until(outstanding: (all: InstalledAddon[]) => InstalledAddon[]): Promise<InstalledAddon[]> {
    const { run } = this.#session;
    let late: InstalledAddon[] = [];
    const look = async (): Promise<InstalledAddon[] | undefined> => {
      const all = await this.#eks.addons();
      late = outstanding(all);
      if (late[0]) run.emit({ type: "waiting", message: describeAddon(late[0]) });
      return late.length === 0 || late.some(({ status }) => status.endsWith("FAILED")) ? all : undefined;
    };
    const all = await poll(look, { milliseconds: this.#seconds * 1000, interval: 3000, signal: run.signal });
    if (all && late.length === 0) return all;
    throw new KeelsonError(
      `EKS is not done: ${listOf(late.map(describeAddon))}`,
      "Remove the cause, and run `keelson up` again.",
    );
  }
}

function compare(wanted: EksAddon, installed: InstalledAddon | undefined): Change | undefined {
  const address = addressOf(wanted);
  if (!installed) return { address, action: "create", attributes: [`version ${wanted.version}`] };
  // EKS cannot update one that was never whole.
  if (["CREATE_FAILED", "DELETING"].includes(installed.status)) return { address, action: "replace", unfinished: true };
  const values = diffValues((parse(installed.values) ?? {}) as ChartValues, wanted.values);
  const attributes = [
    ...(installed.status === "UPDATE_FAILED" ? ["its last update failed"] : []),
    ...(installed.version === wanted.version ? [] : [`version ${wanted.version}`]),
    ...(values.length > 0 ? ["values"] : []),
  ];
  return attributes.length > 0 ? { address, action: "update", attributes, values } : undefined;
}
