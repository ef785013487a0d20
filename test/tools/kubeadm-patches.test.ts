import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { render } from "../../src/index.js";
import { FILES, PATCHED } from "../support/escape-hatches.js";
import { run } from "../support/programs.js";
import { edited, folderWith, projectOf } from "../support/project.js";

/** The files that a node's user data writes, by their paths in /etc/keelson. */
const filesOn = (files, name) =>
  new Map(
    parse(files.get(`infra/boot/${name}.yaml`)).write_files.map(({ path, content }) => [
      path.replace("/etc/keelson/", ""),
      content,
    ]),
  );

/** Runs one phase of `kubeadm init`, which writes its files into `cwd`. */
async function dryRun(first, ...phase) {
  const cwd = folderWith(first);
  const config = first
    .get("kubeadm-init.yaml")
    .replace("/etc/keelson/", `${cwd}/`)
    .replaceAll("@NODE_IP@", "10.10.0.9")
    .replace(/@\w+@/g, "x");
  const args = ["init", "phase", ...phase, "--dry-run", "--config", join(folderWith({ config }), "config")];
  const { stdout } = await run("kubeadm", args, { cwd, env: { KUBEADM_INIT_DRYRUN_DIR: cwd } });
  return { cwd, stdout };
}

test("patches add to what Keelson gives kubeadm, the cluster's first and then the pool's", async () => {
  const files = await render(await projectOf(PATCHED, FILES));
  const onNode = (name) => filesOn(files, name);
  const [first, batch] = ["control-plane-1", "pool-batch"].map(onNode);
  const [init, { apiServer }] = parseAllDocuments(first.get("kubeadm-init.yaml")).map((one) => one.toJS());
  expect(apiServer.extraArgs.map(({ name }) => name)).toEqual(["encryption-provider-config", "audit-log-maxage"]);
  expect(apiServer.certSANs).toEqual(["@INTERNAL_HOST@", "@PUBLIC_HOST@", "a.example.com"]);
  expect(parse(batch.get("patches/kubeletconfiguration+merge.yaml"))).toEqual({
    maxPods: 50,
    shutdownGracePeriod: "30s",
    shutdownGracePeriodCriticalPods: "10s",
    systemReserved: { cpu: "100m", memory: "1Gi" },
  });
  expect([init.patches, parse(batch.get("kubeadm-join.yaml")).patches]).toEqual(
    Array(2).fill({ directory: "/etc/keelson/patches" }),
  );

  // The real kubeadm applies the Pod's patch.
  const { stdout } = await dryRun(first, "etcd", "local");
  expect(stdout).toMatch(/Applied patch .* to target "etcd"/);
});

test("with metrics, kubeadm writes serverTLSBootstrap into the kubelet's configuration", async () => {
  const files = await render(await projectOf(edited({ metrics: true, "controlPlane.count": 3 })));
  const onNode = (name) => filesOn(files, name);
  const first = onNode("control-plane-1");
  const patch = "patches/kubeletconfiguration+merge.yaml";
  for (const joining of ["control-plane-2", "pool-general", "pool-batch"].map(onNode)) {
    expect(joining.get(patch)).toBe(first.get(patch));
    expect(parse(joining.get("kubeadm-join.yaml")).patches).toEqual({ directory: "/etc/keelson/patches" });
  }

  const { cwd } = await dryRun(first, "kubelet-start");
  expect(parse(readFileSync(join(cwd, "config.yaml"), "utf8"))).toMatchObject({ serverTLSBootstrap: true });
});
