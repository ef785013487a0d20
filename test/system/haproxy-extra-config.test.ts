import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { render } from "../../src/index.js";
import { needs } from "../support/programs.js";
import { COMPANY_FILES, edited, folderWith, projectOf } from "../support/project.js";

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

test("HAProxy takes the extra configuration, whose lines win and whose own defaults stay its own", async (context) => {
  needs(context, "haproxy", "haproxy", "-v");
  const config = (await render(await projectOf(PATCHED, FILES))).get("edges/front/haproxy.cfg");
  await execa("haproxy", ["-c", "-f", join(folderWith({ config }), "config")]);
  expect(config).toMatch(/spread-checks 5\n {2}maxconn 999\n/);
  expect(config.slice(config.indexOf("frontend page"))).toMatch(
    /\ndefaults\n {2}mode tcp\n[\s\S]*timeout client 5m\n$/,
  );
});
