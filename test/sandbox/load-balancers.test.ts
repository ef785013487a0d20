import { beforeAll, expect, test, vi } from "vitest";
import { failure } from "../../src/errors.js";
import { down, plan, up } from "../../src/index.js";
import { balancedCluster } from "../support/balanced-cluster.js";
import { standInCharts } from "../support/charts.js";
import { EXAMPLE } from "../support/project.js";

// One kubeadm cluster with `loadBalancers`, from `up` to a `down` without its API. The tests run in their order.
let cluster;
let made;

beforeAll(async () => {
  cluster = await balancedCluster(EXAMPLE, standInCharts());
  await up(await cluster.project(), cluster.options);
  made = await cluster.createBalancer("service", "web");
});

test("the controller's resources, and its rule on the workers' group, are neither drift nor orphans", async () => {
  const { changed, notes } = await plan(await cluster.project(), cluster.options);
  expect({ changed, notes: notes.filter((note) => /security group|carr(y|ies)/.test(note)) }).toEqual({
    changed: false,
    notes: [],
  });
});

test("the controller cannot touch the API's load balancers, or open the control plane", async () => {
  const { elb, ec2, clientRule } = await cluster.controller();
  const { LoadBalancers } = await elb.describeLoadBalancers({ Names: ["api-spot-lab", "int-spot-lab"] });
  const { security_group_ids: groups } = await cluster.outputs();
  const calls = [
    ...LoadBalancers.map(({ LoadBalancerArn }) => elb.deleteLoadBalancer({ LoadBalancerArn })),
    ...["control-plane", "api-public"].map((name) => ec2.authorizeSecurityGroupIngress(clientRule(groups[name]))),
  ];
  const errors = await Promise.all(calls.map((call) => call.catch(({ name }) => name)));
  expect(errors).toEqual(["AccessDenied", "AccessDenied", "UnauthorizedOperation", "UnauthorizedOperation"]);
});

test("down deletes what the controller has left, and spares a cluster of the same name", async () => {
  const { elb } = await cluster.controller();
  const Attributes = [{ Key: "deletion_protection.enabled", Value: "true" }];
  await elb.modifyLoadBalancerAttributes({ LoadBalancerArn: made.LoadBalancerArn, Attributes });
  const foreign = await cluster.createForeignBalancer();
  const kubernetes = () => {
    throw failure("api-unreachable", "The API does not answer");
  };
  const confirm = vi.fn(() => true);
  await down(await cluster.project(), { world: { ...cluster.options.world, kubernetes }, confirm });
  const [[shown]] = confirm.mock.calls;
  expect(
    shown.changes
      .map(({ address }) => address)
      .filter((address) => address.includes("k8s-"))
      .sort(),
  ).toEqual([
    "load-balancer.k8s-default-web",
    "security-group.k8s-default-web",
    "security-group.k8s-traffic-web",
    "target-group.k8s-default-web",
  ]);
  const left = await cluster.sandbox.cloud.census("eu-north-1");
  expect(left["load balancer"]).toEqual([foreign.LoadBalancerArn]);
  expect(left["target group"]).toEqual([foreign.TargetGroupArn]);
  expect(left["security group"].sort()).toEqual([foreign.frontend, foreign.backend, foreign.workers].sort());
});
