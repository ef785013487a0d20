import type { AwsCluster } from "../../cluster/model.js";
import { resolve } from "../../cluster/resolve.js";
import type { Project } from "../../config/load.js";
import type { AwsLock } from "../../config/lock.js";
import { isOnAws } from "../../config/schema/cluster.js";
import { type Connection, partsOf, Session } from "../../engine/session.js";
import { type AwsWorld, hasAws, type WorldOptions } from "../../engine/world.js";
import { KeelsonError } from "../../errors.js";
import { BackupBucket } from "../../tools/aws/backup-bucket.js";
import { Bucket } from "../../tools/aws/bucket.js";
import type { AwsAccess } from "../../tools/aws/client.js";
import { accountOf } from "../../tools/aws/identity.js";
import { connection } from "./connect.js";

export class AwsSession extends Session<AwsCluster, AwsWorld> {
  /** That of the credentials. */
  account = "";

  static async with<T>(
    project: Project,
    cluster: AwsCluster,
    options: WorldOptions,
    work: (session: AwsSession) => Promise<T>,
  ): Promise<T> {
    return new AwsSession(await partsOf(project, cluster, options, hasAws)).during(work);
  }

  /** `open` has refused those of another distribution. */
  override get pins(): AwsLock | undefined {
    return super.pins as AwsLock | undefined;
  }

  /** The file's cluster, with the addresses that the last `up` gave it. */
  asBuilt(): AwsCluster {
    const { content: { spec } = {}, attachments } = this.project;
    return spec && isOnAws(spec) && this.pins ? resolve(spec, attachments, this.pins) : this.written;
  }

  /** From which the edges fetch their program and configuration. */
  get bucket(): Bucket {
    return new Bucket(this.aws, this.written.names.bucket(this.account, this.aws.region));
  }

  get backupBucket(): BackupBucket {
    return new BackupBucket(this.aws, this.written.names.backupBucket(this.account, this.aws.region));
  }

  get where(): string {
    return [this.account && `account ${this.account}`, this.aws.region].filter(Boolean).join(", ");
  }

  get aws(): AwsAccess {
    return { ...this.world.aws, region: this.written.aws.region };
  }

  connection(): Promise<Connection | undefined> {
    return connection(this, this.written);
  }

  /** Elsewhere the cluster would seem to be gone, and `down` would discard its state, or hit a namesake. */
  override async open(ifNew?: "create" | "trial"): Promise<void> {
    await super.open(ifNew);
    if (!this.record && !ifNew) return;
    this.account = await accountOf(this.aws);
    const { name, aws } = this.written;
    if (this.record && this.record.account !== this.account) {
      const message = `${name} is in the account ${this.record.account}, and these credentials are for ${this.account}`;
      throw new KeelsonError(message, "Choose that account's credentials, with AWS_PROFILE for one.");
    }
    const region = this.pins?.region ?? aws.region;
    if (region !== aws.region) {
      const hint = `Write ${region} again. A second cluster needs another name, or another folder.`;
      throw new KeelsonError(`${name} is up in ${region}, and the file says ${aws.region}`, hint);
    }
  }
}
