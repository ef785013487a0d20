import { DescribeInstancesCommand, EC2Client, type Instance } from "@aws-sdk/client-ec2";
import type { AwsCluster } from "../../cluster/model.js";
import { TAG } from "../../cluster/names.js";
import { accountsWithRoles } from "../../cluster/roles.js";
import { type AwsAccess, clientFor, tagsOf } from "../../tools/aws/client.js";
import { describeInstances } from "../../tools/aws/instances.js";
import { Parameters } from "../../tools/aws/parameters.js";
import type { Cloud } from "./cloud.js";
import { podAccessKey } from "./pod-identity.js";

/**
 * Stands in for the calls to AWS that nodes make as they boot, in a sandbox that boots none. Each call is made with
 * the role of a real instance of the emulator, so that the role's policies and its boundary are judged.
 */
export class BootCalls {
  readonly #cloud: Cloud;
  readonly #cluster: AwsCluster;
  #instances: Promise<Instance[]> | undefined;

  constructor(cloud: Cloud, cluster: AwsCluster) {
    this.#cloud = cloud;
    this.#cluster = cluster;
  }

  /** Parameter Store as a control-plane node sees it. The API server on loopback also runs when there is no such node. */
  async controlPlaneParameters(): Promise<Parameters> {
    const [node] = (await this.#byTag(TAG.member)).values();
    return new Parameters(this.#accessOf(node));
  }

  /** One worker of each pool makes the reads without which it could not join, and one fetches the pods' credentials. */
  async joinWorkers(): Promise<void> {
    const { eks, names } = this.#cluster;
    const join = async (id: string): Promise<unknown> => {
      const access = this.#accessOf(id);
      // nodeadm looks up the instance's private DNS name, which becomes the node's name.
      if (eks) return clientFor(EC2Client, access).send(new DescribeInstancesCommand({ InstanceIds: [id] }));
      const parameters = new Parameters(access);
      return Promise.all([names.joinParameter, names.endpointParameter].map((name) => parameters.get(name)));
    };
    const workers = [...(await this.#byTag(TAG.pool)).values()];
    await Promise.all(workers.map(join));
    const [first] = workers;
    const accounts = eks ? accountsWithRoles(this.#cluster) : [];
    if (first) await Promise.all(accounts.map((account) => podAccessKey(this.#cloud, this.#cluster, first, account)));
  }

  /** One instance's id for each value of a tag. */
  async #byTag(tag: string): Promise<Map<string, string>> {
    this.#instances ??= describeInstances(clientFor(EC2Client, this.#accessOf(undefined)), this.#cluster.name);
    return new Map(
      (await this.#instances).flatMap(({ InstanceId, Tags }) => {
        const value = tagsOf(Tags)[tag];
        return value && InstanceId ? [[value, InstanceId]] : [];
      }),
    );
  }

  #accessOf(instanceId: string | undefined): AwsAccess {
    const settings = instanceId ? this.#cloud.settingsOf(instanceId) : this.#cloud.administrator;
    return { ...settings, region: this.#cluster.aws.region };
  }
}
