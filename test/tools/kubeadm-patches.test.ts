import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { render } from "../../src/index.js";
import { run } from "../support/programs.js";
import { COMPANY_FILES, EXAMPLE, edited, folderWith, projectOf } from "../support/project.js";

const MAP = "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }";

const FILES = {
  ...COMPANY_FILES,
  "a.yaml": MAP,
  "b.yaml": MAP.replace("name: a", "name: b"),
  "template.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Name }}\n",
  "broken.yaml": "password: hunter2\n  x: [",
  "empty/README.md": "",
  "huge.yaml": "a: 9007199254740993",
  "loop.yaml": "a: &a [*a]",
  "other/topic.tf": "",
  "state.tf": 'terraform {\n  backend "s3" {}\n}\n',
};

const _patch = (inline) => [{ kubeadm: { patches: [{ inline }] } }, EXAMPLE];

const PATCHED = edited({
  "aws.extraTofu": "other",
  "pools.batch.kubelet": { maxPods: 50, systemReserved: { cpu: "100m" } },
  edges: {
    front: {
      zone: "eu-north-1a",
      ports: [80],
      extraConfig:
        "defaults # mine\n  timeout client 5m\ndefaults web\n  mode http\n  timeout client 1s\nfrontend page\n  bind 127.0.0.1:8404\n  stats enable\nglobal\n maxconn 999",
    },
  },
  kubeadm: {
    patches: [
      {
        inline: {
          kind: "ClusterConfiguration",
          apiServer: { extraArgs: [{ name: "audit-log-maxage", value: "7" }], certSANs: ["a.example.com"] },
        },
      },
      {
        inline:
          "kind: KubeletConfiguration\nmaxPods: 200\nsystemReserved: { memory: 1Gi }\n---\nkind: Pod\nmetadata: { name: etcd }\nspec: { priority: 5 }",
      },
    ],
  },
});

test("patches add to what Keelson gives kubeadm, the cluster's first and then the pool's", async () => {
  const files = await render(await projectOf(PATCHED, FILES));
  const onNode = (name) =>
    new Map(
      parse(files.get(`infra/boot/${name}.yaml`)).write_files.map(({ path, content }) => [
        path.replace("/etc/keelson/", ""),
        content,
      ]),
    );
  const [first, batch] = ["control-plane-1", "pool-batch"].map(onNode);
  const [init, { apiServer }] = parseAllDocuments(first.get("kubeadm-init.yaml")).map((one) => one.toJS());
  expect(apiServer.extraArgs.map(({ name }) => name)).toEqual(["encryption-provider-config", "audit-log-maxage"]);
  expect(apiServer.certSANs).toEqual(["@INTERNAL_HOST@", "@PUBLIC_HOST@", "a.example.com"]);
  expect(parse(batch.get("patches/kubeletconfiguration+merge.yaml"))).toEqual({
    maxPods: 50,
    systemReserved: { cpu: "100m", memory: "1Gi" },
  });
  expect([init.patches, parse(batch.get("kubeadm-join.yaml")).patches]).toEqual(
    Array(2).fill({ directory: "/etc/keelson/patches" }),
  );

  // The real kubeadm applies the Pod's patch.
  const cwd = folderWith(first);
  const config = first
    .get("kubeadm-init.yaml")
    .replace("/etc/keelson/", `${cwd}/`)
    .replaceAll("@NODE_IP@", "10.10.0.9")
    .replace(/@\w+@/g, "x");
  const env = { KUBEADM_INIT_DRYRUN_DIR: cwd };
  const { stdout } = await run(
    "kubeadm",
    ["init", "phase", "etcd", "local", "--dry-run", "--config", join(folderWith({ config }), "config")],
    { cwd, env },
  );
  expect(stdout).toMatch(/Applied patch .* to target "etcd"/);
});
