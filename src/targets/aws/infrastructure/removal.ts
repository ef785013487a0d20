import type { AwsCluster } from "../../../cluster/model.js";
import type { Change, Plan } from "../../../engine/events.js";
import { KeelsonError } from "../../../errors.js";
import type { Files } from "../../../format/files.js";
import { EKS_KEY } from "../../../render/aws/iam.js";
import type { Found } from "../../../tools/aws/inventory/inventory.js";
import { counted } from "../../../words.js";
import type { AwsSession } from "../context.js";
import { holdsEtcd } from "./data-loss.js";
import { makePlan } from "./read-plan.js";
import { listFound, type Survey, survey } from "./state-diff.js";
import type { Workspace } from "./workspace.js";

export interface Modules {
  /** As little as will do for deleting. */
  readonly least: Files;
  /** Needed only to take lost resources back. Absent when the file has errors. */
  readonly full: Files | undefined;
}

/** What `down` will delete: what the state holds, and what it lost. */
export class Removal {
  /** Those in the saved plan. */
  deletions: readonly Change[] = [];
  readonly #workspace: Workspace;
  readonly #modules: Modules;
  readonly #survey: Survey;

  private constructor(workspace: Workspace, modules: Modules, found: Survey) {
    this.#workspace = workspace;
    this.#modules = modules;
    this.#survey = found;
  }

  static async plan(
    session: AwsSession,
    cluster: AwsCluster,
    workspace: Workspace,
    modules: Modules,
  ): Promise<Removal> {
    const found = await survey(session, cluster, workspace, modules.full ?? modules.least);
    if (found.strays.length > 0) {
      // Left in place, they would keep the VPC from going, and OpenTofu would retry that for 20 minutes.
      throw new KeelsonError(
        `The state has lost ${counted(found.strays.length, "resource")} that the file has no place for:\n${listFound(found.strays)}`,
        "Put the file back as it was at the last `up`, or delete them by hand. Then run `keelson down` again.",
      );
    }
    const removal = new Removal(workspace, modules, found);
    await removal.#planDeletions();
    return removal;
  }

  get lost(): readonly Found[] {
    return this.#survey.lost;
  }

  get hasNamesake(): boolean {
    return this.#survey.foreign.length > 0;
  }

  get plan(): Pick<Plan, "changes" | "notes"> {
    const addresses = new Set([...this.deletions.map(({ address }) => address), ...this.#lostAddresses]);
    const changes = [...addresses].sort().map((address): Change => {
      return {
        address,
        action: "delete",
        ...(holdsEtcd(address) && { loses: "etcd, with all of the cluster's data" }),
      };
    });
    const notes = [
      addresses.has(EKS_KEY.source)
        ? "AWS deletes the cluster's KMS key a week later."
        : "The cluster's CA and encryption key are deleted from SSM.",
    ];
    if (this.lost.length > 0)
      notes.push(`The state had lost these. They were found by their tags:\n${listFound(this.lost)}`);
    if (this.hasNamesake) {
      notes.push(
        `These belong to another state, so they and the keys in SSM stay:\n${listFound(this.#survey.foreign)}`,
      );
    }
    return { changes, notes };
  }

  /** Imports the lost resources, so that OpenTofu can delete them in the right order, and plans again. */
  async adopt(): Promise<void> {
    const { tofu } = this.#workspace;
    const shown = new Set([...this.#survey.managed, ...this.#lostAddresses]);
    await this.#workspace.write(this.#modules.full ?? this.#modules.least, this.lost);
    const { changes } = await makePlan(
      tofu,
      this.#lostAddresses.map((address) => `-target=${address}`),
    );
    const beyond = changes.filter(
      ({ address, action }) => !shown.has(address) || !["adopt", "update"].includes(action),
    );
    if (beyond.length > 0) {
      throw new KeelsonError(
        `To take back what it lost, the state would first need ${beyond.map(({ address }) => address).join(", ")}`,
        "Run `keelson up`, and then `keelson down`.",
      );
    }
    await tofu.apply(() => undefined);
    await this.#workspace.write(this.#modules.least);
    await this.#planDeletions();
  }

  get #lostAddresses(): string[] {
    return this.lost.flatMap(({ address }) => address ?? []);
  }

  async #planDeletions(): Promise<void> {
    this.deletions = (await makePlan(this.#workspace.tofu, ["-destroy"])).changes;
  }
}
