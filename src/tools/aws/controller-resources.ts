import * as ec2 from "@aws-sdk/client-ec2";
import * as elb from "@aws-sdk/client-elastic-load-balancing-v2";
import { CONTROLLER_TAG } from "../../cluster/load-balancers.js";
import { type AwsAccess, clientFor, collect, isAwsError, tagsOf, unless } from "./client.js";

export interface ControllerResource {
  readonly kind: "load-balancer" | "target-group" | "security-group";
  /** The ARN, or a security group's id. */
  readonly id: string;
  readonly name: string;
  readonly vpc: string | undefined;
  /** A load balancer's DNS name. */
  readonly host?: string;
  readonly tags: Readonly<Record<string, string | undefined>>;
}

type Untagged = Omit<ControllerResource, "tags">;

/** The most ARNs that DescribeTags takes. */
const TAG_BATCH = 20;
const GONE = ["LoadBalancerNotFoundException", "TargetGroupNotFoundException", "InvalidGroup.NotFound"];
const IN_USE = ["ResourceInUseException", "DependencyViolation"];

/** What the AWS Load Balancer Controller creates. Listeners and their rules are deleted with their load balancer. */
export class ControllerResources {
  readonly #access: AwsAccess;

  constructor(access: AwsAccess) {
    this.#access = access;
  }

  get #elb(): elb.ElasticLoadBalancingV2Client {
    return clientFor(elb.ElasticLoadBalancingV2Client, this.#access);
  }

  get #ec2(): ec2.EC2Client {
    return clientFor(ec2.EC2Client, this.#access);
  }

  /** The resources of every controller in the Region that has this cluster name, in an order for their deletion. */
  async of(cluster: string): Promise<ControllerResource[]> {
    const Filters = [{ Name: `tag:${CONTROLLER_TAG}`, Values: [cluster] }];
    const [balancers, targetGroups, groups] = await Promise.all([
      collect(elb.paginateDescribeLoadBalancers({ client: this.#elb }, {}), (page) => page.LoadBalancers),
      collect(elb.paginateDescribeTargetGroups({ client: this.#elb }, {}), (page) => page.TargetGroups),
      collect(ec2.paginateDescribeSecurityGroups({ client: this.#ec2 }, { Filters }), (page) => page.SecurityGroups),
    ]);
    const all: ControllerResource[] = [
      ...(await this.#withTags(
        balancers.map(({ LoadBalancerArn: id = "", LoadBalancerName: name = "", VpcId: vpc, DNSName: host }) => {
          return { kind: "load-balancer", id, name, vpc, host };
        }),
      )),
      ...(await this.#withTags(
        targetGroups.map(({ TargetGroupArn: id = "", TargetGroupName: name = "", VpcId: vpc }) => {
          return { kind: "target-group", id, name, vpc };
        }),
      )),
      ...groups.map(({ GroupId: id = "", GroupName: name = "", VpcId: vpc, Tags }): ControllerResource => {
        return { kind: "security-group", id, name, vpc, tags: tagsOf(Tags) };
      }),
    ];
    return all.filter(({ tags }) => tags[CONTROLLER_TAG] === cluster);
  }

  /** Says whether the resource is gone. It stays for as long as another resource uses it. */
  async remove({ kind, id }: ControllerResource): Promise<boolean> {
    try {
      if (kind === "load-balancer") await this.#removeBalancer(id);
      else if (kind === "target-group") await this.#elb.send(new elb.DeleteTargetGroupCommand({ TargetGroupArn: id }));
      else await this.#ec2.send(new ec2.DeleteSecurityGroupCommand({ GroupId: id }));
    } catch (error) {
      if (isAwsError(error, ...IN_USE)) return false;
      if (!isAwsError(error, ...GONE)) throw error;
    }
    return true;
  }

  /** A protected load balancer would keep the VPC from being deleted, and could reach no node any more. */
  async #removeBalancer(LoadBalancerArn: string): Promise<void> {
    const remove = () => this.#elb.send(new elb.DeleteLoadBalancerCommand({ LoadBalancerArn }));
    if (await unless(remove(), "OperationNotPermittedException")) return;
    const Attributes = [{ Key: "deletion_protection.enabled", Value: "false" }];
    await this.#elb.send(new elb.ModifyLoadBalancerAttributesCommand({ LoadBalancerArn, Attributes }));
    await remove();
  }

  async #withTags(resources: readonly Untagged[]): Promise<ControllerResource[]> {
    const tagged: ControllerResource[] = [];
    for (let start = 0; start < resources.length; start += TAG_BATCH)
      tagged.push(...(await this.#batchWithTags(resources.slice(start, start + TAG_BATCH))));
    return tagged;
  }

  /** One resource that has just been deleted fails the call for the whole batch. */
  async #batchWithTags(batch: readonly Untagged[]): Promise<ControllerResource[]> {
    const request = this.#elb.send(new elb.DescribeTagsCommand({ ResourceArns: batch.map(({ id }) => id) }));
    const found = (await unless(request, ...GONE))?.TagDescriptions;
    if (found)
      return batch.map((one) => ({ ...one, tags: tagsOf(found.find((tags) => tags.ResourceArn === one.id)?.Tags) }));
    return batch.length === 1 ? [] : (await Promise.all(batch.map((one) => this.#batchWithTags([one])))).flat();
  }
}
