import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../src/checks/compile.js";
import { printYaml } from "../../src/format/yaml.js";
import { initConfiguration } from "../../src/render/boot/kubeadm.js";
import { KUBEADM_ISSUER, OWN_ISSUER, POD_ROLES } from "../support/issuer.js";
import { run } from "../support/programs.js";
import { edited, folderWith, projectOf } from "../support/project.js";

/** The command line that the real kubeadm gives the API server, as a function from a flag to its values in order. */
async function commandLine(signs, extraArgs) {
  const kubeadm = extraArgs && { patches: [{ inline: { kind: "ClusterConfiguration", apiServer: { extraArgs } } }] };
  const { cluster } = compile(await projectOf(edited({ "kubernetes.version": "1.34", podRoles: POD_ROLES, kubeadm })));
  const config = printYaml(...initConfiguration({ ...cluster, issuer: { ...cluster.issuer, signs } }, "123456789012"))
    .replaceAll("@NODE_IP@", "10.10.0.9")
    .replace(/@\w+@/g, "x")
    .replace("/etc/keelson/patches", ".");
  const cwd = folderWith({ config });
  const args = ["init", "phase", "control-plane", "apiserver", "--dry-run", "--config", "config"];
  await run("kubeadm", args, { cwd, env: { KUBEADM_INIT_DRYRUN_DIR: cwd } });
  const manifest = readdirSync(cwd, { recursive: true }).find((path) => path.endsWith("kube-apiserver.yaml"));
  const { command } = parse(readFileSync(join(cwd, manifest), "utf8")).spec.containers[0];
  const pairs = command.map((word) => /^--([^=]+)=(.*)/.exec(word) ?? []);
  return (wanted) => pairs.flatMap(([, name, value]) => (name?.replaceAll("_", "-") === wanted ? value : []));
}

test.for([
  [true, [OWN_ISSUER, KUBEADM_ISSUER]],
  [false, [KUBEADM_ISSUER, OWN_ISSUER]],
])("kubeadm keeps the issuer that signs in front (the cluster's own: %s)", async ([signs, issuers]) => {
  const valuesOf = await commandLine(signs);
  expect([valuesOf("service-account-issuer"), valuesOf("api-audiences")]).toEqual([issuers, [KUBEADM_ISSUER]]);
});

test("the user's issuer stays accepted and stays the audience, and the user's gates stay on", async () => {
  const valuesOf = await commandLine(true, [
    { name: "service-account-issuer", value: "https://id.example.com" },
    { name: "service-account-jwks-uri", value: "https://id.example.com/keys" },
    { name: "feature-gates", value: "WatchList=true" },
  ]);
  expect(["service-account-issuer", "service-account-jwks-uri", "api-audiences"].map(valuesOf)).toEqual([
    [OWN_ISSUER, "https://id.example.com"],
    [`${OWN_ISSUER}/openid/v1/jwks`],
    ["https://id.example.com"],
  ]);
  expect(valuesOf("feature-gates").sort()).toEqual(["MutatingAdmissionPolicy=true", "WatchList=true"]);
});

test("the policy's gate takes the prefix of the user's gates, because the API server refuses a mixture", async () => {
  const valuesOf = await commandLine(true, [{ name: "feature-gates", value: "kube:WatchList=true" }]);
  expect(valuesOf("feature-gates").sort()).toEqual(["kube:MutatingAdmissionPolicy=true", "kube:WatchList=true"]);
});
