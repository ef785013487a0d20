import { expect, test } from "vitest";
import { compile } from "../../../../src/checks/compile.js";
import { balancerSubnetRule } from "../../../../src/checks/online-balancers.js";
import { named } from "../../../../src/cluster/addons/release.js";
import { diagnosticsWith } from "../../../support/contents.js";
import { COMPANY, COMPANY_FILES, EXAMPLE, edited, projectOf, TALOS, WAVELENGTH } from "../../../support/project.js";
import { balancer, chart, service, testMistakes } from "../../../support/serving.js";

const [NLB, ALB] = ["service.beta.kubernetes.io/aws-load-balancer-", "alb.ingress.kubernetes.io/"];
const on = (objects, changes = {}) => ({ objects, changes: { loadBalancers: true, ...changes } });
const ingress = (annotations = {}, ingressClassName = "alb") => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name: "web", annotations },
  spec: { ingressClassName, defaultBackend: { service: { name: "api", port: { number: 80 } } } },
});
const nodePort = service({ type: "NodePort" });
const TWO_ZONES = { "aws.zones": ["eu-north-1a", "eu-north-1b"] };

testMistakes("load-balancers/unserved", [
  [
    "pods as targets on kubeadm",
    EXAMPLE,
    on([balancer({}, { annotations: { [`${NLB}nlb-target-type`]: "ip" } })]),
    /no routes to pods/,
    on([balancer()]),
  ],
  [
    "a backend without node ports",
    WAVELENGTH,
    on([ingress(), service()]),
    /type: NodePort.*target-type: ip/,
    on([ingress(), nodePort]),
    on([ingress({ [`${ALB}target-type`]: "ip" }), service()]),
  ],
  [
    "an Application Load Balancer in one zone",
    EXAMPLE,
    on([ingress(), nodePort], { "aws.zones": ["eu-north-1a"] }),
    /two Availability Zones, and the cluster has one/,
    on([ingress(), nodePort], TWO_ZONES),
  ],
  [
    "no public subnet",
    COMPANY,
    on([balancer({}, { annotations: { [`${NLB}scheme`]: "internet-facing" } })]),
    /public subnets.*has none/,
    on([balancer()]),
  ],
  [
    "WAF",
    WAVELENGTH,
    on([ingress({ [`${ALB}wafv2-acl-arn`]: "arn" }), nodePort]),
    /AWS WAF.*extraTofu/,
    on([ingress(), nodePort]),
  ],
]);

testMistakes("service/no-load-balancer", [
  [
    "the controller's class",
    EXAMPLE,
    [balancer({ loadBalancerClass: "service.k8s.aws/nlb" })],
    /Set `loadBalancers: true`/,
    on([balancer({ loadBalancerClass: "service.k8s.aws/nlb" })]),
    on([balancer()]),
  ],
]);

testMistakes("ingress/no-controller", [
  ["the class alb", EXAMPLE, [ingress(), nodePort], /Set `loadBalancers: true`/, on([ingress(), nodePort], TWO_ZONES)],
  [
    "Cilium's ingress on kubeadm",
    EXAMPLE,
    { objects: [ingress({}, "cilium"), service()], changes: { "cilium.ingress": true } },
    /Set `loadBalancers: true`/,
    on([ingress({}, "cilium"), service()], { "cilium.ingress": true }),
  ],
]);

const values = (written) => ({ loadBalancers: { values: written } });
const ofIngress = (written) => ({ cilium: { ingress: true, values: { ingressController: written } } });

test.for([
  ["load-balancers/no-targets", "loadBalancers", { pools: undefined, "controlPlane.schedulable": true }],
  ["load-balancers/tag", "aws.tags.note", { "aws.tags": { note: "a: b" } }],
  ["load-balancers/version", "loadBalancers.version", { loadBalancers: { version: "1.12.0" } }],
  ["load-balancers/second-copy", "charts.extra", chart("aws-load-balancer-controller")],
  ["values/breaks-layer", "loadBalancers.values.clusterName", values({ clusterName: "other" })],
  ["values/breaks-layer", "loadBalancers.values.vpcId", values({ vpcId: "vpc-0123456789abcdef0" })],
  ["values/breaks-layer", "loadBalancers.values.serviceAccount.name", values({ serviceAccount: { name: "mine" } })],
  ["values/breaks-layer", "loadBalancers.values.defaultTags", values({ defaultTags: null })],
  ["values/breaks-layer", "loadBalancers.values.defaultTargetType", values({ defaultTargetType: "ip" })],
  ["values/breaks-layer", "cilium.values.ingressController.service.type", ofIngress({ service: { type: "NodePort" } })],
])("%s is reported at %s", async ([rule, path, changes]) => {
  const found = await diagnosticsWith(EXAMPLE, { changes: { loadBalancers: true, ...changes } });
  expect(found).toContainEqual(expect.objectContaining({ rule, path }));
});

test.for([
  ["kubeadm", EXAMPLE],
  ["EKS beside a Wavelength Zone", WAVELENGTH],
  ["an existing VPC", COMPANY],
])("the key, its values and its kinds add no diagnostic on %s", async ([, example]) => {
  const binding = {
    apiVersion: "elbv2.k8s.aws/v1beta1",
    kind: "TargetGroupBinding",
    metadata: { name: "api" },
    spec: { serviceRef: { name: "api", port: 80 }, targetGroupARN: "arn" },
  };
  const changes = { ...values({ replicaCount: 3, defaultTags: { team: "a" } }), "cilium.ingress": true };
  const found = await diagnosticsWith(example, { changes, objects: [balancer(), binding, ingress({}, "cilium")] });
  const before = await diagnosticsWith(example);
  expect(found.map(({ message }) => message)).toEqual(before.map(({ message }) => message));
});

async function compiled(example, changes) {
  const project = await projectOf(edited(changes, example), COMPANY_FILES);
  return { spec: project.content.spec, cluster: compile(project).cluster };
}

const EDGE = { "edges.front": { zone: "eu-north-1a", ports: [80, 443] }, "cilium.ingress": { edge: "front" } };

test.for([
  ["the controller", EXAMPLE, { loadBalancers: true }, "shared", "service.k8s.aws/nlb", "internet-facing"],
  [
    "the controller, without public subnets",
    COMPANY,
    { loadBalancers: true },
    "shared",
    "service.k8s.aws/nlb",
    "internal",
  ],
  ["an edge, which wins", EXAMPLE, { loadBalancers: true, ...EDGE }, "shared", "keelson/front", undefined],
  ["an address pool", TALOS, {}, "dedicated", undefined, undefined],
])("Cilium's ingress gets its address from %s", async ([, example, changes, mode, balancerClass, scheme]) => {
  const { cluster } = await compiled(example, { "cilium.ingress": true, ...changes });
  const { loadbalancerMode, service: own } = named(cluster.releases, "cilium").values.ingressController;
  expect([loadbalancerMode, own?.loadBalancerClass, own?.annotations?.[`${NLB}scheme`]]).toEqual([
    mode,
    balancerClass,
    scheme,
  ]);
});

test.for([
  [{ scheme: "internal" }, undefined, "internal", "private"],
  [{ internal: "true" }, undefined, "internal", "private"],
  [{ internal: "0.0.0.0/0" }, undefined, "internal", "private"],
  [{ internal: "false" }, undefined, "internet-facing", "public"],
  [{}, "internal", "internal", "private"],
  [{ scheme: "internet-facing" }, "internal", "internet-facing", "public"],
])("Cilium's ingress faces the internet only if the user's values allow it: %j", async ([own, usual, scheme, tier]) => {
  const annotations = Object.fromEntries(Object.entries(own).map(([key, value]) => [NLB + key, value]));
  const { cluster } = await compiled(EXAMPLE, {
    loadBalancers: usual ? { values: { defaultLoadBalancerScheme: usual } } : true,
    cilium: { ingress: true, values: { ingressController: { service: { annotations } } } },
  });
  expect(named(cluster.releases, "cilium").values.ingressController.service.annotations).toMatchObject({
    [`${NLB}scheme`]: scheme,
    [`${NLB}subnets`]: expect.stringContaining(`.${tier}.`),
  });
});

test("online/balancer-subnets predicts the controller's discovery in a shared VPC", async () => {
  const subject = await compiled(COMPANY, { loadBalancers: true });
  const own = Object.entries(subject.spec.aws.vpc.subnets).map(([zone, ids]) => [ids.private, zone]);
  const [[, zone]] = own;
  const role = { "kubernetes.io/role/internal-elb": "1" };
  const faultsWith = (others, tags = {}) => {
    const all = [...own.map(([id, where]) => [id, where, tags]), ...others];
    const subnets = new Map(
      all.map(([id, where, more]) => [id, { zone: where, available: 100, defaultRoute: "nat-1", tags: more }]),
    );
    return [...balancerSubnetRule.find({ ...subject, vpc: { subnets } })].map(({ message }) => message).join();
  };
  const outlying = ["subnet-f", "eu-west-1-wl1-lon-wlz-1", {}];
  expect(faultsWith([], { "kubernetes.io/cluster/other": "shared" })).toBe("");
  expect(faultsWith([outlying])).toMatch(/fails on subnet-f, in a Wavelength or Local Zone/);
  expect(faultsWith([outlying], role)).toBe("");
  expect(faultsWith([["subnet-00", zone, role]])).toMatch(/finds subnet-00 instead of .*no subnet instead of/);
  expect(faultsWith([["subnet-00", zone, role]], { ...role, [subject.cluster.names.kubernetesTag]: "shared" })).toBe(
    "",
  );
});
