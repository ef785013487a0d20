import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { kubeletMaySet } from "../src/catalog/kubernetes.js";
import { render, writeFiles } from "../src/index.js";
import { needs, run, tofuInit } from "./support/programs.js";
import { COMPANY, EVERYTHING, EXAMPLE, edited, folderWith, projectOf, ROOT, WAVELENGTH } from "./support/project.js";

const SCENARIOS = [
  ["the example", EXAMPLE],
  ["every key", EVERYTHING],
  ["one private machine", edited({ pools: undefined, "api.public": false, "aws.nat": "none" })],
  ["the Wavelength example", WAVELENGTH],
  [
    "EKS with an edge in a given VPC",
    edited(
      {
        "aws.extraTofu": undefined,
        "aws.vpc.subnets.eu-west-1a.public": "subnet-00000001",
        edges: { front: { zone: "eu-west-1a", ports: [443] } },
        charts: undefined,
        manifests: undefined,
      },
      COMPANY,
    ),
  ],
  [
    "kubeadm with a Local Zone and edges of both editions",
    edited({
      storage: true,
      "pools.helsinki": { instanceTypes: ["t3.medium"], zones: ["eu-north-1-hel-1a"] },
      edges: {
        front: { zone: "eu-north-1a", ports: [443], edition: "enterprise", metricsCidrs: ["10.10.0.0/16"] },
        local: { zone: "eu-north-1-hel-1a", ha: false, ports: ["5000-5010/udp"] },
      },
    }),
  ],
];

const filesOf = async (text, files) => render(await projectOf(text, files));
/** The parts of a MIME document, as Python's parser, which cloud-init uses, finds them. */
function partsOf(input) {
  const script = `import email, json, sys
print(json.dumps([[p.get_content_type(), p.get_payload()] for p in email.message_from_file(sys.stdin).get_payload()]))`;
  return run("moto", ["-c", script], { input }).then(({ stdout }) => JSON.parse(stdout));
}

const cloudConfigs = (files) =>
  Promise.all(
    [...files]
      .filter(([path]) => path.startsWith("infra/boot/"))
      .map(async ([path, text]) => [path, path.endsWith(".mime") ? (await partsOf(text))[0][1] : text]),
  );
const onNode = (config) => new Map(parse(config).write_files.map(({ path, content }) => [path, content]));
const kubeadmDocuments = (config, name) =>
  parseAllDocuments(onNode(config).get(`/etc/keelson/kubeadm-${name}.yaml`)).map((document) => document.toJS());

test("the example renders as reviewed, with the lock of format 1", async () => {
  const lock = readFileSync(join(ROOT, "test/fixtures/format-1/cluster.lock"));
  const files = await filesOf(EXAMPLE, { "cluster.lock": lock });
  expect(files.size).toBe(15);
  for (const [path, content] of files) await expect(content).toMatchFileSnapshot(`golden/spot-kubeadm/${path}`);
});

describe.for(SCENARIOS)("the real tools accept %s", ([, text]) => {
  test("tofu fmt and tofu validate", async () => {
    const cwd = join(folderWith(await filesOf(text)), "infra");
    await run("tofu", ["fmt", "-check", "-diff"], { cwd });
    await tofuInit({ cwd });
    expect(JSON.parse((await run("tofu", ["validate", "-json"], { cwd })).stdout)).toMatchObject({
      valid: true,
      diagnostics: [],
    });
  });

  test("cloud-init schema", async (context) => {
    needs(context, "cloud-init", "cloud-init", "--version");
    for (const [, config] of await cloudConfigs(await filesOf(text))) {
      const cwd = folderWith({ config, settings: "datasource_list: [None]\n" });
      const { stdout } = await execa("cloud-init", ["schema", "-c", "config"], {
        cwd,
        env: { CLOUD_CFG: join(cwd, "settings") },
      });
      expect(stdout).toMatch(/^Valid /m);
    }
  });

  test("shellcheck", async () => {
    for (const [, config] of await cloudConfigs(await filesOf(text))) {
      const scripts = [...onNode(config)].filter(([path]) => path.endsWith(".sh"));
      const cwd = folderWith(new Map(scripts));
      const { stdout } = await run(
        "shellcheck",
        ["-x", "-P", "SCRIPTDIR", "-f", "json", ...scripts.map(([path]) => `.${path}`)],
        { cwd },
      );
      expect(JSON.parse(stdout)).toEqual([]);
    }
  });
});

test.for(SCENARIOS.filter(([, text]) => !text.includes("distribution: eks")))(
  "kubeadm accepts %s",
  async ([, text]) => {
    const values = { TOKEN: "abcdef.0123456789abcdef", CA_HASH: `sha256:${"0".repeat(64)}`, NODE_IP: "10.10.0.9" };
    const configs = (await cloudConfigs(await filesOf(text))).flatMap(([, config]) =>
      [...onNode(config)].filter(([path]) => /kubeadm-.*yaml/.test(path)),
    );
    expect(configs.length).toBeGreaterThanOrEqual(2);
    for (const [, template] of configs) {
      const cwd = folderWith({ "config.yaml": template.replace(/@(\w+)@/g, (_, name) => values[name] ?? "filled-in") });
      expect((await run("kubeadm", ["config", "validate", "--config", "config.yaml"], { cwd })).stdout).toBe("ok");
    }
  },
);

test.for([
  "node-role.kubernetes.io/worker",
  "kubernetes.io/role",
  "a.k8s.io/b",
  "node.kubernetes.io/a",
  "x.kubelet.kubernetes.io/a",
  "topology.kubernetes.io/zone",
  "notkubernetes.io/a",
  "kubernetes.io",
])("the catalog and the kubelet agree on the label %s", async (label) => {
  const { stderr } = await run("kubelet", [`--node-labels=${label}=x`, "--config=/nonexistent"], { reject: false });
  expect(stderr).toMatch(
    kubeletMaySet(label) ? /failed to load kubelet config/i : /unknown 'kubernetes.io' or 'k8s.io' labels/,
  );
});

test("kubeadm gets what the layers above it need", async () => {
  const files = await filesOf(EVERYTHING);
  const [init, cluster] = kubeadmDocuments(files.get("infra/boot/control-plane-1.yaml"), "init");
  expect(init.skipPhases).toEqual(["addon/kube-proxy"]);
  expect(cluster).toMatchObject({
    kubernetesVersion: "v1.34.9",
    controlPlaneEndpoint: "@INTERNAL_HOST@:6443",
    apiServer: {
      certSANs: ["@INTERNAL_HOST@", "@PUBLIC_HOST@", "api.example.com"],
      extraArgs: [{ name: "encryption-provider-config" }],
    },
  });
  const [join] = kubeadmDocuments(files.get("infra/boot/pool-scaled.yaml"), "join");
  expect(join.discovery.bootstrapToken).toEqual({
    apiServerEndpoint: "@INTERNAL_HOST@:6443",
    token: "@TOKEN@",
    caCertHashes: ["@CA_HASH@"],
  });
  expect(join.nodeRegistration.taints).toEqual([{ key: "web", effect: "PreferNoSchedule" }]);
  expect(Object.fromEntries(join.nodeRegistration.kubeletExtraArgs.map(({ name, value }) => [name, value]))).toEqual({
    "cloud-provider": "external",
    "node-ip": "@NODE_IP@",
    "provider-id": "aws:///@ZONE@/@INSTANCE_ID@",
    "node-labels": "keelson/capacity=on-demand,keelson/gvisor=true,keelson/pool=scaled,tier=web",
  });
  expect(onNode(files.get("infra/boot/control-plane-2.yaml")).has("/etc/keelson/kubeadm-init.yaml")).toBe(false);
});

test("the control plane takes workloads only when there are no pools", async () => {
  const taints = async (text) =>
    kubeadmDocuments((await filesOf(text)).get("infra/boot/control-plane-1.yaml"), "init")[0].nodeRegistration.taints;
  expect(await taints(edited({ pools: undefined }))).toEqual([]);
  expect(await taints(EXAMPLE)).toEqual([{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }]);
});

test("a new pool and a new zone leave every other resource as it was", async () => {
  const pinned = edited({ "pools.general.zones": ["eu-north-1a", "eu-north-1b"] });
  const grown = edited(
    { "aws.zones": ["eu-north-1c", "eu-north-1b", "eu-north-1a"], "pools.aaa": { instanceTypes: ["t3.large"] } },
    pinned,
  );
  const blocks = async (text) =>
    [...(await filesOf(text))].flatMap(([path, content]) =>
      path === "infra/outputs.tf" ? [] : content.trim().split(/\n\n(?=\S)/),
    );
  expect(await blocks(grown)).toEqual(expect.arrayContaining(await blocks(pinned)));
});

test("rendering again removes its own stale files, and touches no other", async () => {
  const out = folderWith({ "infra/mine.tf": "# mine\n", "infra/terraform.tfstate": "{}" });
  await writeFiles(out, await filesOf(EXAMPLE));
  await writeFiles(out, await filesOf(edited({ pools: undefined })));
  const present = ["pools.tf", "boot/pool-batch.yaml", "mine.tf", "terraform.tfstate"].filter((name) =>
    existsSync(join(out, "infra", name)),
  );
  expect(present).toEqual(["mine.tf", "terraform.tfstate"]);
  expect(existsSync(join(out, "addons/aws-node-termination-handler"))).toBe(false);

  writeFileSync(join(out, "infra/pools.tf"), "# my own pools\n");
  await expect(writeFiles(out, await filesOf(EXAMPLE))).rejects.toThrow("Keelson did not write it");
  expect(readFileSync(join(out, "infra/pools.tf"), "utf8")).toBe("# my own pools\n");
});

test("nodeadm is given the cluster, so that it need not ask EKS, and the pool's labels and taints", async () => {
  const files = await filesOf(edited({ "pools.casablanca.taints": ["edge=true:NoSchedule"] }, WAVELENGTH));
  const [, [type, config]] = await partsOf(files.get("infra/boot/pool-casablanca.mime"));
  expect([type, parse(config).spec.kubelet.flags]).toEqual([
    "application/node.eks.aws",
    [expect.stringContaining("keelson/outlying=wavelength"), expect.stringContaining("edge=true:NoSchedule")],
  ]);
  expect(files.get("infra/pools.tf")).toMatch(/apiServerEndpoint += aws_eks_cluster\.main\.endpoint/);
});

test("on an EKS node with no NAT gateway, a pod of a second interface leaves the VPC through the first", async (context) => {
  needs(context, "user and network namespaces, and iproute2", "unshare", "-rn", "ip", "link");
  const configs = new Map(await cloudConfigs(await filesOf(WAVELENGTH)));
  expect(parse(configs.get("infra/boot/pool-region.mime")).bootcmd).toBeUndefined();
  // The last two lines are what Cilium sets up for a pod.
  const node = `for n in 0 1; do ip link add en$n type veth peer far$n; ip link set far$n up; ip link set en$n up
      ip address add 10.0.128.1$n/20 dev en$n; done
    ip route add default via 10.0.128.1 dev en0
    ip route add default via 10.0.128.1 dev en1 table 11
    ip rule add from 10.0.128.11 lookup 11 priority 111
    "$@"; "$@"; for to in 192.0.2.1 10.0.0.9; do ip route get $to from 10.0.128.11 | grep -o 'en[01]'; done`;
  const command = parse(configs.get("infra/boot/pool-casablanca.mime")).bootcmd.at(-1);
  expect((await execa("unshare", ["-rn", "bash", "-ec", node, "node", ...command])).stdout).toBe("en0\nen1");
});

test("an edge's role may move addresses on its own interfaces, and read only what is its own", async () => {
  const iam = (await filesOf(SCENARIOS.at(-1)[1])).get("infra/iam.tf");
  const [policy] = /^resource "aws_iam_role_policy" "edge_front" [\s\S]*?^}/m.exec(iam);
  const statements = policy.split("Effect").slice(2);
  expect(
    statements.map((one) => one.match(/(?<=")(ec2|s3|ssm):\w+|aws_network_interface\.\w+|\/[\w/*-]+(?=")/g)),
  ).toEqual([
    ["ec2:AssignPrivateIpAddresses", "aws_network_interface.edge_front_a", "aws_network_interface.edge_front_b"],
    ["s3:GetObject", "/agents/*", "/edges/front/*"],
    ["ssm:GetParameter", "/keelson/spot-lab/edges/front"],
  ]);
  expect(iam).not.toMatch(/policy_attachment/);
});
