/**
 * Stands in for the AWS Load Balancer Controller 3.5.0 towards AWS. It makes the calls of the controller's packages
 * `deploy/ec2`, `deploy/elbv2`, `networking` and `targetgroupbinding`, in their order and with their tags.
 */
import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";

const listOf = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const filter = (Name, ...Values) => ({ Name, Values });

/** `values` are the chart's. `workers` is the id of the nodes' security group. */
export function balancerController(settings, { clusterName, vpcId: VpcId, defaultTags }, workers) {
  const [ec2, elb] = [new EC2(settings), new ElasticLoadBalancingV2(settings)];
  const own = { ...defaultTags, "elbv2.k8s.aws/cluster": clusterName };

  async function createGroup(GroupName, tags) {
    const TagSpecifications = [{ ResourceType: "security-group", Tags: tags }];
    return (await ec2.createSecurityGroup({ VpcId, GroupName, Description: "[k8s] Managed", TagSpecifications }))
      .GroupId;
  }

  const nodeRule = (GroupId) => ({
    GroupId: workers,
    IpPermissions: [
      {
        ...{ IpProtocol: "tcp", FromPort: 30080, ToPort: 30443 },
        UserIdGroupPairs: [{ GroupId, Description: "elbv2.k8s.aws/targetGroupBinding=shared" }],
      },
    ],
  });
  const clientRule = (GroupId, port = 80) => ({
    GroupId,
    IpPermissions: [{ IpProtocol: "tcp", FromPort: port, ToPort: port, IpRanges: [{ CidrIp: "0.0.0.0/0" }] }],
  });

  /** One subnet in each zone, of those that have the scheme's role tag. */
  async function discoverSubnets(role = "elb") {
    const Filters = [filter("vpc-id", VpcId), filter(`tag:kubernetes.io/role/${role}`, "", "1")];
    return (await ec2.describeSubnets({ Filters })).Subnets;
  }

  /** Resolves the annotation `subnets`, whose entries are ids or Name tags. */
  async function resolveSubnets(annotation) {
    const names = annotation.split(",");
    const query = names[0].startsWith("subnet-")
      ? { SubnetIds: names }
      : { Filters: [filter("vpc-id", VpcId), filter("tag:Name", ...names)] };
    return (await ec2.describeSubnets(query)).Subnets;
  }

  /** `kind` is `service`, which gets a Network Load Balancer, or `ingress`. */
  async function create(kind, name, subnets, instances) {
    const isIngress = kind === "ingress";
    const tags = (resource) =>
      listOf({ ...own, [`${kind}.k8s.aws/stack`]: `default/${name}`, [`${kind}.k8s.aws/resource`]: resource });
    await ec2.describeVpcs({ VpcIds: [VpcId] });
    await ec2.describeRouteTables({ Filters: [filter("vpc-id", VpcId)] });
    await ec2.describeAvailabilityZones({});
    await ec2.describeSecurityGroups({ Filters: [filter("tag:elbv2.k8s.aws/cluster", clusterName)] });
    await elb.describeLoadBalancers({});
    await elb.describeTargetGroups({});
    const backend = await createGroup(
      `k8s-traffic-${name}`,
      listOf({ ...own, "elbv2.k8s.aws/resource": "backend-sg" }),
    );
    const frontend = await createGroup(`k8s-default-${name}`, tags("ManagedLBSecurityGroup"));
    await ec2.authorizeSecurityGroupIngress(clientRule(frontend));

    const [Name, Protocol] = [`k8s-default-${name}`, isIngress ? "HTTP" : "TCP"];
    const group = { Name, VpcId, Protocol, Port: 30080, TargetType: "instance", Tags: tags(`default/${name}:80`) };
    const [{ TargetGroupArn }] = (await elb.createTargetGroup(group)).TargetGroups;
    await elb.describeTargetGroupAttributes({ TargetGroupArn });
    const { LoadBalancers } = await elb.createLoadBalancer({
      ...{ Name, Type: isIngress ? "application" : "network", Scheme: "internet-facing" },
      SubnetMappings: subnets.map((SubnetId) => ({ SubnetId })),
      SecurityGroups: [frontend, backend],
      Tags: tags("LoadBalancer"),
    });
    const [{ LoadBalancerArn, DNSName }] = LoadBalancers;
    await elb.describeTags({ ResourceArns: [LoadBalancerArn, TargetGroupArn] });
    await elb.describeLoadBalancerAttributes({ LoadBalancerArn });
    await elb.describeListeners({ LoadBalancerArn });
    const forward = [{ Type: "forward", TargetGroupArn }];
    const listener = { LoadBalancerArn, Protocol, Port: 80, DefaultActions: forward, Tags: tags("80") };
    const [{ ListenerArn }] = (await elb.createListener(listener)).Listeners;
    await elb.describeListenerAttributes({ ListenerArn });
    const Conditions = [{ Field: "path-pattern", PathPatternConfig: { Values: ["/*"] } }];
    const rule = { ListenerArn, Priority: 1, Conditions, Actions: forward, Tags: tags("80:1") };
    const RuleArn = isIngress ? (await elb.createRule(rule)).Rules[0].RuleArn : undefined;
    if (isIngress) await elb.describeRules({ ListenerArn });

    const Targets = instances.map((Id) => ({ Id, Port: 30080 }));
    await ec2.describeInstances({ InstanceIds: instances });
    await ec2.describeNetworkInterfaces({ Filters: [filter("vpc-id", VpcId)] });
    await ec2.authorizeSecurityGroupIngress(nodeRule(backend));
    await elb.describeTargetHealth({ TargetGroupArn });
    await elb.registerTargets({ TargetGroupArn, Targets });
    return {
      LoadBalancerArn,
      DNSName,
      TargetGroupArn,
      ListenerArn,
      RuleArn,
      frontend,
      backend,
      subnets,
      Targets,
      listener,
      rule,
    };
  }

  /** The calls with which the controller changes and then deletes what `create` has made, by name. */
  function laterCalls(made) {
    const { LoadBalancerArn, TargetGroupArn, ListenerArn, RuleArn, frontend, backend, Targets, listener, rule } = made;
    const Tags = listOf({ team: "a" });
    const attribute = (Key, Value = "true") => [{ Key, Value }];
    const retag = [LoadBalancerArn, TargetGroupArn, ListenerArn, RuleArn].filter(Boolean).flatMap((arn, index) => [
      [`addTags ${index}`, () => elb.addTags({ ResourceArns: [arn], Tags })],
      [`removeTags ${index}`, () => elb.removeTags({ ResourceArns: [arn], TagKeys: ["team"] })],
    ]);
    const crossZone = attribute("load_balancing.cross_zone.enabled");
    return {
      ...Object.fromEntries(retag),
      createTags: () => ec2.createTags({ Resources: [frontend], Tags }),
      deleteTags: () => ec2.deleteTags({ Resources: [frontend], Tags }),
      authorize: () => ec2.authorizeSecurityGroupIngress(clientRule(frontend, 443)),
      revoke: () => ec2.revokeSecurityGroupIngress(clientRule(frontend)),
      modifyLoadBalancerAttributes: () => elb.modifyLoadBalancerAttributes({ LoadBalancerArn, Attributes: crossZone }),
      setSecurityGroups: () => elb.setSecurityGroups({ LoadBalancerArn, SecurityGroups: [frontend] }),
      setSubnets: () =>
        elb.setSubnets({ LoadBalancerArn, SubnetMappings: made.subnets.map((SubnetId) => ({ SubnetId })) }),
      setIpAddressType: () => elb.setIpAddressType({ LoadBalancerArn, IpAddressType: "ipv4" }),
      modifyTargetGroup: () => elb.modifyTargetGroup({ TargetGroupArn, HealthyThresholdCount: 3 }),
      modifyTargetGroupAttributes: () =>
        elb.modifyTargetGroupAttributes({
          TargetGroupArn,
          Attributes: attribute("deregistration_delay.timeout_seconds", "30"),
        }),
      createListener: () => elb.createListener({ ...listener, Port: 8080 }),
      modifyListener: () => elb.modifyListener({ ListenerArn, Port: 81 }),
      modifyListenerAttributes: () =>
        elb.modifyListenerAttributes({ ListenerArn, Attributes: attribute("tcp.idle_timeout.seconds", "400") }),
      ...(RuleArn && {
        createRule: () => elb.createRule({ ...rule, Priority: 2 }),
        modifyRule: () => elb.modifyRule({ RuleArn, Conditions: rule.Conditions }),
        setRulePriorities: () => elb.setRulePriorities({ RulePriorities: [{ RuleArn, Priority: 3 }] }),
        deleteRule: () => elb.deleteRule({ RuleArn }),
      }),
      registerTargets: () => elb.registerTargets({ TargetGroupArn, Targets }),
      deregisterTargets: () => elb.deregisterTargets({ TargetGroupArn, Targets }),
      revokeOnNodes: () => ec2.revokeSecurityGroupIngress(nodeRule(backend)),
      deleteListener: () => elb.deleteListener({ ListenerArn }),
      deleteLoadBalancer: () => elb.deleteLoadBalancer({ LoadBalancerArn }),
      deleteTargetGroup: () => elb.deleteTargetGroup({ TargetGroupArn }),
      deleteFrontend: () => ec2.deleteSecurityGroup({ GroupId: frontend }),
      deleteBackend: () => ec2.deleteSecurityGroup({ GroupId: backend }),
    };
  }

  return { ec2, elb, discoverSubnets, resolveSubnets, create, laterCalls, clientRule };
}
