/** A cluster with `loadBalancers` in a sandbox, and the controller's stand-in under the role that `up` has created. */
import { EC2 } from "@aws-sdk/client-ec2";
import { compile } from "../../src/checks/compile.js";
import { openExisting } from "../../src/engine/target.js";
import { outputs } from "../../src/index.js";
import { LiveReleases } from "../../src/kubernetes/addons/live-releases.js";
import { AwsTarget } from "../../src/targets/aws/target.js";
import { Charts } from "../../src/tools/charts.js";
import { settingsOfRole } from "./as-role.js";
import { balancerController } from "./balancer-controller.js";
import { IMAGE } from "./emulated-iam.js";
import { toolchain } from "./programs.js";
import { edited, projectOf } from "./project.js";
import { sandboxForFile } from "./sandbox.js";

const CONTROLLER = { name: "aws-load-balancer-controller", namespace: "kube-system" };

export async function balancedCluster(example, KEELSON_CHART_DIR, edits = {}, files = {}) {
  const sandbox = await sandboxForFile();
  const project = (changes = {}) => projectOf(edited({ loadBalancers: true, ...edits, ...changes }, example), files);
  const { cluster } = compile(await project());
  await sandbox.seed(cluster);
  const world = { ...sandbox.world, charts: new Charts({ ...process.env, KEELSON_CHART_DIR }, toolchain) };
  const administrator = { ...sandbox.cloud.administrator, region: cluster.aws.region };
  const ec2 = new EC2(administrator);
  const readOutputs = async () => (await outputs(await project(), { world })).outputs;

  /** The cluster's API, and the values with which Helm has installed the controller. */
  const connect = async () =>
    AwsTarget.with(await project(), cluster, { world }, async (target) => {
      await openExisting(target);
      const { session } = target;
      const charts = await world.workloads.obtainCharts(session, cluster.releases);
      const context = { session, cluster, charts, platform: { connect: () => target.connect() } };
      const live = await LiveReleases.connect(context);
      return { api: live.api, values: live.find(CONTROLLER) && (await live.helm.values(CONTROLLER)) };
    });

  async function controller() {
    const { values } = await connect();
    const Filters = [{ Name: "tag:keelson/address", Values: ["aws_security_group.workers"] }];
    const [{ GroupId }] = (await ec2.describeSecurityGroups({ Filters })).SecurityGroups;
    return balancerController(await settingsOfRole(sandbox.cloud, cluster, "load-balancers"), values, GroupId);
  }

  return {
    ...{ sandbox, project, connect, controller, ec2 },
    options: { world, timeoutSeconds: 180 },
    outputs: readOutputs,

    /** Without `subnets`, which is the annotation's value, the controller discovers them. */
    async createBalancer(kind, name, subnets = undefined) {
      const own = await controller();
      const found = await (subnets ? own.resolveSubnets(subnets) : own.discoverSubnets());
      const { Reservations } = await ec2.describeInstances({
        Filters: [{ Name: "tag-key", Values: ["keelson/pool"] }],
      });
      const nodes = Reservations.flatMap(({ Instances }) => Instances.map(({ InstanceId }) => InstanceId));
      const made = await own.create(
        kind,
        name,
        found.map(({ SubnetId }) => SubnetId),
        nodes,
      );
      return { ...made, zones: found.map(({ AvailabilityZone }) => AvailabilityZone).sort() };
    },

    /** What the controller of a cluster with the same name and another state makes in a VPC of its own. */
    async createForeignBalancer() {
      const { values } = await connect();
      const { VpcId } = (await ec2.createVpc({ CidrBlock: "10.77.0.0/16" })).Vpc;
      const place = { VpcId, CidrBlock: "10.77.0.0/24", AvailabilityZone: `${cluster.aws.region}a` };
      const { SubnetId } = (await ec2.createSubnet(place)).Subnet;
      const { GroupId: workers } = await ec2.createSecurityGroup({ VpcId, GroupName: "theirs", Description: "t" });
      const { Instances } = await ec2.runInstances({ ImageId: IMAGE, MinCount: 1, MaxCount: 1, SubnetId });
      const defaultTags = { ...values.defaultTags, "keelson/owner": "another-state" };
      const theirs = balancerController(administrator, { ...values, vpcId: VpcId, defaultTags }, workers);
      return { ...(await theirs.create("service", "theirs", [SubnetId], [Instances[0].InstanceId])), workers };
    },
  };
}
