import { expect, test } from "vitest";
import { compile } from "../../../../src/checks/compile.js";
import { named } from "../../../../src/cluster/addons/release.js";
import { PodRoles } from "../../../../src/targets/aws/pod-roles/pod-roles.js";
import { ApiError } from "../../../../src/tools/kubernetes.js";
import { ORDERS } from "../../../support/pod-roles.js";
import { EXAMPLE, edited, projectOf, WAVELENGTH } from "../../../support/project.js";

const BALANCER = "aws-load-balancer-controller";
const ON_EKS = [{ name: "AWS_CONTAINER_CREDENTIALS_FULL_URI" }];
const ARN = "arn:aws:iam::123456789012:role/now";
const onKubeadm = (value) => [
  { name: "AWS_STS_REGIONAL_ENDPOINTS" },
  { name: "AWS_ROLE_ARN", value },
  { name: "AWS_WEB_IDENTITY_TOKEN_FILE", value: "/var/run/secrets/eks.amazonaws.com/serviceaccount/token" },
];

/** One ServiceAccount's pods. Each deleted pod is followed by one with the next of `envs`, as under a Deployment. */
async function clusterWith(text, account, envs, { replicas = 1, answers = [] } = {}) {
  const changes = { loadBalancers: true, storage: true, podRoles: { orders: ORDERS } };
  const { cluster } = compile(await projectOf(edited(changes, text)));
  const [namespace, serviceAccountName] = account.split("/");
  const seen = { deleted: 0, said: [], now: 0 };
  const list = `${account} ${ARN}`;
  const api = {
    get: async () => ({ metadata: { annotations: { "keelson/pod-roles": list } } }),
    async list(path, query) {
      if (path.endsWith("/deployments"))
        return replicas === null ? [] : [{ spec: { replicas, template: { spec: { serviceAccountName } } } }];
      const [env, name] = [envs[Math.min(seen.deleted, envs.length - 1)], `pod-${seen.deleted}`];
      const volumes = env?.some((one) => one.name === "AWS_ROLE_ARN") ? [{ name: "aws-iam-token" }] : [];
      const pod = {
        metadata: { name, namespace, uid: name },
        spec: { serviceAccountName, containers: [{ env }], volumes },
      };
      return env && query.fieldSelector.endsWith(`=${serviceAccountName}`) ? [pod] : [];
    },
    remove: async () => seen.deleted++,
    async create() {
      const answer = answers.length > 1 ? answers.shift() : answers[0];
      if (answer instanceof Error) throw answer;
      return { spec: { containers: [{ env: onKubeadm(answer === "current" ? list : answer) }] } };
    },
  };
  const say = (line) => seen.said.push(line);
  const run = {
    clock: { now: () => seen.now },
    async sleep(ms) {
      seen.now += ms;
    },
    waiting() {},
    progress: say,
    notify: say,
  };
  const roles = new PodRoles({ run, timeoutSeconds: 60, world: { workloads: { async awaitReleases() {} } } }, cluster);
  return { roles, api, seen, after: (name) => roles.afterRelease(api, named(cluster.releases, name)) };
}

test.for([
  [WAVELENGTH, "cilium", "cilium-operator", [[], [], ON_EKS], 2],
  [WAVELENGTH, BALANCER, BALANCER, [[], ON_EKS], 1],
  [WAVELENGTH, BALANCER, BALANCER, [ON_EKS], 0],
  [EXAMPLE, BALANCER, BALANCER, [[], onKubeadm(`${ARN}-before`), onKubeadm(ARN)], 2],
  [EXAMPLE, "cilium", "cilium-operator", [[]], 0],
])("an add-on's pods are deleted until they have their role (%#)", async ([text, release, account, envs, deleted]) => {
  const { after, seen } = await clusterWith(text, `kube-system/${account}`, envs);
  await after(release);
  expect(seen.deleted).toBe(deleted);
});

test("an add-on's pods are waited for, unless it is scaled to zero", async () => {
  const account = `kube-system/${BALANCER}`;
  const [wanted, off] = [
    await clusterWith(WAVELENGTH, account, []),
    await clusterWith(WAVELENGTH, account, [], { replicas: 0 }),
  ];
  await expect(wanted.after(BALANCER)).rejects.toThrow(`${account} has no pod with its IAM role`);
  await off.after(BALANCER);
  expect(off.seen.now).toBe(0);
});

test("the Deployment of an add-on that EKS installs is waited for", async () => {
  const { roles, api } = await clusterWith(WAVELENGTH, "kube-system/ebs-csi-controller-sa", [], { replicas: null });
  await expect(roles.giveRole(api, "ebs", true)).rejects.toMatchObject({ code: "timeout" });
});

test("on EKS, a pod is restarted once when its association gets another role", async () => {
  const { roles, api, after, seen } = await clusterWith(WAVELENGTH, "kube-system/cilium-operator", [ON_EKS]);
  const address = "aws_eks_pod_identity_association.cilium_operator";
  await roles.noteReassociations(api, [{ address, action: "update", attributes: ["tags"] }]);
  await after("cilium");
  expect(seen.deleted).toBe(0);
  await roles.noteReassociations(api, [{ address, action: "update", attributes: ["role_arn"] }]);
  await after("cilium");
  expect(seen.deleted).toBe(1);
});

test("the user's pods are named, and not deleted", async () => {
  const { roles, api, seen } = await clusterWith(WAVELENGTH, "shop/orders", [[]]);
  await roles.nameStalePods(api);
  expect(seen).toMatchObject({
    deleted: 0,
    said: [expect.stringMatching(/pod-orders .*shop\/pod-0.*rollout restart/)],
  });
});

test.for([
  ["waits for the stored roles", ["older", new ApiError("/", 500, "failed calling webhook"), "current"], 500, []],
  [
    "goes on when the user's rule refuses the probe",
    [new ApiError("/", 400, "webhook denied")],
    2000,
    [/Could not verify/],
  ],
])("the probe of the policy %s", async ([, answers, now, said]) => {
  const { after, seen } = await clusterWith(EXAMPLE, "shop/orders", [], { answers });
  await after("keelson-pod-identity");
  expect(seen).toMatchObject({ now, said: said.map((one) => expect.stringMatching(one)) });
});

test.for(["older", new ApiError("/", 403, "policy 'keelson-pod-identity' with binding 'a' denied request")])(
  "a policy that never takes effect stops `up`",
  async (answer) => {
    const { after } = await clusterWith(EXAMPLE, "shop/orders", [], { answers: [answer] });
    await expect(after("keelson-pod-identity")).rejects.toThrow("New pods do not get their IAM roles");
  },
);
