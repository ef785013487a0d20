import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { openExisting } from "../../src/engine/target.js";
import { AwsTarget } from "../../src/targets/aws/target.js";
import { installedReleases } from "../../src/tools/helm-releases.js";
import { afterFile } from "../support/clean-up.js";
import { persistentCluster } from "../support/persistent.js";
import { edited, WEB, WEB_FILES } from "../support/project.js";
import { upstreamCharts, upstreamSource } from "../support/upstream.js";

// The example of a web application, with the add-ons' real charts.
const CONTROLLERS = {
  autoscaler: "cluster-autoscaler",
  certificates: "cert-manager",
  dns: "external-dns",
  "load-balancers": "aws-load-balancer-controller",
};

/** Where each release's flags are defined. A library defines those in `elsewhere`, and the repository has no copy of it. */
const SOURCES = {
  "aws-load-balancer-controller": {},
  "cert-manager": { elsewhere: ["v"] },
  "cluster-autoscaler": {
    repository: "autoscaler",
    tag: (image) => `cluster-autoscaler-${image.slice(1)}`,
    paths: ["cluster-autoscaler/*.go", ":!cluster-autoscaler/cloudprovider"],
    elsewhere: ["v", "logtostderr", "stderrthreshold"],
  },
  "external-dns": {},
  "kubelet-csr-approver": {},
  // The project generates this list from its program, whose flags are mostly the API server library's.
  "metrics-server": { paths: ["docs/command-line-flags.txt"], pattern: (flag) => `--${flag}( |$)` },
};

async function bringUp(distribution) {
  const cluster = persistentCluster(edited({ "kubernetes.distribution": distribution }, WEB), {
    files: WEB_FILES,
    env: { KEELSON_CHART_DIR: process.env.UPSTREAM_CHART_DIR },
  });
  afterFile(cluster.remove);
  await cluster.succeed("up", "--yes");
  const [project, { world }] = [await cluster.project(), await cluster.sandbox()];
  const withApi = (work) =>
    AwsTarget.with(project, compile(project).cluster, { world }, async (target) => {
      await openExisting(target);
      return work((await target.connect()).api);
    });
  const releases = (await withApi(installedReleases)).filter(({ own }) => own);
  return { cluster, withApi, releases, roles: (await cluster.succeed("outputs")).outputs.role_arns };
}

/** The ServiceAccounts that AWS would give a role to, as `namespace:name`. */
const TRUSTED = {
  async eks(access, arn) {
    const [eks, clusterName] = [new EKS(access), "web"];
    const { associations } = await eks.listPodIdentityAssociations({ clusterName });
    const described = await Promise.all(
      associations.map(({ associationId }) => eks.describePodIdentityAssociation({ clusterName, associationId })),
    );
    return described.flatMap(({ association: { roleArn, namespace, serviceAccount } }) =>
      roleArn === arn ? `${namespace}:${serviceAccount}` : [],
    );
  },
  async kubeadm(access, arn) {
    const { Role } = await new IAM(access).getRole({ RoleName: arn.split("/").at(-1) });
    const { Statement } = JSON.parse(decodeURIComponent(Role.AssumeRolePolicyDocument));
    return Statement.flatMap(({ Condition }) => Object.entries(Condition.StringEquals)).flatMap(([key, value]) =>
      key.endsWith(":sub") ? value.replace("system:serviceaccount:", "") : [],
    );
  },
};

describe.for(["eks", "kubeadm"])("on %s", (distribution) => {
  let shared;
  const running = (context) => {
    upstreamCharts(context);
    shared ??= bringUp(distribution);
    return shared;
  };

  test.for(Object.entries(CONTROLLERS))("the role %s trusts the account of %s", async ([role, name], context) => {
    const { cluster, withApi, releases, roles } = await running(context);
    const release = releases.find((one) => one.name === name);
    const { objects } = release.contents();
    // Of cert-manager's three Deployments, the controller has the shortest name.
    const [{ spec }] = objects
      .filter(({ kind }) => kind === "Deployment")
      .sort((a, b) => a.metadata.name.length - b.metadata.name.length);
    const account = spec.template.spec.serviceAccountName;
    expect(objects.some(({ kind, metadata }) => kind === "ServiceAccount" && metadata.name === account)).toBe(true);
    expect(await TRUSTED[distribution](await cluster.access(), roles[role])).toEqual([
      `${release.namespace}:${account}`,
    ]);
    if (distribution === "eks") return;
    const pod = await withApi((api) =>
      api.create(`/api/v1/namespaces/${release.namespace}/pods?dryRun=All`, {
        metadata: { name: "probe" },
        spec: spec.template.spec,
      }),
    );
    expect(pod.spec.containers[0].env).toContainEqual({ name: "AWS_ROLE_ARN", value: roles[role] });
  });

  const installed = Object.keys(SOURCES).filter(
    (name) => distribution === "kubeadm" || name !== "kubelet-csr-approver",
  );
  test.for(installed)("each flag of %s exists in the source of its image", async (name, context) => {
    const { repository = name, tag = (image) => image, paths = ["*.go"], elsewhere = [] } = SOURCES[name];
    const { pattern = (flag) => `"${flag}"` } = SOURCES[name];
    const cwd = upstreamSource(context, repository);
    const { objects, hooks } = (await running(context)).releases.find((one) => one.name === name).contents();
    const runs = hooks.filter(({ metadata }) => !metadata.annotations["helm.sh/hook"].startsWith("test"));
    const containers = [...objects, ...runs].flatMap(({ spec }) => spec?.template?.spec.containers ?? []);
    const exists = async (flag, image) => {
      const args = ["grep", "-qE", "-e", pattern(flag), tag(image.split(":").at(-1)), "--", ...paths, ":!*_test.go"];
      const { exitCode, stderr } = await execa("git", args, { cwd, reject: false });
      expect(stderr).toBe("");
      return exitCode === 0;
    };
    const unknown = [];
    for (const { image, command, args } of containers) {
      const flags = [...(command ?? []), ...(args ?? [])].flatMap((one) => /^--?([\w-]+)/.exec(one)?.[1] ?? []);
      for (const flag of flags) if (!elsewhere.includes(flag) && !(await exists(flag, image))) unknown.push(flag);
    }
    expect(unknown).toEqual([]);
    expect(await exists("no-such-flag", containers[0].image)).toBe(false);
  });

  test("a second plan is empty, and `down` succeeds", async (context) => {
    const { cluster } = await running(context);
    expect((await cluster.succeed("plan")).changes).toEqual([]);
    await cluster.succeed("down", "--yes");
  });
});
